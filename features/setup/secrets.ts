// The secrets that Settings offers. Each can be written, and never read back.
import pLimit from 'p-limit';
import { PLATFORMS } from '../../channels/platforms.ts';
import { secretVariablesOf } from '../../core/accounts.ts';
import { UserError } from '../../core/errors.ts';
import { variablesIn } from '../../core/mcp/references.ts';
import { maskSecrets } from '../../core/text.ts';
import type { SecretView, VendorView } from '../../core/views/settings.ts';
import type { Context } from '../context.ts';
import { HOSTED_VENDORS } from '../models/endpoints.ts';
import { keyVariableOf, VENDORS } from '../models/vendors.ts';
import { changeSettings, isManaged, refuseIfManaged } from '../settings/change.ts';
import { envLine, isInherited, needsRestart, tidy, updateEnvFile } from '../settings/environment.ts';
import { envSchema, isKirasVariable } from '../settings/schemas.ts';
import { verifyAccount, verifyBrave, verifyOrRefuse, verifyRoute, verifyToken, verifyVoice, withVariables } from './verify.ts';

/** `exec.env` is read and written whole. */
const inTurn = pLimit(1);

interface Secret extends Pick<SecretView, 'name' | 'usedBy'> {
  /** Kira cannot try what only a command or a server understands. */
  verify?(context: Context): Promise<string>;
}

export function vendorsOf(context: Context): VendorView[] {
  const names = new Set([...VENDORS.keys(), ...HOSTED_VENDORS, 'ollama', ...Object.keys(context.settings.config().vendors)]);
  return [...names].map((name) => ({ name, key: keyVariableOf(context, `${name}:`) ?? null }));
}

/** Where two things use one variable, the first counts. */
function secretsIn(context: Context): Secret[] {
  const { accounts, mcp, exec } = context.settings.config();
  const all: Secret[] = [
    ...vendorsOf(context).flatMap(({ name, key }): Secret[] =>
      key ? [{ name: key, usedBy: 'model', verify: (trial) => verifyRoute(trial, `${name}:`) }] : [],
    ),
    { name: 'ANTHROPIC_WORKSPACE_ID', usedBy: 'model' },
    ...PLATFORMS.map(
      (platform): Secret => ({ name: platform.tokenVariable, usedBy: 'channel', verify: (trial) => verifyToken(trial, platform) }),
    ),
    { name: 'BRAVE_API_KEY', usedBy: 'search', verify: verifyBrave },
    { name: 'TRANSCRIPTION_API_KEY', usedBy: 'voice', verify: verifyVoice },
    ...accounts.flatMap((account) =>
      secretVariablesOf([account]).map(
        (name): Secret => ({
          name,
          usedBy: 'account',
          verify: name === account.password || name === account.ics ? (trial) => verifyAccount(trial, account) : undefined,
        }),
      ),
    ),
    ...mcp.servers.flatMap(({ target }) => variablesIn(target).filter(isFreeName)).map((name): Secret => ({ name, usedBy: 'server' })),
    ...exec.env.map((name): Secret => ({ name, usedBy: 'commands' })),
  ];
  return all.filter((secret, index) => all.findIndex(({ name }) => name === secret.name) === index);
}

/** Whether a name is the owner's to give: none of Kira's, and none that steers a program. */
export const isFreeName = (name: string): boolean =>
  /^[A-Z][A-Z0-9_]{0,99}$/.test(name) &&
  !(
    name in envSchema.shape ||
    isKirasVariable(name) ||
    needsRestart(name) ||
    /^(PATH|HOME|SHELL|BASH_ENV|ENV|NODE_\w+|LD_\w+|DYLD_\w+)$/.test(name)
  );

export async function listSecrets(context: Context): Promise<SecretView[]> {
  const isFixed = await isManaged(context.home);
  return secretsIn(context).map(({ name, usedBy }) => ({
    name,
    usedBy,
    isSet: name in context.variables,
    isReadOnly: isFixed || isInherited(name),
  }));
}

async function refuseIfFixed({ home }: Context, name: string): Promise<void> {
  await refuseIfManaged(home);
  if (isInherited(name))
    throw new UserError(`${name} is set in Kira's environment, which overrules what is saved here. Change it there.`, 'conflict');
}

/** A name that nothing uses yet is for commands and skills, and joins `exec.env`. Resolves to a line for the owner. */
export async function saveSecret(context: Context, name: string, given: string): Promise<string> {
  const [{ home, settings }, value] = [context, tidy(given)];
  const known = secretsIn(context).find((secret) => secret.name === name);
  if (!known && !isFreeName(name))
    throw new UserError(
      /^[A-Z][A-Z0-9_]*$/.test(name)
        ? `${name} steers Kira or its programs, so it cannot be set here. Choose another name.`
        : 'Name a secret in capitals, digits and _, such as GITHUB_TOKEN.',
    );
  if (!value) throw new UserError('The value is empty.');
  await refuseIfFixed(context, name);
  const trial = withVariables(context, { [name]: value });
  const verify = known?.verify;
  const outcome = verify && (await verifyOrRefuse(trial, () => verify(trial)));
  // This throws for a value that .env cannot hold, before anything is written.
  envLine(name, value);
  // It is listed first, so that a crash cannot leave a value which is neither masked nor shown in Settings.
  if (!known)
    await inTurn(() => changeSettings(context, [{ key: 'exec.env', value: [...new Set([...settings.config().exec.env, name])] }]));
  await updateEnvFile(home, { [name]: value });
  settings.refresh();
  return outcome || (maskSecrets(value, [value]) === value ? 'Saved. It is too short to be masked, so the model can read it.' : 'Saved.');
}

export async function removeSecret(context: Context, name: string): Promise<void> {
  const known = secretsIn(context).find((secret) => secret.name === name);
  if (!known) throw new UserError('There is no such secret.', 'not_found');
  await refuseIfFixed(context, name);
  await updateEnvFile(context.home, { [name]: null });
  const rest = (): string[] => context.settings.config().exec.env.filter((other) => other !== name);
  if (known.usedBy === 'commands') await inTurn(() => changeSettings(context, [{ key: 'exec.env', value: rest() }]));
  context.settings.refresh();
}
