// The jobs table.

import { UserError } from '../../core/errors.ts';
import { providersOf } from '../../core/jobs/providers.ts';
import { nextRuns, scheduleText, type Timing } from '../../core/jobs/schedule.ts';
import type { Scope } from '../../core/scope.ts';
import type { JobView } from '../../core/views/jobs.ts';
import { notify } from '../../store/bus.ts';
import { json, one, type Sql, type Tx } from '../../store/db.ts';
import type { Allowance } from '../guard/facts.ts';

export { providersOf };

type Shown =
  | 'id'
  | 'source'
  | 'name'
  | 'schedule'
  | 'task'
  | 'contextFiles'
  | 'outputChannel'
  | 'catchUp'
  | 'repeatUntilDone'
  | 'enabled'
  | 'failures';

export interface Job extends Pick<JobView, Shown> {
  space: string;
  scope: Scope;
  kind: JobView['kind'] | 'heartbeat' | 'consolidation';
  timezone: string | null;
  zoneUsed: string;
  anchor: Date;
  declared: string | null;
  /** One on each line. `providersOf` gives the list. */
  provider: string | null;
  /** See providers/cursors.ts. A provider is given the job with only its own cursor here. */
  cursor: unknown;
  allowed: Allowance | null;
  nextRun: Date | null;
  lastRun: Date | null;
  /** While backing off, scheduled runs before this are skipped. */
  notBefore: Date | null;
  retryAt: Date | null;
  alertMessageId: number | null;
  lastMailId: number | null;
  revision: number;
  /** Whether its Temporal Schedule was paused when Kira last wrote or read it. */
  schedulePaused: boolean;
  /** When its Schedule was last triggered by hand. */
  triggeredAt: Date | null;
  createdAt: Date;
  deletedAt: Date | null;
}

export const timingOf = ({ schedule, zoneUsed, anchor }: Pick<Job, 'schedule' | 'zoneUsed' | 'anchor'>): Timing => ({
  schedule,
  zone: zoneUsed,
  anchor,
});

export const isOneOff = ({ schedule }: Pick<Job, 'schedule'>): boolean => /^once\s*:/i.test(schedule);

/** Every job has a Temporal Schedule, paused or not, but a one-off whose time is over. */
export const hasSchedule = (job: Job): boolean => !job.deletedAt && (job.enabled || !isOneOff(job) || job.anchor > new Date());

export function jobView(job: Job): JobView {
  const { id, source, name, task, contextFiles, outputChannel, catchUp, repeatUntilDone, enabled, failures, scope } = job;
  const providers = providersOf(job);
  const what = { kind: job.kind as JobView['kind'], task, provider: providers[0] ?? null, providers, contextFiles, outputChannel };
  const when = { schedule: scheduleText(timingOf(job)), timezone: job.zoneUsed, catchUp, repeatUntilDone, enabled };
  const times = { lastRun: job.lastRun?.toISOString() ?? null, nextRun: job.nextRun?.toISOString() ?? null };
  return { id, source, name, ...what, ...when, failures, agent: scope.agent, shared: scope.shared, ...times };
}

export const upcomingRuns = (job: Job, count: number): Date[] =>
  job.nextRun ? [job.nextRun, ...nextRuns(timingOf(job), job.nextRun, count - 1)] : [];

function announced(tx: Tx, job: Job): Job {
  if (job.source !== 'system') tx.emit('job', { ...jobView(job), deleted: job.deletedAt !== null });
  return job;
}

/** Undefined if the name is taken. */
export async function insertJob(tx: Tx, job: Partial<Job>): Promise<Job | undefined> {
  const [added] = await tx.sql<Job[]>`insert into jobs ${tx.sql(job as Record<string, unknown>)} on conflict do nothing returning *`;
  await notify(tx.sql, 'jobs', undefined);
  return added && announced(tx, added);
}

/** A change that moves the job's times must bump `revision`, which has its Temporal Schedule rebuilt. */
export async function saveJob(tx: Tx, id: number, changes: Partial<Job>): Promise<Job> {
  const columns = { ...changes, ...('cursor' in changes && { cursor: json(tx.sql, changes.cursor) }) };
  const job = one(await tx.sql<Job[]>`update jobs set ${tx.sql(columns as Record<string, unknown>)} where id = ${id} returning *`);
  if (changes.revision) await notify(tx.sql, 'jobs', undefined);
  return announced(tx, job);
}

/** Deleted jobs are found too, since a run may outlast its job. */
export async function lockJob(sql: Sql, id: number): Promise<Job | undefined> {
  return (await sql<Job[]>`select * from jobs where id = ${id} for no key update`)[0];
}

export async function lockLiveJob(sql: Sql, id: number): Promise<Job> {
  const job = await lockJob(sql, id);
  if (!job || job.deletedAt) throw new UserError('There is no such job.', 'not_found');
  return job;
}

/** Deleted jobs are found too. */
export async function jobWithId(sql: Sql, id: number): Promise<Job | undefined> {
  return (await sql<Job[]>`select * from jobs where id = ${id}`)[0];
}

export async function loadJob(sql: Sql, id: number | null): Promise<Job> {
  return one(await sql<Job[]>`select * from jobs where id = ${id}`);
}

/** Without a space, every job that people made. */
export async function listJobs(sql: Sql, space?: string): Promise<Job[]> {
  return sql<Job[]>`
    select * from jobs where deleted_at is null and source <> 'system' ${space ? sql`and space = ${space}` : sql``} order by id`;
}

/** By name, or else by id. Where names repeat across spaces, the owner's job wins. */
export async function findJob(sql: Sql, nameOrId: string, space?: string): Promise<Job | undefined> {
  const [job] = await sql<Job[]>`
    select * from jobs where deleted_at is null and source <> 'system' and (lower(name) = lower(${nameOrId}) or id::text = ${nameOrId})
      ${space ? sql`and space = ${space} order by id::text = ${nameOrId}` : sql`order by id::text <> ${nameOrId}, space like 'shared/%', id`} limit 1`;
  return job;
}

export async function declaredJobs(sql: Sql, kind?: Job['kind']): Promise<Job[]> {
  return sql<Job[]>`
    select * from jobs where deleted_at is null and source in ('config', 'system') ${kind ? sql`and kind = ${kind}` : sql``} for no key update`;
}

/** The one-offs that ran before that time without a failure, and have nothing left to do or to show. */
export async function finishedOneOffs(sql: Sql, before: Date): Promise<Job[]> {
  return sql<Job[]>`
    select * from jobs where deleted_at is null and source in ('chat', 'api') and schedule ~* '^once' and not enabled and failures = 0
      and anchor <= last_run and last_run < ${before}
      and not exists (select from job_runs where job_id = jobs.id) and not exists (select from reminders where job_id = jobs.id)`;
}

export async function jobsInAnotherZone(sql: Sql, zone: string): Promise<Job[]> {
  return sql<Job[]>`select * from jobs where deleted_at is null and timezone is null and zone_used <> ${zone} for no key update`;
}

/** Jobs whose alarm should have fired by now, or that have a retry or a queued run that nothing has started. Each has a mark of what is due. */
export async function overdueAlarms(sql: Sql): Promise<{ id: string; mark: string }[]> {
  return sql<{ id: string; mark: string }[]>`
    select id::text, string_agg(mark, ' ' order by mark) as mark from (
      select id, concat(next_run, retry_at) as mark from jobs where deleted_at is null and (next_run < now() - interval '2 s' or retry_at <= now())
      union all select job_id, min(job_runs.id)::text from job_runs join jobs on jobs.id = job_id where ended_at is null and retry_at is null
        group by job_id having bool_and(status = 'queued')) as due
    group by id`;
}

export async function unsyncedJobs(sql: Sql): Promise<Job[]> {
  return sql<Job[]>`select * from jobs where synced_revision <> revision or synced_until < now() order by next_run limit 200`;
}

export async function markSynced(sql: Sql, { id, revision }: Job, until: Date | null): Promise<void> {
  await sql`update jobs set synced_revision = ${revision}, synced_until = ${until} where id = ${id}`;
}

export async function unsyncJobs(sql: Sql, ids: number[]): Promise<void> {
  await sql`update jobs set synced_revision = 0 where id = any(${ids}::bigint[])`;
  await notify(sql, 'jobs', undefined);
}

export async function markSchedulePaused(sql: Sql, id: number, isPaused: boolean): Promise<void> {
  await sql`update jobs set schedule_paused = ${isPaused} where id = ${id}`;
}

// The same rule as hasSchedule.
const isScheduled = (sql: Sql) => sql`deleted_at is null and (enabled or schedule !~* '^once' or anchor > now())`;

/** The jobs whose Schedule was last known to be paused and is not among these, or the other way round. One that awaits a sync is left to that. */
export async function jobsPausedOtherwise(sql: Sql, pausedIds: number[]): Promise<Job[]> {
  return sql<Job[]>`
    select * from jobs where ${isScheduled(sql)} and synced_revision = revision and schedule_paused <> (id = any(${pausedIds}::bigint[]))`;
}

/** Marks every job that should have a Schedule, but these, for another sync. Returns the ids of all that should have one. */
export async function unsyncExcept(sql: Sql, ids: number[]): Promise<number[]> {
  await sql`update jobs set synced_revision = 0 where ${isScheduled(sql)} and id <> all(${ids}::bigint[])`;
  return (await sql<{ id: number }[]>`select id from jobs where ${isScheduled(sql)}`).map(({ id }) => id);
}
