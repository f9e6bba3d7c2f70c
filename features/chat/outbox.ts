// What is still to be sent to a chat platform.

import { type Address, chatKey, type Outgoing } from '../../core/message.ts';
import { notification } from '../../store/bus.ts';
import { json, type Sql } from '../../store/db.ts';
import { removeBlob } from '../documents/blobs.ts';

/** `unconfirmed` means sent twice and never answered: it may show in the chat, or not. */
export type PartResult = { status: 'sent'; messageId: string } | { status: 'refused' | 'unconfirmed'; error: string };

export interface OutboxRow {
  id: number;
  sessionId: string;
  runId: string | null;
  /** Set if it is a job's output. */
  jobRunId: number | null;
  address: Address;
  content: Outgoing;
  parts: unknown[] | null;
  results: PartResult[];
  unanswered: number;
  failures: number;
  notBefore: Date | null;
  createdAt: Date;
}

interface NewRow extends Pick<OutboxRow, 'sessionId' | 'runId' | 'address' | 'content'> {
  jobRunId?: number | null;
  /** The dashboard's message, if it may be revised. */
  messageId?: number;
}

export async function enqueue(sql: Sql, { sessionId, runId, jobRunId = null, messageId, address, content }: NewRow): Promise<void> {
  await sql`
    insert into outbox (session_id, run_id, job_run_id, message_id, chat, address, content)
    values (${sessionId}, ${runId}, ${jobRunId}, ${messageId ?? null}, ${chatKey(address)}, ${json(sql, address)}, ${json(sql, content)})
    returning ${notification(sql, 'outbox', undefined)}`;
}

/** The revision waits in its chat's queue behind the row that it revises. */
export async function enqueueRevision(sql: Sql, messageId: number, text: string): Promise<void> {
  const [row] = await sql<OutboxRow[]>`select * from outbox where message_id = ${messageId}`;
  if (row) await enqueue(sql, { sessionId: row.sessionId, runId: row.runId, address: row.address, content: { text, revises: row.id } });
}

export const findRow = async (sql: Sql, id: number): Promise<OutboxRow | undefined> =>
  (await sql<OutboxRow[]>`select * from outbox where id = ${id}`)[0];

export async function chatsWithUnsent(sql: Sql): Promise<string[]> {
  return (await sql<{ chat: string }[]>`select distinct chat from outbox where closed_at is null`).map(({ chat }) => chat);
}

export async function nextForChat(sql: Sql, chat: string): Promise<OutboxRow | undefined> {
  return (await sql<OutboxRow[]>`select * from outbox where chat = ${chat} and closed_at is null order by id limit 1`)[0];
}

/** Stores how far the row has got, and closes it once every part has a result. Returns true if this call closed it. */
export async function saveProgress(sql: Sql, row: OutboxRow): Promise<boolean> {
  const isDone = row.results.length >= (row.parts?.length ?? Number.POSITIVE_INFINITY);
  // The parts may have been rendered from words that have been forgotten since the row was read.
  const freshParts = sql`case when content::text = ${json(sql, row.content)}::text then ${json(sql, row.parts)}::json end`;
  const { count } = await sql`
    update outbox set parts = coalesce(parts, ${freshParts}), results = ${json(sql, row.results)}, unanswered = ${row.unanswered},
      failures = ${row.failures}, not_before = ${row.notBefore}, closed_at = ${isDone ? new Date() : null}
    where id = ${row.id} and closed_at is null and json_array_length(results) <= ${row.results.length}`;
  if (isDone && row.content.blob) await removeBlob(sql, row.content.blob);
  return isDone && count > 0;
}

/** What has become of this message of the dashboard's on its platform. */
export async function deliveryOf(sql: Sql, messageId: number | null): Promise<'unsent' | 'refused' | 'sent'> {
  const [row] = await sql<(OutboxRow & { closedAt: Date | null })[]>`select results, closed_at from outbox where message_id = ${messageId}`;
  if (row?.results.some(({ status }) => status === 'refused')) return 'refused';
  return row?.closedAt === null ? 'unsent' : 'sent';
}

export async function countUnsent(sql: Sql, sessionId: string): Promise<number> {
  return (await sql`select 1 from outbox where session_id = ${sessionId} and closed_at is null`).length;
}

/** Sends a row to another chat instead, starting again from its first part. */
export async function redirect(sql: Sql, id: number, address: Address): Promise<void> {
  await sql`
    update outbox set chat = ${chatKey(address)}, address = ${json(sql, address)}, parts = null, results = '[]', unanswered = 0, failures = 0, not_before = null
    where id = ${id} returning ${notification(sql, 'outbox', undefined)}`;
}
