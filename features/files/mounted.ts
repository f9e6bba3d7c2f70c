// Changes in a mounted folder. No scan would notice one afterwards, so each is logged before it is made, with what it replaces.
import { join, relative } from 'node:path';
import { UserError } from '../../core/errors.ts';
import { type Database, isOutage, type Sql, type Tx, transact } from '../../store/db.ts';
import { type Author, browseChanges, type FileState, hashOf, isOfKind, logChange, unlogChange } from '../changes/log.ts';
import { lockPath } from '../workspace/file-index.ts';
import type { Mount } from '../workspace/mounts.ts';
import { type Walk, walkOwnFiles } from '../workspace/own-files.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { keepContent, MAX_KEPT_BYTES } from './contents.ts';

export type Content = string | Uint8Array | null | undefined;

const TRIES = 20;
const [MAX_DELETED_FILES, MAX_DELETED_BYTES] = [1000, 100 * 2 ** 20];

async function look(workspace: Workspace, path: string): Promise<{ state: FileState | null; bytes?: Buffer }> {
  const entry = await workspace.describe(path);
  if (entry && entry.size > MAX_KEPT_BYTES) return { state: { hash: `${entry.size} bytes at ${entry.mtime}`, size: entry.size } };
  const bytes = (await workspace.read(path, MAX_KEPT_BYTES))?.bytes;
  return { state: bytes ? { hash: hashOf(bytes), size: bytes.length } : null, bytes };
}

/** An attempt that a crash cut short may have logged this very change. */
async function logOnce(tx: Tx, subject: string, before: FileState | null, after: FileState | null, author: Author): Promise<number> {
  const [last] = await browseChanges(tx.sql, { path: subject, limit: 1 });
  const isOwn = last?.status === 'made' && typeof author !== 'string' && last.runId === author.runId;
  if (isOwn && isOfKind(last, 'file') && last.before?.hash === before?.hash && last.after?.hash === after?.hash) return last.id;
  return logChange(tx, { kind: 'file', subject, before, after }, author);
}

/** For a change that the file system has refused. After an outage of Postgres it may have been made, and stays in the log. */
export const unlogging =
  (db: Database, id: number) =>
  async (error: unknown): Promise<never> => {
    if (!isOutage(error)) await transact(db, (tx) => unlogChange(tx, id));
    throw error;
  };

/** `edit` is asked again if the file changes between the logging and the writing. */
export async function changeMountedFile(
  db: Database,
  { workspace, path, author }: { workspace: Workspace; path: string; author: Author },
  edit: (before: FileState | null, sql: Sql) => Promise<Content>,
): Promise<void> {
  for (let tries = 0; tries < TRIES; tries += 1) {
    const planned = await transact(db, async (tx) => {
      await lockPath(tx.sql, path);
      const { state: before, bytes } = await look(workspace, path);
      const content = await edit(before, tx.sql);
      if (content === undefined) return undefined;
      const wanted = content === null ? null : Buffer.from(content);
      const after = wanted && { hash: hashOf(wanted), size: wanted.length };
      if (before?.hash === after?.hash) return undefined;
      for (const kept of [bytes, wanted]) if (kept && kept.length <= MAX_KEPT_BYTES) await keepContent(tx.sql, hashOf(kept), kept);
      return { before, wanted, id: await logOnce(tx, path, before, after, author) };
    });
    if (!planned) return;
    const { before, wanted, id } = planned;
    const isMade = await transact(db, async (tx) => {
      await lockPath(tx.sql, path);
      if ((await look(workspace, path)).state?.hash !== before?.hash) return unlogChange(tx, id).then(() => false);
      await (wanted ? workspace.write(path, wanted) : workspace.remove(path));
      return true;
    }).catch(unlogging(db, id));
    if (isMade) return;
  }
  throw new UserError(`${path} keeps changing, so nothing was written. Try again when it is at rest.`, 'conflict');
}

/** The files that deleting a path would take, by their paths from the workspace's root. A large folder is not walked to its end. */
export async function walkToDelete({ name, folder }: Mount, path: string): Promise<Pick<Walk, 'files' | 'foreign'>> {
  const isFull = ({ files }: Walk): boolean => files.size > MAX_DELETED_FILES;
  const walk = await walkOwnFiles(folder, [relative(name, path)], false, isFull);
  if (isFull(walk) || (walk.files.size > 1 && [...walk.files.values()].reduce((sum, { size }) => sum + size, 0) > MAX_DELETED_BYTES))
    throw new UserError(
      `${path} holds over 1,000 files or 100 MB, which is more than Kira keeps a copy of. Delete it outside Kira, or in parts.`,
      'too_large',
    );
  return {
    files: new Map([...walk.files].map(([file, stats]) => [join(name, file), stats])),
    foreign: walk.foreign.map((place) => join(name, place)),
  };
}
