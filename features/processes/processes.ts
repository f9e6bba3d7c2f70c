// A process is a command that runs in the background. The worker that runs it holds a lease on its row, and all others go by that row.
import { randomBytes } from 'node:crypto';
import { UserError } from '../../core/errors.ts';
import { type Scope, spaceOf } from '../../core/scope.ts';
import { SECOND } from '../../core/time.ts';
import type { ProcessView } from '../../core/views/runs.ts';
import { notify } from '../../store/bus.ts';
import { one, type Sql, type Tx } from '../../store/db.ts';
import type { Run } from '../runs/runs.ts';

export interface Process extends Omit<ProcessView, 'startedAt' | 'deadlineAt' | 'endedAt'> {
  space: string;
  endsWithRun: boolean;
  output: string;
  stoppedBy: 'agent' | 'person' | 'run' | null;
  lastChangeId: number | null;
  startedAt: Date;
  deadlineAt: Date;
  endedAt: Date | null;
}

export interface NewProcess extends Pick<Process, 'command' | 'purpose'> {
  run: Run;
  timeoutMs: number;
}

/** A session that is bound to another agent no longer sees what it started before. */
interface Viewer {
  sessionId: string;
  scope: Scope;
}

export const KEPT_CHARACTERS = 14_000;
const [MAX_IN_SESSION, MAX_IN_ALL] = [5, 20];
const LEASE_MS = 10 * SECOND;

const fromNow = (sql: Sql, ms: number) => sql`clock_timestamp() + ${ms}::int * interval '1 ms'`;

export function processView(process: Process): ProcessView {
  const { id, sessionId, runId, command, purpose, status, outcome, exitCode, startedAt, deadlineAt, endedAt } = process;
  const times = { startedAt: startedAt.getTime(), deadlineAt: deadlineAt.getTime(), endedAt: endedAt?.getTime() ?? null };
  return { id, sessionId, runId, command, purpose, status, outcome, exitCode, ...times };
}

/** Shared sessions are counted apart, so that guests cannot use up the owner's places. */
async function refuseIfCrowded(sql: Sql, { sessionId, scope }: Run): Promise<void> {
  await sql`select pg_advisory_xact_lock(hashtext('processes'))`;
  const running = await sql<Process[]>`
    select session_id from processes where ended_at is null and starts_with(space, 'shared/') = ${scope.shared !== null}`;
  if (running.filter((other) => other.sessionId === sessionId).length >= MAX_IN_SESSION)
    throw new UserError(`${MAX_IN_SESSION} background commands are running here already. Stop one with process first.`, 'rate_limited');
  if (running.length >= MAX_IN_ALL)
    throw new UserError(
      `${MAX_IN_ALL} background commands are running in all chats together. Try again when one has ended.`,
      'rate_limited',
    );
}

export async function insertProcess(tx: Tx, { run, command, purpose, timeoutMs }: NewProcess): Promise<Process> {
  const { sql } = tx;
  await refuseIfCrowded(sql, run);
  const added = one(
    await sql<Process[]>`
      insert into processes (id, session_id, space, run_id, ends_with_run, command, purpose, lease_until, deadline_at)
      values (${`proc-${randomBytes(5).toString('hex')}`}, ${run.sessionId}, ${spaceOf(run.scope)}, ${run.id}, ${run.kind !== 'chat'},
        ${command}, ${purpose}, ${fromNow(sql, LEASE_MS)}, ${fromNow(sql, timeoutMs)})
      returning *`,
  );
  await notify(sql, 'process', added.id);
  tx.emit('process', processView(added));
  return added;
}

interface Filter {
  viewer?: Viewer;
  id?: string;
  isRunning?: boolean;
  limit?: number;
}

/** Those that run come first, and then the newest. */
export async function listProcesses(sql: Sql, { viewer, id, isRunning, limit = 100 }: Filter): Promise<Process[]> {
  return sql<Process[]>`
    select * from processes where true ${viewer ? sql`and session_id = ${viewer.sessionId} and space = ${spaceOf(viewer.scope)}` : sql``}
      ${id === undefined ? sql`` : sql`and id = ${id}`} ${isRunning ? sql`and ended_at is null` : sql``}
    order by ended_at is not null, started_at desc limit ${limit}`;
}

/**
 * Adds to its output and renews its lease. A command whose run was cancelled, or has ended where it must not outlive that, is marked to stop.
 * Resolves to undefined if the row has been closed.
 */
export async function renewProcess(sql: Sql, id: string, output: string): Promise<Pick<Process, 'stoppedBy'> | undefined> {
  const [row] = await sql<Process[]>`
    update processes set lease_until = ${fromNow(sql, LEASE_MS)},
      ${output ? sql`output = right(output || ${output}, ${KEPT_CHARACTERS}::int),` : sql``}
      stopped_by = coalesce(stopped_by, (select case when ends_with_run and runs.ended_at is not null then 'run'
        when ending ->> 'status' = 'cancelled' then 'person' end from runs where runs.id = run_id))
    where id = ${id} and ended_at is null returning stopped_by`;
  return row;
}

export async function saveMark(sql: Sql, id: string, lastChangeId: number): Promise<void> {
  await sql`update processes set last_change_id = ${lastChangeId} where id = ${id}`;
}

/** Its worker ends it, and closes the row. Returns false if it has ended already. */
export async function requestStop(sql: Sql, id: string, by: 'agent' | 'person'): Promise<boolean> {
  const { count } = await sql`update processes set stopped_by = coalesce(stopped_by, ${by}) where id = ${id} and ended_at is null`;
  await notify(sql, 'process', id);
  return count > 0;
}

export async function leasesOfRunning(sql: Sql): Promise<{ id: string; hasLapsed: boolean }[]> {
  return sql`select id, lease_until < clock_timestamp() as has_lapsed from processes where ended_at is null`;
}
