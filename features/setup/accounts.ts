// Adds and removes an account from the dashboard.
import { z } from 'zod';
import { secretVariablesOf } from '../../core/accounts.ts';
import { UserError } from '../../core/errors.ts';
import { forgetTokens } from '../accounts/tokens.ts';
import type { Context } from '../context.ts';
import { changeSettings, draftSettings, writeSettings } from '../settings/change.ts';
import { isInherited, tidy, updateEnvFile, type Variables } from '../settings/environment.ts';
import { isFreeName } from './secrets.ts';
import { verifyAccount, verifyOrRefuse, withVariables } from './verify.ts';

const optional = z.string().max(2000).transform(tidy).optional();

/** `password`, `clientSecret` and `ics` are the secrets themselves, and not the names of variables. */
export const newAccountSchema = z.strictObject({
  name: z.string().trim().toLowerCase().min(1, 'give a name, such as home').max(40),
  address: optional,
  provider: optional,
  user: optional,
  password: optional,
  clientId: optional,
  clientSecret: optional,
  imap: optional,
  smtp: optional,
  caldav: optional,
  carddav: optional,
  ics: optional,
});

const filled = (fields: object): object => Object.fromEntries(Object.entries(fields).filter(([, value]) => value));

/** Nothing is saved unless the password works. Resolves to a line for the owner. */
export async function addAccount(context: Context, given: z.infer<typeof newAccountSchema>): Promise<string> {
  const { home, settings } = context;
  const { name, password, clientId, clientSecret, ics, ...plain } = given;
  if (settings.config().accounts.some((account) => account.name === name))
    throw new UserError(`There is an account named ${name} already.`, 'conflict');
  if (ics && !/^(https?|webcal):\/\//i.test(ics)) throw new UserError("The calendar's address must start with https:// or webcal://.");

  const secrets: Variables = {};
  /** It never takes a variable that something else has. */
  function variableFor(ending: string, value: string | undefined): string | undefined {
    const stem = `${name.toUpperCase().replace(/\W/g, '_')}_${ending}`;
    const variable = [stem, `ACCOUNT_${stem}`].find((each) => isFreeName(each) && !(each in context.variables));
    if (!value) return undefined;
    if (!variable) throw new UserError(`${stem} is in use already. Give the account another name.`, 'conflict');
    secrets[variable] = value;
    return variable;
  }
  const oauth = clientId && filled({ client_id: clientId, client_secret: variableFor('CLIENT_SECRET', clientSecret) });
  const entry = filled({ ...plain, password: variableFor('PASSWORD', password), oauth, ics: variableFor('CALENDAR', ics) });
  const changes = [{ key: ['accounts', name], value: entry }];
  const account = (await draftSettings(home, changes)).config?.accounts.find((other) => other.name === name);
  const trial = withVariables(context, secrets);
  const outcome = account && (await verifyOrRefuse(trial, () => verifyAccount(trial, account)));
  await updateEnvFile(home, secrets);
  await writeSettings(context, changes);
  return [outcome || 'Saved.', oauth && 'Now sign in.'].filter(Boolean).join(' ');
}

/** Its secrets go with it, unless another account uses them. */
export async function removeAccount(context: Context, name: string): Promise<void> {
  const { db, home, settings } = context;
  const account = settings.config().accounts.find((known) => known.name === name);
  if (!account) throw new UserError('There is no such account.', 'not_found');
  await changeSettings(context, [{ key: ['accounts', name], value: null }]);
  await forgetTokens(db, account);
  const kept = secretVariablesOf(settings.config().accounts);
  const unused = secretVariablesOf([account]).filter(
    (variable) => isFreeName(variable) && !kept.includes(variable) && !isInherited(variable),
  );
  await updateEnvFile(home, Object.fromEntries(unused.map((variable) => [variable, null])));
  settings.refresh();
}
