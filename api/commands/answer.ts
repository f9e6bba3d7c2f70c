// A message that answers something which waits in its chat: a card for approval, or the question of a task or a job.

import type { Address } from '../../core/message.ts';
import { oneLine } from '../../core/text.ts';
import { channelOf } from '../../features/chat/presser.ts';
import { decideApproval, type WaitingCard, waitingCards } from '../../features/guard/approvals.ts';
import { answerQuestion, waitingQuestions } from '../../features/questions/answers.ts';
import { questionFrom } from '../../features/questions/questions.ts';
import type { Task } from '../../features/tasks/tasks.ts';
import type { Sql } from '../../store/db.ts';
import type { Handler } from './command.ts';

/** An answer is made of these words alone, as in "Yes, go ahead". "Yes, but to Ana" is a message. */
const made = (words: string): RegExp => new RegExp(`^((please|thanks) )?(${words})( (${words}|please|thanks|thank you))*$`);
const YES = made('y|yes|yeah|yep|ok|okay|sure|approve|approved|approve it|allow|always|go ahead|do it|send it|👍');
const NO = made("n|no|nope|deny|denied|deny it|don't|don’t|do not|👎");
const LONGEST = 60;
// A platform gives a message's time in whole seconds.
const CLOCK_SLACK_MS = 1000;

const UNCLEAR = 'I cannot tell which question that answers, so nothing was decided. Press Approve or Deny on the card.';

interface Answer {
  sessionId: string;
  typed: string;
  address: Address | null;
  sentAt: Date;
  /** The normalised id of the message that it replies to. */
  replyTo?: string | null;
  /** The task in whose thread it was written. */
  thread?: Task;
}

const plainly = (text: string): string => oneLine(text.toLowerCase().replace(/[.,!\p{Emoji_Modifier}]/gu, ' '));
const isAmong = (sentIds: string[], replyTo: string): boolean => sentIds.some((id) => replyTo.endsWith(`-${id}`));
const isBefore = (shownAt: Date, sentAt: Date): boolean => shownAt.getTime() < sentAt.getTime() + CLOCK_SLACK_MS;

/** A plain "yes" or "no" from the owner answers the one card that waits. It approves nothing that its sender may not have seen as Kira's last question. */
export async function answerToCard(sql: Sql, { sessionId, typed, address, sentAt, replyTo }: Answer): Promise<Handler | undefined> {
  const word = plainly(typed);
  if (word.length > LONGEST) return undefined;
  if (!YES.test(word) && !NO.test(word)) return undefined;
  const wasSeen = ({ shownAt, channel, isUnsent }: WaitingCard): boolean =>
    isBefore(shownAt, sentAt) && (!address || (address.channel === channel && !isUnsent));
  const seen = (await waitingCards(sql, sessionId)).filter(wasSeen);
  // A reply says which message it means.
  const cards = replyTo ? seen.filter(({ sentIds }) => isAmong(sentIds, replyTo)).map((card) => ({ ...card, isOvertaken: false })) : seen;
  const [card, ...others] = cards;
  if (!card || cards.every(({ isOvertaken, isOwn }) => isOvertaken && !isOwn)) return undefined;
  if (others.length > 0 || card.isOvertaken) return async () => ({ reply: UNCLEAR });
  const decision = NO.test(word) ? 'deny' : word.includes('always') ? 'always' : 'approve';
  return async ({ tx }) => ({ reply: await decideApproval(tx, card.id, decision, channelOf({ address }), true) });
}

async function questionMeant(sql: Sql, { sessionId, typed, sentAt, replyTo, thread }: Answer): Promise<number | undefined> {
  if (thread) return (await questionFrom(sql, thread.sessionId))?.id;
  const waiting = await waitingQuestions(sql, { chatId: sessionId });
  if (replyTo) return waiting.find(({ sentIds }) => isAmong(sentIds, replyTo))?.id;
  // Any other words are for the chat's agent, which can pass an answer on.
  const last = waiting.find(({ isOvertaken, shownAt }) => !isOvertaken && isBefore(shownAt, sentAt));
  return waiting.length === 1 && last?.options.map(plainly).includes(plainly(typed)) ? last.id : undefined;
}

/** A question is answered by a reply to it, by a message in its task's thread, or by one of its options typed straight after it. */
export async function answerToQuestion(sql: Sql, answer: Answer): Promise<Handler | undefined> {
  const id = await questionMeant(sql, answer);
  if (id === undefined) return undefined;
  return ({ tx }) => answerQuestion(tx, id, answer.typed).then(() => ({ reply: 'Thank you. I have passed that on.' }));
}
