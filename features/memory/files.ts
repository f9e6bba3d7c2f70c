// Changes to memory and persona files. Each takes the file's lock, so writers queue and every version gets its true author.
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { decodeExactly, decodeText } from '../../core/encoding.ts';
import { ignoreMissing, UserError } from '../../core/errors.ts';
import { rewritten } from '../../core/rewrite.ts';
import { accessTo, COMMON_RULES, OWNER_RULES, OWNER_SPACE, type Rules, rulesOf } from '../../core/scope.ts';
import { localTime } from '../../core/time.ts';
import { type Sql, type Tx, transact } from '../../store/db.ts';
import type { Author } from '../changes/log.ts';
import type { Context } from '../context.ts';
import type { Run } from '../runs/runs.ts';
import { runsWithCommandAt } from '../runs/steps.ts';
import { stampOf } from '../settings/atomic-files.ts';
import { lockPath } from '../workspace/file-index.ts';
import { parseFrontMatter } from '../workspace/front-matter.ts';
import { openWorkspace, type Workspace } from '../workspace/workspace.ts';
import { dayOfEntry, dayOfPath, FACTS_FOLDER, memoryFileAt } from './paths.ts';
import { type NewPassage, replacePassages } from './search/index-table.ts';
import { entriesOf, piecesOf, weightOf } from './search/passages.ts';
import { eraseVersions, isEmptied, refill, type StoredFile, storeVersion } from './versions.ts';

export type MemoryContext = Pick<Context, 'db' | 'home' | 'settings'>;

export const MAX_MEMORY_BYTES = 16 * 2 ** 20;

type Copy = Omit<StoredFile, 'path'> & { changedAt: Date };

export const workspaceOf = ({ home }: MemoryContext): Workspace => openWorkspace(home.workspace, OWNER_RULES);

/** A link from one space's folder into another's would put private text in the wrong index. */
function readersRules(path: string): Rules {
  const space = memoryFileAt(path)?.space;
  if (!space) return OWNER_RULES;
  const own = space === OWNER_SPACE ? ['USER.md', 'users'] : path.startsWith(`${space}/`) ? [space] : ['MEMORY.md', 'memory'];
  const common = space.startsWith('shared/') ? {} : COMMON_RULES;
  return { ...common, ...Object.fromEntries(own.map((folder) => [folder, 'read'])) };
}

async function readCopy(context: MemoryContext, path: string): Promise<Copy | undefined> {
  // The stamp is taken first: if the file changes in between, the next scan sees a new stamp and reads it again.
  const stats = await stat(join(context.home.workspace, path)).catch(ignoreMissing);
  if (!stats?.isFile()) return undefined;
  const file = await openWorkspace(context.home.workspace, readersRules(path)).read(path, MAX_MEMORY_BYTES);
  if (file && file.size > MAX_MEMORY_BYTES)
    throw new UserError(`${path} is over 16 MB, which is too large for a memory file. Split it.`, 'too_large');
  return file && { content: file.bytes, stamp: stampOf(stats), changedAt: stats.ctime };
}

function entriesIn(path: string, text: string): string[] {
  const { fields, body } = parseFrontMatter(text);
  return path.startsWith(FACTS_FOLDER) ? [[fields.name, fields.description, body].filter(Boolean).join(': ')] : entriesOf(text);
}

function passagesOf({ settings }: MemoryContext, path: string, content: Buffer | undefined): Omit<NewPassage, 'position'>[] {
  const space = memoryFileAt(path)?.space;
  if (!space || !content) return [];
  const named = dayOfPath(path);
  const day = named ?? localTime(new Date(), settings.config().timezone).date;
  const document = `file:${path}`;
  return entriesIn(path, decodeText(content)).flatMap((entry) => {
    const [weight, savedOn] = [weightOf(entry), named ? undefined : dayOfEntry(entry)];
    return piecesOf(entry).map((text) => ({ text, weight, space, document, source: path, day: savedOn ?? day }));
  });
}

/** Returns the memory files that have searchable text, but no entry in the search index. */
export async function unindexedFiles(context: MemoryContext): Promise<string[]> {
  const files = await context.db<StoredFile[]>`
    select path, content from memory_files where not exists (select from passages where document = 'file:' || path)`;
  return files.filter(({ path, content }) => passagesOf(context, path, content).length > 0).map(({ path }) => path);
}

export const reindexFile = (context: MemoryContext, path: string): Promise<void> =>
  transact(context.db, async (tx) => replacePassages(tx.sql, `file:${path}`, passagesOf(context, path, await lockFile(context, tx, path))));

/** A change that Kira only saw afterwards is a command's if one was running that could make it, and otherwise an editor's. */
export async function outsideAuthor(sql: Sql, path: string, changedAt: Date | undefined): Promise<Author> {
  const run = (await runsWithCommandAt(sql, changedAt)).find(({ scope }) => accessTo(rulesOf(scope), path) === 'write');
  return run ? { ...authorOfRun(run), byCommand: true } : 'editor';
}

export const authorOfRun = ({ id, scope, sessionId }: Pick<Run, 'id' | 'scope' | 'sessionId'>): Exclude<Author, string> => ({
  name: scope.subagent ? sessionId : `agent:${scope.agent}`,
  runId: id,
});

async function record(context: MemoryContext, tx: Tx, path: string, author?: Author): Promise<Copy | undefined> {
  const copy = await readCopy(context, path);
  const file = copy && { content: copy.content, stamp: copy.stamp };
  if (!(await storeVersion(tx, path, file, async () => author ?? outsideAuthor(tx.sql, path, copy?.changedAt)))) return copy;
  await replacePassages(tx.sql, `file:${path}`, passagesOf(context, path, copy?.content));
  tx.emit('memory-update', { kind: 'file', path });
  return copy;
}

/** Takes the file's lock and stores any outside change. Returns the file as it is. */
export async function lockFile(context: MemoryContext, tx: Tx, path: string, author?: Author): Promise<Buffer | undefined> {
  await lockPath(tx.sql, path);
  // Without this, a write into an emptied workspace would count as replacing what the file held.
  if (isEmptied(context.home.workspace)) await refill(tx.sql, context.home.workspace);
  return (await record(context, tx, path, author))?.content;
}

export const syncFile = (context: MemoryContext, path: string, author?: Author): Promise<unknown> =>
  transact(context.db, (tx) => lockFile(context, tx, path, author));

/** The new content, null to delete the file, or undefined to leave it. */
type Change = (before: Buffer | undefined) => Promise<string | Uint8Array | null | undefined> | string | Uint8Array | null | undefined;

export async function changeFile(context: MemoryContext, tx: Tx, path: string, author: Author, change: Change): Promise<void> {
  const content = await change(await lockFile(context, tx, path));
  if (content === undefined) return;
  if (content && Buffer.byteLength(content) > MAX_MEMORY_BYTES)
    throw new UserError(`${path} would be over 16 MB, which is too large for a memory file.`, 'too_large');
  await (content === null ? workspaceOf(context).remove(path) : workspaceOf(context).write(path, content));
  await record(context, tx, path, author);
}

/** Adds an entry unless the file has it already, which is what makes a retry harmless. */
export async function appendEntryOnce(context: MemoryContext, tx: Tx, path: string, author: Author, entry: string): Promise<void> {
  const before = (await lockFile(context, tx, path)) ?? Buffer.alloc(0);
  const text = decodeText(before);
  if (`\n${text}\n`.includes(`\n${entry}\n`)) return;
  const exact = decodeExactly(before);
  const lineEnd = exact.match(/\r\n?|\n/)?.[0] ?? '\n';
  const after = rewritten(before, `${exact}${text === '' || text.endsWith('\n') ? '' : lineEnd}${entry}${lineEnd}`);
  // A true append cannot overwrite what a shell adds at the same moment.
  await workspaceOf(context).append(path, after.subarray(before.length));
  await record(context, tx, path, author);
}

/** Deletes a file with its versions and its index entries. Returns whether it existed. */
export async function forgetFile(context: MemoryContext, tx: Tx, path: string): Promise<boolean> {
  let existed = false;
  await changeFile(context, tx, path, 'forgetting', (before) => {
    existed = Boolean(before);
    return null;
  });
  await eraseVersions(tx.sql, path);
  return existed;
}
