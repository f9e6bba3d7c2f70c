// The ways in which a question gets its answer: a button, a message, the dashboard, or the chat's agent.
import { UserError } from '../../core/errors.ts';
import type { Address } from '../../core/message.ts';
import type { Sql, Tx } from '../../store/db.ts';
import { addNote } from '../chat/inbox.ts';
import { type Shown, shownColumns } from '../chat/messages.ts';
import { mayAnswerIn, type Presser } from '../chat/presser.ts';
import { currentConversation } from '../chat/sessions.ts';
import { type Question, settleQuestions } from './questions.ts';

export interface Waiting extends Question, Shown {
  /** The session in which it was asked. */
  chatId: string;
  address: Address | null;
  text: string;
}

/** The questions that wait, oldest first: one by its id, those in one chat, or all. */
export const waitingQuestions = (sql: Sql, { id, chatId }: { id?: number; chatId?: string } = {}): Promise<Waiting[]> => sql<Waiting[]>`
  select questions.*, shown.session_id as chat_id, shown.text, ${shownColumns(sql)},
    (select address from outbox where message_id = shown.id) as address
  from questions join messages shown on shown.id = message_id
  where status = 'pending' and expires_at > now()
    ${id === undefined ? sql`` : sql`and questions.id = ${id}`} ${chatId === undefined ? sql`` : sql`and shown.session_id = ${chatId}`}
  order by questions.id`;

const over = (): UserError => new UserError('That question no longer waits for an answer.', 'conflict');

/** A null answer skips the question. Resolves to a few words for whoever answered. */
export async function answerQuestion(tx: Tx, id: number, answer: string | null, isRelayed = false): Promise<string> {
  const [question] = await waitingQuestions(tx.sql, { id });
  const outcome = question && (await settleQuestions(tx, { id }, answer === null ? 'skipped' : 'answered', { answer, isRelayed }));
  if (!outcome) throw over();
  const chat = { sessionId: question.chatId, conversationId: await currentConversation(tx.sql, question.chatId) };
  if (!isRelayed) await addNote(tx.sql, chat, `Question ${id} no longer waits. ${outcome}`);
  return outcome;
}

export async function pressQuestion(tx: Tx, id: number, choice: string, by: Presser): Promise<string> {
  const [question] = await waitingQuestions(tx.sql, { id });
  if (!question) throw over();
  if (!(await mayAnswerIn(tx.sql, by, question.address))) throw new UserError('That question is not for you.', 'forbidden');
  return answerQuestion(tx, id, question.options[Number(choice)] ?? null);
}
