// biome-ignore-all lint/suspicious/noTemplateCurlyInString: config.yaml names variables this way
// The `${VAR}` references in a server's entry, and which of its values are secrets.
import { UserError } from '../../core/errors.ts';
import type { McpServer } from '../../core/mcp/config.ts';
import { nameOf, REFERENCE, textsOf, variablesIn } from '../../core/mcp/references.ts';
import { isKirasVariable } from '../settings/schemas.ts';

type Target = McpServer['target'];
type Values = Record<string, string>;

const SECRET_NAME = /(key|token|secret|password|passwd|authorization|cookie|_pat)$/i;

/** Apart from the proxy's, these are the only variables that a server's program inherits, and none of them is a secret. */
export const INHERITED = ['HOME', 'PATH', 'USER', 'LOGNAME', 'SHELL', 'LANG', 'TZ', 'TMPDIR'];

/** Throws if a variable is not set, or is one of Kira's own. */
export function expanded<Kind extends Target>(target: Kind, variables: Values, workspace: string): Kind {
  const known = new Map(
    Object.entries({ ...variables, workspaceFolder: workspace, userHome: variables.HOME, pathSeparator: '/', '/': '/' }),
  );
  function fill(_reference: string, kind: string | undefined, written: string, fallback: string | undefined): string {
    const name = nameOf(kind, written);
    if (isKirasVariable(name)) throw new UserError(`A server cannot have ${name}, which is Kira's own. Use a variable of another name.`);
    const value = known.get(name) ?? fallback;
    if (value === undefined) throw new UserError(`${name} is not set. Add it under Settings on the dashboard.`);
    return value;
  }
  return JSON.parse(JSON.stringify(target), (_key, value) => (typeof value === 'string' ? value.replace(REFERENCE, fill) : value));
}

/** The values whose names say that they are secrets, without a scheme such as "Bearer". */
export const secretsAmong = (values: Values): string[] =>
  Object.entries(values).flatMap(([name, value]) => (SECRET_NAME.test(name) ? [value.replace(/^(bearer|basic|token) +/i, '')] : []));

/** What the entry takes from variables, and the keys and passwords that were pasted into it. */
export function secretsOfServer({ target }: McpServer, variables: Values): string[] {
  const texts = textsOf(target);
  const names = variablesIn(target);
  const referenced = Object.entries(variables).flatMap(([name, value]) =>
    names.includes(name) && !INHERITED.includes(name) ? [value] : [],
  );
  const line = texts.join(' ');
  const pasted = [
    ...secretsAmong(target.transport === 'stdio' ? target.env : { ...target.headers, secret: target.oauth.clientSecret ?? '' }),
    ...[...line.matchAll(/:\/\/[^\s:@/]*:([^\s@/]+)@/g)].map(([, password = '']) => password),
    ...[...line.matchAll(/(?:[?&]| --)([\w-]+)[= ]([^\s&-][^\s&]*)/g)].flatMap(([, name = '', value = '']) =>
      secretsAmong({ [name]: value }),
    ),
  ];
  return [...referenced, ...pasted.filter((value) => value && !value.includes('${'))];
}
