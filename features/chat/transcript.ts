// The chat as the model sees it, and the prompts that it ran under. Both are append-only, except for what is forgotten.
import { type Block, type Entry, type Prompt, textBlock, type Window } from '../../core/transcript.ts';
import { json, one, type Sql } from '../../store/db.ts';

interface Writer {
  conversationId: number;
  runId: string | null;
}

export async function appendEntry(
  sql: Sql,
  { conversationId, runId }: Writer,
  role: Entry['role'],
  blocks: Block[],
  { prefix = null, told = [] }: Partial<Pick<Entry, 'prefix' | 'told'>> = {},
): Promise<number> {
  const rows = await sql<{ id: number }[]>`
    insert into entries (conversation_id, run_id, role, blocks, prefix, told)
    values (${conversationId}, ${runId}, ${role}, ${json(sql, blocks)}, ${prefix}, ${told}::text[]) returning id`;
  return one(rows).id;
}

const inWindow = (sql: Sql, { conversationId, after, lead }: Window, runId: string | null) => sql`
  ((conversation_id = ${conversationId} and id > ${after} and role <> 'summary') or id = any(${lead}::bigint[])) and (not withheld or run_id = ${runId})`;

/** What the entries in a window have told the model. */
export async function toldIn(sql: Sql, window: Window): Promise<Set<string>> {
  const rows = await sql<{ told: string }[]>`select unnest(told) as told from entries where ${inWindow(sql, window, null)}`;
  return new Set(rows.map(({ told }) => told));
}

const KEPT_CHARACTERS = 600;

/** The entry with a line in place of each long result or picture, which says how to get it back. */
function trimmed(entry: Entry): Entry {
  const blocks = entry.blocks.map((block): Block => {
    if (block.type === 'media') return textBlock(`[${block.path} was shown here. Use read_file to see it again.]`);
    if (block.type !== 'tool_result' || block.content.length <= KEPT_CHARACTERS) return block;
    return { ...block, content: `[This result is no longer shown. Use history_read with result ${entry.id} if you need it.]` };
  });
  return { ...entry, blocks };
}

/** The window with nothing left out of its entries, as a summary must read them. */
export const untrimmed = (window: Window): Window => ({ ...window, trimmedUntil: 0 });

/** The entries that a run sees through a window, up to the entry `until`. */
export async function loadEntries(
  sql: Sql,
  window: Window,
  runId: string | null,
  until: number = Number.MAX_SAFE_INTEGER,
): Promise<Entry[]> {
  const entries = await sql<Entry[]>`
    select id, run_id, role, blocks, prefix, told from entries where ${inWindow(sql, window, runId)} and id <= ${until}
    order by array_position(${window.lead}::bigint[], id), id`;
  return entries.map((entry) => (entry.id <= (window.trimmedUntil ?? 0) ? trimmed(entry) : entry));
}

export async function withholdRun(sql: Sql, runId: string): Promise<void> {
  await sql`update entries set withheld = true where run_id = ${runId}`;
}

export async function savePrompt(sql: Sql, { id, sections, tools }: Prompt): Promise<void> {
  // A stored copy that forgetting has altered is put right if the files say the same again.
  await sql`
    with given as (select ${json(sql, sections)}::json as sections),
      mended as (update prompts set sections = given.sections, is_altered = false from given where id = ${id} and is_altered)
    insert into prompts (id, sections, tools) select ${id}, sections, ${json(sql, tools)}::json from given on conflict do nothing`;
}

export async function loadPrompt(sql: Sql, id: string | null): Promise<Prompt> {
  return one(await sql<Prompt[]>`select * from prompts where id = ${id}`);
}

const UNREAD_NOTES = 30;

/** The one exception to appending: of the notes since the last turn, which no model has seen, only the latest are kept. */
export async function trimUnreadNotes(sql: Sql, conversationId: number): Promise<void> {
  await sql`
    delete from entries where id in (
      select id from entries where conversation_id = ${conversationId} and id > coalesce((
        select id from entries where conversation_id = ${conversationId} and (run_id is not null or role <> 'user') order by id desc limit 1), 0)
      order by id desc offset ${UNREAD_NOTES})`;
}
