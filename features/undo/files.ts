// Takes back changes to files, and moves of them.
import { stat } from 'node:fs/promises';
import { ignoreMissing, UserError } from '../../core/errors.ts';
import type { Change } from '../changes/log.ts';
import { type Actor, changeAnyFile, removeEmptyFolders } from '../files/change.ts';
import { contentOf } from '../files/contents.ts';
import { movePath } from '../files/move.ts';
import type { MemoryContext } from '../memory/files.ts';
import { loadRun } from '../runs/runs.ts';
import { ownersFiles, ownersReach } from '../workspace/reach.ts';

const undoer = (context: MemoryContext): Actor => ({ author: 'undo', ...ownersReach(context) });

/** An undo has the owner's rights, so a link that a run has left must not lead it anywhere else. Returns the absolute path. */
async function refuseIfLinked(context: MemoryContext, path: string): Promise<string> {
  const located = await ownersFiles(context).locate(path, 'write');
  if (located.path !== path) throw new UserError(`${path} now leads through a link to somewhere else.`, 'conflict');
  return located.absolute;
}

/** Puts back what a change replaced, whatever the file holds now. That is kept in its turn. */
export async function restoreFile(context: MemoryContext, { subject, before }: Change<'file'>): Promise<void> {
  if (!before) throw new UserError(`${subject} did not exist before that change.`);
  const content = await contentOf(context.db, before);
  if (!content) throw new UserError(`That version of ${subject} is not kept.`, 'not_found');
  await refuseIfLinked(context, subject);
  await changeAnyFile(context, { ...undoer(context), author: 'restore' }, subject, () => content);
}

// A file system's clock is coarse, and may be another machine's.
const CLOCK_SLACK_MS = 1000;

/** A new file that is older than its run was moved there by a command, and may be the only copy. */
async function wasMovedHere({ db }: MemoryContext, absolute: string, runId: string | null | undefined): Promise<boolean> {
  const stats = await stat(absolute).catch(ignoreMissing);
  return Boolean(stats && runId && stats.mtimeMs < (await loadRun(db, runId)).startedAt.getTime() - CLOCK_SLACK_MS);
}

/**
 * `changes` are one file's, oldest first. If someone else changed it between two of them, only those after that are taken back.
 * `hasTwin` says that the same undo has brought back a file with these very bytes.
 */
export async function undoInFile(context: MemoryContext, changes: Change<'file'>[], hasTwin: boolean): Promise<string> {
  const from = changes.findLastIndex((change, index) => index === 0 || change.before?.hash !== changes[index - 1]?.after?.hash);
  const [{ subject = '', before = null, runId } = {}, after] = [changes[from], changes.at(-1)?.after];
  const absolute = await refuseIfLinked(context, subject);
  if (!before && !hasTwin && (await wasMovedHere(context, absolute, runId)))
    throw new UserError(`${subject} was moved or copied there, and may be the only copy.`, 'conflict');
  const content = before && (await contentOf(context.db, before));
  await changeAnyFile(context, undoer(context), subject, (now) => {
    if (now?.hash === before?.hash) return undefined;
    if (now?.hash !== after?.hash) throw new UserError(`${subject} has been ${now ? 'changed' : 'deleted'} since.`, 'conflict');
    if (content === undefined) throw new UserError(`${subject} cannot be restored, because no copy of it is kept.`, 'conflict');
    return content;
  });
  if (!before) await removeEmptyFolders(context, undoer(context), subject);
  const done = before ? `${after ? 'Restored' : 'Brought back'} ${subject}` : after ? `Removed ${subject}, which was new` : '';
  return from > 0 ? `${done || `Left ${subject}`}, as far as an edit that someone else made in between` : done;
}

export async function undoMove(context: MemoryContext, [change]: Change<'move'>[]): Promise<string> {
  const [from = '', to = ''] = [change?.before?.path, change?.subject];
  for (const path of [from, to]) await refuseIfLinked(context, path);
  const [isBack, isThere] = await Promise.all([from, to].map((path) => ownersFiles(context).describe(path)));
  if (isBack && !isThere) return '';
  if (isBack) throw new UserError(`${to} was not moved back, because ${from} exists again.`, 'conflict');
  await movePath(context, undoer(context), to, from);
  await removeEmptyFolders(context, undoer(context), to);
  return `Moved ${to} back to ${from}`;
}
