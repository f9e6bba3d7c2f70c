// MCP servers. A secret that stands in an entry is replaced by a `${VAR}`, so that config.yaml never holds one.
import type { Config } from '../../core/config.ts';
import { INHERITED } from '../../features/mcp/variables.ts';
import { envSchema, isKirasVariable } from '../../features/settings/schemas.ts';
import { leaveOut, type Move } from './move.ts';
import { type Found, offerSecret, REFERENCE, SECRET_NAME, secretValue } from './secrets.ts';
import type { SettingsFile } from './settings.ts';
import { at, type Fields, listOf, mapOf, otherKeys, textOf } from './values.ts';

const AS_THEY_ARE = [
  'command',
  'cwd',
  'workingDirectory',
  'type',
  'transport',
  'enabled',
  'disabled',
  'timeout',
  'connectTimeout',
  'requestTimeoutMs',
  'connectionTimeoutMs',
  'toolFilter',
];

const SECRET_FORMS = [/:\/\/[^/\s]*:[^/\s]+@/, /:\/\/\S*\?\S*=[^&\s]/, /\b(Bearer|Basic) \S/, /(key|token|secret|password)(=|: *)\S/i];

/** A password or a query in an address, a header, or a long run of letters and digits such as keys are made of. */
const looksSecret = (text: string): boolean =>
  SECRET_FORMS.some((form) => form.test(text)) ||
  (text.match(/[\w+=-]{20,}/g) ?? []).some((run) => /\d/.test(run) && /[a-z\d]{12}/i.test(run));

const isReadByKira = (name: string): boolean => isKirasVariable(name) || name in envSchema.shape || name.startsWith('PG');

function entryFor(move: Move, server: string, given: Fields, found: Found): Fields {
  const variable = (part: string): string => `MCP_${server}_${part}`.toUpperCase().replace(/\W/g, '_');
  function refer(name: string, value: string | undefined): string {
    offerSecret(found, name, value);
    return `\${${name}}`;
  }
  /** A variable that Kira itself reads gets another name, or the server's database would become Kira's. */
  const renamed = (text: string): string =>
    text.replace(REFERENCE, (whole, name: string) =>
      INHERITED.includes(name) ? whole : refer(isReadByKira(name) ? variable(name) : name, move.source.variables[name]),
    );
  function safe(part: string, written: unknown, isSecret: boolean): string {
    const text =
      at(written, 'source') === 'env'
        ? `\${${at(written, 'id')}}`
        : (textOf(written) ?? (typeof written === 'object' ? undefined : String(written)));
    if (text === undefined) return refer(variable(part), undefined);
    const literal = text.replace(REFERENCE, '');
    const holdsSecret = (isSecret && literal === text) || looksSecret(literal) || move.secrets.some((secret) => literal.includes(secret));
    if (!text || !holdsSecret) return renamed(text);
    if (text.length >= 8) move.secrets.push(text);
    return refer(variable(part), secretValue(move.source, text));
  }
  const each = (values: unknown, isSecret: (name: string) => boolean): Fields =>
    Object.fromEntries(Object.entries(mapOf(values)).map(([name, value]) => [name, safe(name, value, isSecret(name))]));
  const args = listOf(given.args).map((arg, index, all) => {
    const flag = String(arg).match(/^([\w-]+)=/)?.[1] ?? String(all[index - 1]).match(/^-[\w-]+$/)?.[0] ?? '';
    return safe(`ARG_${index + 1}`, arg, SECRET_NAME.test(flag) && !String(arg).match(/^-[^=]*$/));
  });
  const entry = {
    ...Object.fromEntries(AS_THEY_ARE.map((key) => [key, given[key]])),
    args: given.args && args,
    env: given.env && each(given.env, (name) => /key|token|secret|pass|auth|credential|cookie|_pat$/i.test(name)),
    url: given.url && safe('URL', given.url, false),
    headers: given.headers && each(given.headers, (name) => !/^(accept|content-type|user-agent)$/i.test(name)),
    auth: given.auth === 'oauth' ? 'oauth' : undefined,
    oauth: at(given.oauth, 'scope') ? { scope: at(given.oauth, 'scope') } : undefined,
  };
  return Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== undefined));
}

export async function importServers(move: Move, config: SettingsFile<Config>, found: Found): Promise<void> {
  for (const [name, given] of Object.entries(mapOf(at(move.source.config, 'mcp', 'servers')))) {
    const needed: Found = new Map();
    const entry = entryFor(move, name, mapOf(given), needed);
    const how = entry.command ? `, which Kira starts with ${[entry.command, ...listOf(entry.args)].join(' ')}` : ` at ${entry.url}`;
    if (!(await config.set(['mcp', 'servers', name], entry, `MCP server ${name}${how}`))) continue;
    for (const [variable, value] of needed) found.set(variable, value);
    if (entry.auth) move.report.next.add(`Log in to the MCP server ${name} again, from the dashboard.`);
    leaveOut(
      move,
      otherKeys(given, [...AS_THEY_ARE, 'auth', 'args', 'env', 'url', 'headers', 'oauth'], `mcp.servers.${name}.`),
      'Kira has no such setting',
    );
  }
}
