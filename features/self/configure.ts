// A change of one setting that the model proposes: what the owner is shown, and the writing of just that.
import { isDeepStrictEqual } from 'node:util';
import { MAIN_AGENT } from '../../core/agent.ts';
import { UserError } from '../../core/errors.ts';
import { parseJson } from '../../core/text.ts';
import type { Context } from '../context.ts';
import type { Action } from '../guard/actions.ts';
import { withRoutes } from '../models/vendors.ts';
import { draftSettings, keyOf, valueAt, writtenSetting } from '../settings/change.ts';
import { saveSettings } from '../setup/settings.ts';
import { risksOfAgent, risksOfConfig } from './risks.ts';
import { holdsSecret, namesSecret, secretRefusal, settingsLink } from './secrets.ts';
import { isDuration, nameOfSetting, valueInWords } from './setting-words.ts';

const MAX_CHARACTERS = 6000;

/** Models often send a list, a set of keys or null as JSON text. */
function meant(value: unknown): unknown {
  if (typeof value !== 'string' || !/^\s*([[{]|null$)/.test(value)) return value;
  const parsed = parseJson(value);
  return parsed === undefined ? value : parsed;
}

/** The parsed settings have lists where the file has named entries, and no key leads into those. */
const inForceAt = (parsed: object, key: string[]): unknown =>
  key.reduce((node: unknown, name) => (Array.isArray(node) ? undefined : valueAt(node, [name])), parsed);

/** What is written for the key now, and what is in force. It refuses a key that a chat must not touch. */
async function standingOf(context: Context, dotted: string): Promise<{ key: string[]; written: unknown; inForce: unknown }> {
  const [{ home, settings, secrets }, key] = [context, keyOf(dotted)];
  if (namesSecret(key)) throw secretRefusal(context, dotted);
  const [isAgents, id = ''] = [key[0] === 'agents', key[1]];
  if (isAgents && settings.agent(id).id !== id)
    throw new UserError(`there is no agent "${id}". Your owner can add one at ${settingsLink(context, 'agents')}`);
  const written = await writtenSetting(home, key);
  if (holdsSecret(secrets(), key, written)) throw secretRefusal(context, dotted);
  // A place in a list means something else as soon as the list changes.
  for (let length = isAgents ? 3 : 1; length < key.length; length += 1)
    if (Array.isArray(await writtenSetting(home, key.slice(0, length))))
      throw new UserError(`${key.slice(0, length).join('.')} is a list. Give that key, and the whole list.`);
  const inForce = isAgents ? inForceAt(settings.agent(id), key.slice(2)) : inForceAt(settings.config(), key);
  return { key, written, inForce };
}

export async function describeSetting(context: Context, dotted: string): Promise<string> {
  const { key, written, inForce } = await standingOf(context, dotted);
  if (written !== null) return `${dotted} is ${JSON.stringify(written)}`;
  if (inForce === undefined) return `${dotted} is not set, or is no setting. kira_help finds the keys.`;
  return `${dotted} is not written, and so is: ${valueInWords(key, null, inForce)}`;
}

/** Undefined if the setting has that value already. It changes nothing, and throws if the change could not be saved. */
export async function proposeSetting(context: Context, dotted: string, given: unknown): Promise<Action<'configure'> | undefined> {
  const [{ home, settings, secrets }, wanted] = [context, meant(given)];
  const { key, written, inForce } = await standingOf(context, dotted);
  if (JSON.stringify(wanted).length > MAX_CHARACTERS) throw new UserError('that value is too long to show. Change one key at a time.');
  if (holdsSecret(secrets(), key, wanted)) throw secretRefusal(context, dotted);
  const { config = settings.config(), agents } = await draftSettings(home, [{ key, value: wanted }]);
  const agent = agents.map((file) => withRoutes(file, file.id === MAIN_AGENT ? file : settings.agent(MAIN_AGENT)))[0];
  const next = agent ? inForceAt(agent, key.slice(2)) : inForceAt(config, key);
  // "23.5" and "off" are written as the number and the boolean that they are taken for.
  const value = typeof wanted === 'string' && ['number', 'boolean'].includes(typeof next) && !isDuration(key, next) ? next : wanted;
  if (isDeepStrictEqual(value, written)) return undefined;
  return {
    kind: 'configure',
    key: dotted,
    name: nameOfSetting(dotted),
    before: { written, words: valueInWords(key, written, inForce) },
    after: { written: value, words: valueInWords(key, value, next) },
    risks: agent ? risksOfAgent(settings.agent(agent.id), agent) : risksOfConfig(settings.config(), config),
  };
}

/** Safe to repeat. It refuses if the card no longer tells the truth, since the settings may have been edited while it waited. */
export async function applySetting(context: Context, { key, before, after, risks }: Action<'configure'>): Promise<string> {
  const now = await proposeSetting(context, key, after.written);
  if (!now) return 'Saved.';
  if (!isDeepStrictEqual(now.before.written, before.written) || now.risks.some((risk) => !risks.includes(risk)))
    throw new UserError('the settings have changed since your owner was asked, so nothing was saved. Make the call again.', 'conflict');
  return saveSettings(context, [{ key, value: after.written }]);
}
