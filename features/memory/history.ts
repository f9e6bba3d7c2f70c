// Reads past chat back for the model: a day of it, or what was said round one message.
import { UserError } from '../../core/errors.ts';
import { type Scope, searchSpaces } from '../../core/scope.ts';
import { clip, linesThatFit } from '../../core/text.ts';
import { localTime } from '../../core/time.ts';
import type { ToolCallView } from '../../core/views/chat.ts';
import type { Sql } from '../../store/db.ts';
import type { Context } from '../context.ts';
import { fenced } from '../documents/fence.ts';
import { listCorrections, marked } from './corrections/corrections.ts';
import { callLines, type Reader } from './old-results.ts';

const AROUND = 6;
const MAX_MESSAGES = 200;
const PAGE_CHARACTERS = 24_000;
const MESSAGE_CHARACTERS = 1500;

interface Row {
  id: number;
  sessionId: string;
  runId: string | null;
  role: string;
  author: string | null;
  notice: boolean;
  text: string;
  files: string[];
  toolCalls: ToolCallView[];
  createdAt: Date;
}

/**
 * The only notices that count are guests' messages, and those that stand in for the reply of a turn that used tools.
 * A job's result may be shown in a chat that has since gone to another agent. That agent must not read it.
 */
const readableBy = (sql: Sql, { agent, shared }: Scope) => sql`
  select messages.* from messages join conversations on conversations.id = conversation_id left join runs on runs.id = run_id
  where (not notice or author is not null or json_array_length(tool_calls) > 0)
    and conversations.scope ->> 'subagent' is null and conversations.scope ->> 'shared' is not distinct from ${shared}
    ${shared ? sql`` : sql`and conversations.scope ->> 'agent' = ${agent} and coalesce(runs.scope ->> 'agent', ${agent}) = ${agent}`}`;

function toolsLine({ id, toolCalls }: Row): string[] {
  const names = [...new Set(toolCalls.map(({ name }) => name))].join(', ');
  return names ? [`[Used ${names}. Read around ${id} for the results.]`] : [];
}

/** Each message as a line. Only the message `whole` may be long, and has its calls listed. */
async function linesOf({ db, settings }: Context, scope: Scope, rows: Row[], whole?: { id: number; calls: string[] }): Promise<string[]> {
  const corrections = await listCorrections(db, searchSpaces(scope));
  return rows.map((row, index) => {
    const { id, sessionId, role, author, notice, text, files, createdAt } = row;
    const isWhole = id === whole?.id;
    const { date: day, time } = localTime(createdAt, settings.config().timezone);
    const limit = isWhole ? PAGE_CHARACTERS / 2 : MESSAGE_CHARACTERS;
    const shown = clip(text, limit) + (text.length > limit && !isWhole ? ` [Cut. Read around ${id} for more.]` : '');
    const chat = sessionId === rows[index - 1]?.sessionId ? '' : `In the chat ${sessionId}:\n`;
    const attached = files.length > 0 ? ` (with ${files.join(', ')})` : '';
    if (notice && author !== null) return `${chat}#${id} ${day} ${time} ${fenced(`a guest (${author})`, shown)}`;
    // The indent keeps a line of one message from passing for the start of another.
    const lines = [marked({ text: shown, day, messageId: id }, corrections), ...(isWhole ? whole.calls : toolsLine(row))];
    const said = lines.join('\n').replaceAll('\n', '\n  ');
    return `${chat}#${id} ${day} ${time} ${role === 'user' ? (author ?? 'Owner') : 'You'}${attached}: ${said}`;
  });
}

export async function readDay(context: Context, scope: Scope, day: string, after: number): Promise<string> {
  const { db, settings } = context;
  const { timezone } = settings.config();
  // Postgres may not know the zone by Node's name for it, so the day is found among the three that surround it.
  const near = await db<Pick<Row, 'id' | 'createdAt'>[]>`
    select id, created_at from (${readableBy(db, scope)}) as readable
    where id > ${after} and created_at >= ${day}::text::date - 1 and created_at < ${day}::text::date + 2 order by id`;
  const ids = near.filter(({ createdAt }) => localTime(createdAt, timezone).date === day).map(({ id }) => id);
  const rows = await db<Row[]>`select * from messages where id = any(${ids.slice(0, MAX_MESSAGES)}::bigint[]) order by id`;
  const lines = linesThatFit(await linesOf(context, scope, rows), PAGE_CHARACTERS);
  if (lines.length === 0) return `Nothing ${after ? 'more ' : ''}was said on ${day}.`;
  const rest = ids.length - lines.length;
  return lines.join('\n') + (rest > 0 ? `\n[${rest} more that day. Use history_read with after ${ids[lines.length - 1]} for them.]` : '');
}

export async function readAround(context: Context, reader: Reader, id: number): Promise<string> {
  const [{ db }, { scope }] = [context, reader];
  const [hit] = await db<Row[]>`${readableBy(db, scope)} and messages.id = ${id}`;
  if (!hit) throw new UserError(`there is no message ${id} in the chats that you can read.`);
  const inChat = () => db`${readableBy(db, scope)} and messages.session_id = ${hit.sessionId}`;
  const rows = await db<Row[]>`
    (${inChat()} and messages.id < ${id} order by messages.id desc limit ${AROUND})
    union all (${inChat()} and messages.id >= ${id} order by messages.id limit ${AROUND + 1}) order by id`;
  const calls = hit.runId && hit.toolCalls.length > 0 ? await callLines(db, reader, hit.runId) : [];
  return (await linesOf(context, scope, rows, { id, calls })).join('\n');
}
