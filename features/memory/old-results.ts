// Reads back what a tool returned, after a pause, a summary or /new has taken it out of the context.
import { UserError } from '../../core/errors.ts';
import { type Scope, searchSpaces } from '../../core/scope.ts';
import { clip, linesThatFit } from '../../core/text.ts';
import { localTime } from '../../core/time.ts';
import { type Block, callsOf, type Entry, type ToolCall } from '../../core/transcript.ts';
import type { Sql } from '../../store/db.ts';
import type { Context } from '../context.ts';
import { withoutHeaders } from '../documents/fence.ts';
import { listCorrections, marked } from './corrections/corrections.ts';

const ARGUMENT_CHARACTERS = 80;
const LIST_CHARACTERS = 8000;

export interface Reader {
  scope: Scope;
  conversationId: number;
  /** Whether it has the tool for such a call itself. */
  couldMake(call: ToolCall): boolean;
}

interface StoredEntry extends Pick<Entry, 'id' | 'runId' | 'blocks'> {
  conversationId: number;
  createdAt: Date;
}

/**
 * A run's calls, each with the id of the entry that holds its result. A result holds more than its chat was shown, so outside the
 * reader's own conversation it must be the same agent's, for the same people, and from a tool that the reader has.
 */
async function readableCalls(sql: Sql, reader: Reader, runId: string): Promise<{ call: ToolCall; resultId: number }[]> {
  const { agent, shared } = reader.scope;
  const entries = await sql<StoredEntry[]>`
    select entries.id, entries.conversation_id, blocks from entries join runs on runs.id = run_id
    where run_id = ${runId} and not withheld and scope ->> 'agent' = ${agent} and scope ->> 'shared' is not distinct from ${shared}
      and scope ->> 'subagent' is null
    order by entries.id`;
  return entries.flatMap(({ id, conversationId, blocks }) =>
    callsOf(blocks).flatMap((call) => {
      const answers = (block: Block): boolean => block.type === 'tool_result' && block.tool_use_id === call.id;
      // Some vendors number the calls of each reply afresh.
      const result = entries.find((later) => later.id > id && later.blocks.some(answers));
      return result && (conversationId === reader.conversationId || reader.couldMake(call)) ? { call, resultId: result.id } : [];
    }),
  );
}

/** A line for each call of a run, with the number by which its result can be read. */
export async function callLines(sql: Sql, reader: Reader, runId: string): Promise<string[]> {
  const lines = (await readableCalls(sql, reader, runId)).map(({ call: { name, input }, resultId }) =>
    withoutHeaders(`[Result ${resultId}: ${clip(name, 64)} ${clip(JSON.stringify(input ?? {}), ARGUMENT_CHARACTERS)}]`),
  );
  const shown = linesThatFit(lines, LIST_CHARACTERS);
  return shown.length < lines.length ? [...shown, `[And ${lines.length - shown.length} more calls.]`] : shown;
}

async function mayRead(sql: Sql, reader: Reader, { id, runId, conversationId }: StoredEntry): Promise<boolean> {
  if (conversationId === reader.conversationId) return true;
  return runId !== null && (await readableCalls(sql, reader, runId)).some(({ resultId }) => resultId === id);
}

/** The result as the model saw it then, with a mark for each claim in it that has been corrected since. */
export async function readResult({ db, settings }: Context, reader: Reader, id: number): Promise<string> {
  const [entry] = await db<StoredEntry[]>`select * from entries where id = ${id} and not withheld`;
  const result = entry?.blocks.find((block) => block.type === 'tool_result');
  if (!entry || !result || !(await mayRead(db, reader, entry))) throw new UserError(`there is no result ${id} that you can read.`);
  const day = localTime(entry.createdAt, settings.config().timezone).date;
  return marked({ text: result.content, day }, await listCorrections(db, searchSpaces(reader.scope)));
}
