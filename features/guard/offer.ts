// The messages that offer `mode: ask`: once to a home that is older than the guard, and once when the first account is added.

import { messageOf, UserError } from '../../core/errors.ts';
import { MAIN_SESSION } from '../../core/message.ts';
import { DAY, MINUTE } from '../../core/time.ts';
import type { Loop } from '../../core/wakeup.ts';
import { transact } from '../../store/db.ts';
import { isFirstNotice, messageWithButton, revise, say } from '../chat/messages.ts';
import { ownersReplyTarget } from '../chat/owner.ts';
import type { Context } from '../context.ts';
import { setYamlKey } from '../settings/yaml.ts';
import { holdsNetwork } from '../shell/sandbox.ts';
import { settledFacts } from './facts.ts';

const OFFER = `**Kira now has a guard.** A web page or a file can trick me into sending your information to a stranger, or into changing my own instructions.

For now I only tell you afterwards, on a receipt. Shall I ask first instead? Reading, searching, files and reminders would still ask nothing.`;

const ACCOUNT_OFFER = `**Now that I have an account of yours, shall I ask first?** Anyone can write you a mail or send you an invitation, and its text can trick me into sending your information to a stranger, or into changing my own instructions.

At present I would not ask before I open an address that could carry your information away. Reading, searching, files and reminders would still ask nothing.`;

/** The id in each offer's buttons. */
const [FOR_OLD_HOME, FOR_ACCOUNT] = [0, 1];

async function effectOnCommands(context: Context): Promise<string> {
  if (!settledFacts(context).guardsCommands) return 'Your settings would leave my commands unguarded.';
  const isHeld = await holdsNetwork(context).catch(() => false);
  return isHeld ? 'My commands would reach only the sites that you allow.' : 'With your present sandbox, each of my commands would ask.';
}

/** A new home gets no offer for being old, because a migration marks that notice as given in a new database. */
export const offerLoop = (context: Context): Loop => ({
  purpose: 'offer the guard',
  everyMs: (hasFailed) => (hasFailed ? MINUTE : DAY),
  listen: (wake) => [context.settings.onChange(wake)],
  work: () =>
    transact(context.db, async (tx) => {
      const { guard, accounts } = context.settings.config();
      const isOldHome = await isFirstNotice(tx.sql, 'guard offer');
      const isFirstAccount = accounts.length > 0 && (await isFirstNotice(tx.sql, 'guard offer for accounts'));
      if (!(isFirstAccount ? guard.mode !== 'ask' : isOldHome && guard.mode === 'tell')) return;
      const [id, offer] = isFirstAccount ? [FOR_ACCOUNT, ACCOUNT_OFFER] : [FOR_OLD_HOME, OFFER];
      const buttons = [
        { label: 'Ask first', action: `guard:${id}:ask` },
        { label: guard.mode === 'tell' ? 'Only tell me' : 'Leave it off', action: `guard:${id}:tell` },
      ];
      const text = `${offer} ${await effectOnCommands(context)}`;
      await say(tx, await ownersReplyTarget(context, tx.sql), { text, buttons, notice: true });
    }),
});

const OUTCOMES = { ask: 'From now on I ask first.', tell: 'I will only tell you afterwards.', off: 'I will neither ask nor tell you.' };

export async function answerOffer({ db, home, settings }: Context, id: number, isWanted: boolean): Promise<string> {
  const messageId = await messageWithButton(db, MAIN_SESSION, `guard:${id}:ask`);
  if (!messageId) throw new UserError('That has been answered already.', 'conflict');
  if (isWanted)
    await setYamlKey(home.config, ['guard', 'mode'], 'ask').catch((error) => {
      throw new UserError(`I could not change config.yaml (${messageOf(error)}). Set guard.mode to ask there.`);
    });
  const outcome = OUTCOMES[isWanted ? 'ask' : settings.config().guard.mode];
  const text = `**${outcome}**\n\nThat is for anything that could reach a stranger or change my instructions. The setting is guard.mode in config.yaml.`;
  await transact(db, (tx) => revise(tx, messageId, text));
  return outcome;
}
