// Notices each change to the workspace's own files, logs it with its author, and keeps a copy for the next change to replace.
import { lstat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf } from '../../core/errors.ts';
import type { Log } from '../../core/log.ts';
import { MINUTE } from '../../core/time.ts';
import type { Loop } from '../../core/wakeup.ts';
import { notify } from '../../store/bus.ts';
import { isOutage, one, type Tx, transact } from '../../store/db.ts';
import { type Author, type FileState, hashOf, logChange } from '../changes/log.ts';
import type { Context } from '../context.ts';
import { type MemoryContext, outsideAuthor, syncFile, workspaceOf } from '../memory/files.ts';
import { memoryFileAt } from '../memory/paths.ts';
import { isEmptied } from '../memory/versions.ts';
import { stampOf } from '../settings/atomic-files.ts';
import { SAVE_SETTLE_MS, watchWorkspace } from '../workspace/changes.ts';
import { isUnder, lockPath } from '../workspace/file-index.ts';
import { isForeign, isKirasOwn, walkOwnFiles } from '../workspace/own-files.ts';
import { keepContent, MAX_KEPT_BYTES, pruneContents, roomForCopies } from './contents.ts';

interface Tracked {
  path: string;
  stamp: string;
  size: number;
  hash: string | null;
}

const statsAt = (root: string, path: string) => lstat(join(root, path)).catch(() => undefined);

/** A file that was there before Kira began to look, or that came with a repository, was not made by anyone whom Kira could name. */
async function isNew({ home }: MemoryContext, { sql }: Tx, path: string, changedAt: Date): Promise<boolean> {
  const { since } = one(await sql<{ since: Date | null }[]>`select min(first_seen_at) as since from tracked_files`);
  return since !== null && changedAt >= since && !(await isForeign(home.workspace, path));
}

/** A deleted file has no time of its own. Its folder's is that of the deletion, unless the folder has changed again since. */
async function deleterOf({ home }: MemoryContext, { sql }: Tx, path: string): Promise<Author> {
  let folder = dirname(path);
  while (folder !== '.' && !(await statsAt(home.workspace, folder))) folder = dirname(folder);
  const author = await outsideAuthor(sql, path, (await statsAt(home.workspace, folder))?.ctime);
  return author === 'editor' ? outsideAuthor(sql, path, undefined) : author;
}

const NOTICED_WITHIN_MS = 3000;

/** A file that came with a folder that was moved keeps its old time, and only the folder has that of the move. */
async function arrivalOf(root: string, path: string, changedAt: Date): Promise<Date> {
  let latest = changedAt.getTime();
  if (Date.now() - latest < NOTICED_WITHIN_MS) return changedAt;
  for (let folder = dirname(path); folder !== '.'; folder = dirname(folder))
    latest = Math.max(latest, (await statsAt(root, folder))?.ctimeMs ?? 0);
  return new Date(latest);
}

const MOVES_LOCK = 'moving files';

/**
 * Runs `rename` while no file is being noted, and carries the tracked files along, so that none is taken for deleted or new.
 * `to` is null if they leave the workspace for a mount.
 */
export async function trackMove({ sql }: Tx, from: string, to: string | null, rename: () => Promise<void>): Promise<void> {
  await sql`select pg_advisory_xact_lock(hashtext(${MOVES_LOCK}))`;
  await sql`delete from tracked_files where ${isUnder(sql, to ?? from)}`;
  if (to) await sql`update tracked_files set path = ${to} || substr(path, length(${from}::text) + 1) where ${isUnder(sql, from)}`;
  await rename();
}

interface Noting {
  /** Without it, the change came from outside. */
  author?: Author;
  /** Whether there is room for a copy. */
  isCopied?: boolean;
}

/** Takes an ordinary file's lock, and logs how it differs from when it was last seen. Returns its state, or null if there is no file. */
export async function noteFile(
  context: MemoryContext,
  tx: Tx,
  path: string,
  { author, isCopied = true }: Noting = {},
): Promise<FileState | null> {
  const { sql } = tx;
  const [, , [known]] = await Promise.all([
    sql`select pg_advisory_xact_lock_shared(hashtext(${MOVES_LOCK}))`,
    lockPath(sql, path),
    sql<Tracked[]>`select * from tracked_files where path = ${path}`,
  ]);
  // The stamp is taken first: if the file changes in between, the next look sees a new stamp and reads it again.
  const stats = await statsAt(context.home.workspace, path);
  const isMemory = Boolean(memoryFileAt(path));
  let after: FileState | null = null;
  if (stats?.isFile()) {
    const file = isMemory || stats.size > MAX_KEPT_BYTES ? undefined : await workspaceOf(context).read(path, MAX_KEPT_BYTES);
    after = { hash: file ? hashOf(file.bytes) : `${stats.size} bytes at ${stats.mtimeMs}`, size: stats.size };
    if (file && isCopied) await keepContent(sql, after.hash, file.bytes);
    if (known?.stamp === stampOf(stats) && isMemory === !known.hash) return after;
    await sql`
      insert into tracked_files ${sql({ path, stamp: stampOf(stats), size: after.size, hash: isMemory ? null : after.hash })}
      on conflict (path) do update set stamp = excluded.stamp, size = excluded.size, hash = excluded.hash,
        is_indexed = tracked_files.is_indexed and coalesce(tracked_files.hash = excluded.hash, false)`;
    await notify(sql, 'files', undefined);
  } else if (known) await sql`delete from tracked_files where path = ${path}`;

  const before = known?.hash ? { hash: known.hash, size: known.size } : null;
  // Memory logs the changes to its own files.
  if (isMemory || before?.hash === after?.hash) return after;
  const changedAt = stats && (before ? stats.ctime : await arrivalOf(context.home.workspace, path, stats.ctime));
  if (!author && !before && changedAt && !(await isNew(context, tx, path, changedAt))) return after;
  await logChange(
    tx,
    { kind: 'file', subject: path, before, after },
    author ?? (await (changedAt ? outsideAuthor(sql, path, changedAt) : deleterOf(context, tx, path))),
  );
  return after;
}

type Tracker = MemoryContext & { log: Log };

interface Look {
  /** The files and folders to look at. Without them, it is the whole workspace. */
  paths?: string[];
  /** Nothing is done unless something has changed since then. */
  sinceMs?: number;
  /** No further file is begun after this. */
  signal?: AbortSignal;
  /** Nothing is passed over: not a repository, and not a workspace that looks emptied. */
  isThorough?: boolean;
  /** Whose changes they are, if that is known. */
  author?: Author;
}

/** How many own files the workspace had when this process last walked all of it. */
let fileCount = 0;

/** Notes every file that differs from when it was last seen. Returns how many did. */
export async function catchUp(tracker: Tracker, { paths = [''], sinceMs = 0, signal, isThorough, author }: Look = {}): Promise<number> {
  const { db, home, settings, log } = tracker;
  const starts: string[] = [];
  for (const path of paths) if (isThorough || !(await isForeign(home.workspace, path))) starts.push(path);
  const { files, changedAtMs } = await walkOwnFiles(home.workspace, starts, isThorough);
  if (paths.includes('')) fileCount = files.size;
  // An emptied workspace is about to be refilled, and its memory must not count as deleted meanwhile.
  if (changedAtMs < sinceMs || (!isThorough && isEmptied(home.workspace))) return 0;
  // '0' is the character after '/'.
  const stored = await db<Tracked[]>`
    select distinct path, stamp from unnest(${paths}::text[]) as place join tracked_files
      on place = '' or path = place or (path > place || '/' and path < place || '0')`;
  const stamps = new Map(stored.map(({ path, stamp }) => [path, stamp]));
  const changed: { path: string; size: number }[] = [];
  for (const path of new Set([...stamps.keys(), ...files.keys()])) {
    // A file in a repository is tracked once a tool has changed it.
    const stats = files.get(path) ?? (await statsAt(home.workspace, path));
    if (!isKirasOwn(path) && (stats && stampOf(stats)) !== stamps.get(path)) changed.push({ path, size: stats?.size ?? 0 });
  }
  let room = changed.length > 0 ? await roomForCopies(db, settings.config().retention) : 0;
  // Deletions go first, while their time still tells who made them. Small files are likelier to be someone's work.
  for (const { path, size } of changed.sort((a, b) => a.size - b.size)) {
    if (signal?.aborted) break;
    room -= size > MAX_KEPT_BYTES ? 0 : size;
    try {
      if (memoryFileAt(path)) await syncFile(tracker, path, author);
      await transact(db, (tx) => noteFile(tracker, tx, path, { author, isCopied: isThorough || room >= 0 }));
    } catch (error) {
      if (isOutage(error)) throw error;
      log.debug({ path }, `Could not keep a copy of ${path}: ${messageOf(error)}`);
    }
  }
  return changed.length;
}

const AROUND_COMMAND_MS = 3000;
const QUICK_TO_WALK = 1000;

/**
 * Runs a command between two looks, so that what it replaces has been copied, and what it changes is put down to its run.
 * That would slow each command in a large workspace, where the loop that hears of changes has to do.
 */
export async function trackedAround<T>(tracker: Tracker, command: () => Promise<T>): Promise<T> {
  if (fileCount > QUICK_TO_WALK && tracker.settings.config().memory.watch) return command();
  const look = (sinceMs: number): Promise<unknown> =>
    catchUp(tracker, { sinceMs, signal: AbortSignal.timeout(AROUND_COMMAND_MS) }).catch((err) =>
      tracker.log.warn({ err }, "Could not note a command's changes"),
    );
  const startedAt = Date.now();
  await look(startedAt - tracker.settings.config().memory.scan_every - MINUTE);
  return command().finally(() => look(startedAt - 1000));
}

const MAX_PATHS = 2000;
// The loop rests for a multiple of its last work, so that a large workspace or a busy file takes a small, fixed share of the time.
const [SCAN_REST, CHANGE_REST, LONGEST_REST_MS] = [50, 5, 10_000];
const PRUNE_EVERY_MS = 5 * MINUTE;

export function trackingLoop(context: Context, signal: AbortSignal): Loop {
  const { db, settings } = context;
  const changed = new Set<string>();
  let [scanAllAt, pruneAt, tookMs] = [0, 0, 0];
  return {
    purpose: "keep the versions of the workspace's files",
    everyMs: () => Math.max(scanAllAt - Date.now(), 0),
    settleMs: () => Math.min(Math.max(SAVE_SETTLE_MS, CHANGE_REST * tookMs), LONGEST_REST_MS),
    listen: (wake) =>
      watchWorkspace(context, (path) => {
        if (isKirasOwn(path)) return;
        changed.add(path);
        wake();
      }),
    async work() {
      const startedAt = Date.now();
      const isWhole = startedAt >= scanAllAt || changed.size > MAX_PATHS;
      const paths = isWhole ? [''] : [...changed];
      changed.clear();
      if (isWhole) scanAllAt = startedAt + settings.config().memory.scan_every;
      const count = await catchUp(context, { paths, signal });
      if (count > 0) await transact(db, async ({ emit }) => emit('change', { runId: null }));
      tookMs = Date.now() - startedAt;
      if (isWhole && count === 0) scanAllAt = Math.max(scanAllAt, Date.now() + SCAN_REST * tookMs);
      if (startedAt < pruneAt) return;
      pruneAt = startedAt + PRUNE_EVERY_MS;
      await pruneContents(db, settings.config().retention);
    },
  };
}
