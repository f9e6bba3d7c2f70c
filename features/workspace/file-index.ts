// An index of every file in the workspace, for finding one by name and for telling the dashboard what changed.
import { lstat, readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { EventData } from '../../core/events.ts';
import type { FileHit } from '../../core/views/workspace.ts';
import type { Loop } from '../../core/wakeup.ts';
import { type Database, json, type Sql, transact } from '../../store/db.ts';
import type { Context } from '../context.ts';
import { TEMPORARY } from '../settings/atomic-files.ts';
import { SAVE_SETTLE_MS, watchWorkspace } from './changes.ts';

// A cloned repository must not become 50,000 events.
const MAX_EVENTS = 200;
const STATS_AT_ONCE = 64;
const MAX_PATHS = 2000;
// The rest after a whole scan is at least this many times its length, so that a large workspace takes a small, fixed share of the time.
const SCAN_REST = 50;

const isIndexed = (path: string): boolean => !/(^|\/)(\.git(\/|$)|\.kira-workspace$)/.test(path) && !TEMPORARY.test(basename(path));

/** Links are not followed. What cannot be read counts as absent. */
async function walk(root: string, paths: string[], found: Map<string, FileHit>, signal: AbortSignal): Promise<void> {
  const queue = [...paths];
  while (queue.length > 0 && !signal.aborted) {
    const batch = queue.splice(-STATS_AT_ONCE).map(async (path) => {
      const stats = await lstat(join(root, path)).catch(() => undefined);
      if (stats?.isFile()) found.set(path, { path, size: stats.size, mtime: Math.round(stats.mtimeMs) });
      for (const name of stats?.isDirectory() ? await readdir(join(root, path)).catch(() => []) : [])
        if (isIndexed(name)) queue.push(join(path, name));
    });
    await Promise.all(batch);
  }
}

/** Brings the index up to date for these files and folders. The path '' is the whole workspace. */
export async function indexNames(db: Database, root: string, changed: string[], signal: AbortSignal): Promise<void> {
  const paths = changed.includes('') ? [''] : changed.filter(isIndexed);
  const found = new Map<string, FileHit>();
  await walk(root, paths, found, signal);
  if (signal.aborted || paths.length === 0) return;
  // '0' is the character after '/'.
  const stored = await (paths[0] === ''
    ? db<FileHit[]>`select * from files`
    : db<FileHit[]>`
        select distinct files.* from unnest(${paths}::text[]) as place join files on path = place or (path > place || '/' and path < place || '0')`);
  const known = new Map(stored.map((file) => [file.path, file]));
  const saved = [...found.values()].filter(({ path, size, mtime }) => known.get(path)?.size !== size || known.get(path)?.mtime !== mtime);
  const gone = stored.filter(({ path }) => !found.has(path));
  const changes: EventData['file-change'][] = [
    ...saved.map((file) => ({ ...file, action: known.has(file.path) ? ('modified' as const) : ('created' as const) })),
    ...gone.map(({ path }) => ({ path, action: 'deleted' as const, size: 0, mtime: Date.now() })),
  ];
  if (changes.length === 0) return;

  await transact(db, async ({ sql, emit }) => {
    await sql`delete from files where path = any(${gone.map(({ path }) => path)}::text[])`;
    await sql`
      insert into files select * from json_populate_recordset(null::files, ${json(sql, saved)})
      on conflict (path) do update set size = excluded.size, mtime = excluded.mtime`;
    for (const change of changes.sort((a, b) => b.mtime - a.mtime).slice(0, MAX_EVENTS)) emit('file-change', change);
    if (changes.length > MAX_EVENTS) emit('files-changed', { count: changes.length });
  });
}

export function fileIndexLoop(context: Context, signal: AbortSignal): Loop {
  const { db, home, settings } = context;
  const changed = new Set<string>();
  let scanAllAt = 0;
  return {
    purpose: "index the workspace's files",
    everyMs: () => Math.max(scanAllAt - Date.now(), 0),
    settleMs: () => SAVE_SETTLE_MS,
    listen: (wake) =>
      watchWorkspace(context, (path) => {
        changed.add(path);
        wake();
      }),
    async work() {
      const startedAt = Date.now();
      const isWhole = startedAt >= scanAllAt || changed.size > MAX_PATHS;
      const paths = isWhole ? [''] : [...changed];
      changed.clear();
      await indexNames(db, home.workspace, paths, signal).finally(() => {
        if (isWhole) scanAllAt = Date.now() + Math.max(settings.config().memory.scan_every, SCAN_REST * (Date.now() - startedAt));
      });
    },
  };
}

/** The condition that `path` is this file or folder, or lies in it. An index can serve it, since '0' is the character after '/'. */
export const isUnder = (sql: Sql, place: string) =>
  place ? sql`(path = ${place} or (path > ${`${place}/`} and path < ${`${place}0`}))` : sql`true`;

/** Makes any other transaction that locks this path wait until this one has ended. */
export const lockPath = (sql: Sql, path: string): Promise<unknown> => sql`select pg_advisory_xact_lock(hashtext(${`file:${path}`}))`;
