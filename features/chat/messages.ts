// The chat as people see it.
import type { Address, Button, Outgoing } from '../../core/message.ts';
import type { MessageView, ToolCallView } from '../../core/views/chat.ts';
import { json, one, type Sql, type Tx } from '../../store/db.ts';
import { enqueue, enqueueRevision } from './outbox.ts';
import type { Session } from './sessions.ts';

/** Where a reply goes. A run and an inbox row both have these fields, so either can be passed. */
export interface ReplyTarget {
  sessionId: string;
  conversationId: number;
  address: Address | null;
  runId?: string | null;
  /** The job run whose output is being said there. */
  jobRunId?: number;
}

interface NewMessage {
  role: MessageView['role'];
  text: string;
  notice?: boolean;
  /** On a notice, the guest whose message it passes on. */
  author?: string | null;
  toolCalls?: ToolCallView[];
  buttons?: Button[];
  files?: string[];
  widgetId?: string;
  taskId?: string;
}

export type MessageRow = Omit<MessageView, 'id' | 'timestamp'> & { id: number; createdAt: Date };

export function viewOf({ id, createdAt, ...row }: MessageRow): MessageView {
  const { sessionId, role, notice, text, author, channel, runId, toolCalls, buttons, files, widgetId, taskId } = row;
  const content = { notice, text, toolCalls, buttons, files, widgetId, taskId };
  return { id: String(id), sessionId, runId, role, author, channel, ...content, timestamp: createdAt.getTime() };
}

/** Shows a message on the dashboard, and returns its id. */
export async function addMessage(
  { sql, emit }: Tx,
  replyTarget: ReplyTarget,
  { role, text, notice = false, author, toolCalls = [], buttons = [], files = [], widgetId, taskId }: NewMessage,
): Promise<number> {
  const row = one(
    await sql<MessageRow[]>`
      insert into messages (session_id, conversation_id, run_id, role, notice, text, author, channel, tool_calls, buttons, files, widget_id, task_id)
      values (${replyTarget.sessionId}, ${replyTarget.conversationId}, ${replyTarget.runId ?? null}, ${role}, ${notice}, ${text}, ${author ?? null},
        ${replyTarget.address?.channel ?? 'dashboard'}, ${json(sql, toolCalls)}, ${json(sql, buttons)}, ${json(sql, files)}, ${widgetId ?? null}, ${taskId ?? null})
      returning *`,
  );
  emit('message', viewOf(row));
  return row.id;
}

/** Says something in a chat: always on the dashboard, and through the outbox if the target has an address. */
export async function say(
  tx: Tx,
  replyTarget: ReplyTarget,
  { notice, toolCalls, author, ...content }: Outgoing & Pick<NewMessage, 'notice' | 'toolCalls' | 'author'>,
): Promise<number> {
  const id = await addMessage(tx, replyTarget, {
    role: 'assistant',
    text: content.text,
    buttons: content.buttons,
    files: content.file ? [content.file] : [],
    notice,
    toolCalls,
    author,
  });
  if (replyTarget.address)
    await enqueue(tx.sql, {
      ...replyTarget,
      runId: replyTarget.runId ?? null,
      address: replyTarget.address,
      content,
      messageId: content.buttons && id,
    });
  return id;
}

/** Rewrites a message that still has buttons, and takes them away: on the dashboard, and in the chat that it was sent to. */
export async function revise(tx: Tx, id: number | null, text: string, hasLostButtons = false): Promise<boolean> {
  const [row] = await tx.sql<MessageRow[]>`
    update messages set text = ${text}, buttons = '[]' where id = ${id} and (json_array_length(buttons) > 0 or ${hasLostButtons}) returning *`;
  if (!row) return false;
  await enqueueRevision(tx.sql, row.id, text);
  tx.emit('message-update', viewOf(row));
  tx.emit('buttons-spent', { id: String(id), sessionId: row.sessionId });
  return true;
}

/** What decides whether a typed answer is meant for a message that waits for one. */
export interface Shown {
  shownAt: Date;
  /** The platform's ids for its messages. */
  sentIds: string[];
  /** The agent has said something since, which a plain answer may be meant for. */
  isOvertaken: boolean;
}

/** The columns of `Shown`, for a query that joins `messages` as `shown`. */
export const shownColumns = (sql: Sql) => sql`
  shown.created_at as shown_at,
  array(select json_array_elements(results) ->> 'messageId' from outbox where message_id = shown.id) as sent_ids,
  exists (select from messages where session_id = shown.session_id and id > shown.id and role = 'assistant'
    and (not notice or author is not null)) as is_overtaken`;

/** Undefined once the message has lost its buttons. */
export async function unansweredText(sql: Sql, id: number | null): Promise<string | undefined> {
  return (await sql<MessageRow[]>`select text from messages where id = ${id} and json_array_length(buttons) > 0`)[0]?.text;
}

/** Says something in Kira's own words, which the model did not write. */
export const announce = (tx: Tx, replyTarget: ReplyTarget, text: string): Promise<number> => say(tx, replyTarget, { text, notice: true });

/** One page, oldest first, ending just before the message `before`. */
export async function listMessages(
  sql: Sql,
  sessionId: string,
  { before, limit }: { before?: number; limit: number },
): Promise<MessageView[]> {
  const rows = await sql<MessageRow[]>`
    select * from messages where session_id = ${sessionId} and id < ${before ?? Number.MAX_SAFE_INTEGER} order by id desc limit ${limit}`;
  return rows.map(viewOf).reverse();
}

/** Adds a file that has been fetched, or the words heard in it, to the message that it came with. */
export async function amendMessage({ sql, emit }: Tx, id: number, { file, text }: { file?: string; text?: string }): Promise<void> {
  const rows = await sql<MessageRow[]>`
    update messages set files = (files::jsonb || ${sql.json(file ? [file] : [])}::jsonb)::json, text = concat_ws(E'\\n', text, ${text ?? null}::text), indexed = indexed and ${!text}
    where id = ${id} returning *`;
  for (const row of rows) emit('message-update', viewOf(row));
}

export async function messageWithButton(sql: Sql, sessionId: string, action: string): Promise<number | null> {
  const [row] = await sql<{ id: number }[]>`
    select id from messages where session_id = ${sessionId} and buttons -> 0 ->> 'action' = ${action} order by id desc limit 1`;
  return row?.id ?? null;
}

export async function clearButtons({ sql, emit }: Tx, id: number | null): Promise<void> {
  const rows = await sql<{ sessionId: string }[]>`update messages set buttons = '[]' where id = ${id} returning session_id`;
  for (const { sessionId } of rows) emit('buttons-spent', { id: String(id), sessionId });
}

type Spoken = Pick<MessageRow, 'id' | 'role' | 'author' | 'text' | 'createdAt'>;

// Leaves out Kira's notices, and commands that have no arguments.
const isSpoken = (sql: Sql) => sql`not notice and text !~ '^/\\w+$'`;

export async function spokenAfter(sql: Sql, conversationId: number, after: number, limit: number | null = null): Promise<Spoken[]> {
  return sql<Spoken[]>`
    select * from messages where conversation_id = ${conversationId} and id > ${after} and ${isSpoken(sql)} order by id limit ${limit}`;
}

/** The session's last messages under its present agent, oldest first. */
export async function latestSpoken(sql: Sql, { id, scope }: Session, limit: number): Promise<Spoken[]> {
  const rows = await sql<Spoken[]>`
    select * from messages where session_id = ${id} and ${isSpoken(sql)}
      and (select scope ->> 'agent' from conversations where id = conversation_id) = ${scope.agent}
    order by id desc limit ${limit}`;
  return rows.toReversed();
}

/** When guests' messages were passed on to the owner, since this moment. */
export async function passedOnSince(sql: Sql, since: Date): Promise<Pick<MessageRow, 'id' | 'runId' | 'createdAt'>[]> {
  return sql<
    MessageRow[]
  >`select id, run_id, created_at from messages where notice and author is not null and created_at > ${since} order by id`;
}

export async function messagesById(sql: Sql, ids: number[]): Promise<MessageView[]> {
  return (await sql<MessageRow[]>`select * from messages where id = any(${ids}::bigint[]) order by id limit 100`).map(viewOf);
}

/** A turn's last message. A command has no turn, and is answered in the transaction that stores it. */
export async function replyTo(
  sql: Sql,
  { runId, messageId }: { runId: string | null; messageId: number | null },
): Promise<MessageView | null> {
  const [row] = await sql<MessageRow[]>`
    select reply.* from messages asked join messages reply on reply.session_id = asked.session_id and reply.id > asked.id
    where asked.id = ${messageId} and reply.role = 'assistant'
      and ${runId ? sql`reply.run_id = ${runId}` : sql`reply.created_at = asked.created_at`}
    order by reply.id desc limit 1`;
  return row ? viewOf(row) : null;
}

/** True only the first time for a key, so that a notice given in the same transaction is given once. */
export async function isFirstNotice(sql: Sql, key: string): Promise<boolean> {
  return (await sql`insert into notices_given (key) values (${key}) on conflict do nothing`).count > 0;
}

/** Lets the notice be given again. Returns whether it had been given. */
export async function clearNotice(sql: Sql, key: string): Promise<boolean> {
  return (await sql`delete from notices_given where key = ${key}`).count > 0;
}
