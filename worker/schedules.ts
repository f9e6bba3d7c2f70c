// Keeps Temporal's Schedules in step with the jobs table. Kira works out the times itself and hands them over as instants,
// because Temporal's own cron differs from the classic one on clock changes and on days.

import {
  type CalendarSpec,
  type Client,
  MONTHS,
  ScheduleAlreadyRunning,
  ScheduleNotFoundError,
  type ScheduleSpec,
} from '@temporalio/client';
import type { Config } from '../core/config.ts';
import { nextRuns, parseSchedule } from '../core/jobs/schedule.ts';
import { TASK_QUEUE, WORKFLOW_TASK_MS } from '../core/orchestration.ts';
import { withOwnSignal } from '../core/signals.ts';
import { MINUTE } from '../core/time.ts';
import type { Context } from '../store/context.ts';
import { syncDeclaredJobs } from '../store/jobs/declared.ts';
import { type Job, markSynced, timingOf, unsyncExcept, unsyncedJobs } from '../store/jobs/jobs.ts';
import { whenPrompted } from './prompted.ts';

const PREFIX = 'kira-job-';
const INSTANTS = 16;
const LOOK_EVERY_MS = 2000;
const AUDIT_EVERY_MS = MINUTE;
const RETRY_REFUSED_MS = 10 * MINUTE;
const IMMINENT_MS = 500;
const DEADLINE_MS = 10_000;

const calendarOf = (at: Date): CalendarSpec => ({
  year: at.getUTCFullYear(),
  month: MONTHS[at.getUTCMonth()],
  dayOfMonth: at.getUTCDate(),
  hour: at.getUTCHours(),
  minute: at.getUTCMinutes(),
  second: at.getUTCSeconds(),
});

/** `until` is when the list of instants should be topped up. Temporal takes no year past 2100. */
function specOf(job: Job, first: Date): { spec: ScheduleSpec; until: Date | null } {
  const schedule = parseSchedule(job.schedule);
  if (schedule.type === 'every')
    return { spec: { intervals: [{ every: schedule.ms, offset: job.anchor.getTime() % schedule.ms }] }, until: null };
  const instants = [first, ...nextRuns(timingOf(job), new Date(Math.max(first.getTime(), Date.now())), INSTANTS - 1)];
  return {
    spec: { calendars: instants.filter((at) => at.getUTCFullYear() <= 2100).map(calendarOf) },
    until: instants[INSTANTS / 2] ?? null,
  };
}

export async function removeSchedule(client: Client, jobId: number): Promise<void> {
  await client.schedule
    .getHandle(PREFIX + jobId)
    .delete()
    .catch((error) => {
      if (!(error instanceof ScheduleNotFoundError)) throw error;
    });
}

async function sync(client: Client, job: Job): Promise<Date | null> {
  const scheduleId = PREFIX + job.id;
  if (!job.nextRun) return removeSchedule(client, job.id).then(() => null);
  const { spec, until } = specOf(job, job.nextRun);
  const action = {
    type: 'startWorkflow' as const,
    workflowType: 'alarm',
    workflowId: `alarm:${job.id}`,
    taskQueue: TASK_QUEUE,
    args: [String(job.id)],
    workflowTaskTimeout: WORKFLOW_TASK_MS,
  };
  // What was missed is caught up from the row, so Temporal must not replay it.
  await client.schedule.create({ scheduleId, spec, action, policies: { catchupWindow: '10s', overlap: 'SKIP' } }).catch((error) => {
    if (!(error instanceof ScheduleAlreadyRunning)) throw error;
    return client.schedule.getHandle(scheduleId).update((previous) => ({ ...previous, spec }));
  });
  return until;
}

/** Finds the schedules that Temporal has lost, and removes those that no job accounts for. */
async function audit({ db }: Context, client: Client, isFirst: boolean): Promise<void> {
  const known: number[] = [];
  for await (const { scheduleId } of client.schedule.list())
    if (/^kira-job-\d+$/.test(scheduleId)) known.push(Number(scheduleId.slice(PREFIX.length)));
  const active = new Set(await unsyncExcept(db, isFirst ? [] : known));
  for (const id of known) if (!active.has(id)) await removeSchedule(client, id);
}

export function keepSchedules(context: Context, client: Client, signal: AbortSignal): Promise<void> {
  const { db, bus, settings, waker, log } = context;
  const inTime = <T>(call: () => Promise<T>): Promise<T> =>
    withOwnSignal(signal, (own) => client.withAbortSignal(own, () => client.withDeadline(Date.now() + DEADLINE_MS, call)));
  let applied: { config?: Config; at: number; problems: string[] } = { at: 0, problems: [] };
  let auditedAt = 0;

  async function applyConfig(): Promise<void> {
    const config = settings.config();
    if (config === applied.config && Date.now() - applied.at < AUDIT_EVERY_MS) return;
    const problems = await syncDeclaredJobs(context, config);
    for (const problem of problems) if (!applied.problems.includes(problem)) log.error({}, problem);
    applied = { config, at: Date.now(), problems };
  }

  /** A job whose schedule cannot be made holds up no other, and is left to the sweep for a while. */
  async function syncOne(job: Job): Promise<void> {
    const until = await inTime(() => sync(client, job)).catch(async (err) => {
      // Throws if the fault is Temporal's and not this job's.
      await inTime(() => client.workflowService.getSystemInfo({}));
      log.warn({ err, jobId: job.id }, `Could not make a Temporal Schedule for the job "${job.name}"; it may run a few seconds late`);
      return new Date(Date.now() + RETRY_REFUSED_MS);
    });
    await markSynced(db, job, until);
    // A schedule does not ring for a time that passed while it was being made.
    if (job.nextRun && job.nextRun.getTime() - Date.now() < IMMINENT_MS) await waker.wake({ type: 'alarm', id: String(job.id) });
  }

  async function syncAll(): Promise<void> {
    if (Date.now() - auditedAt > AUDIT_EVERY_MS) {
      await inTime(() => audit(context, client, auditedAt === 0));
      auditedAt = Date.now();
    }
    for (const job of await unsyncedJobs(db)) await syncOne(job);
  }

  async function look(): Promise<void> {
    await applyConfig().catch((err) => log.warn({ err }, 'Could not apply the jobs in config.yaml; trying again'));
    await syncAll().catch((err) => {
      // Temporal may come back as a new server. Meanwhile the sweep rings for any job that is overdue.
      auditedAt = Math.min(auditedAt, 1);
      if (!signal.aborted) log.warn({ err }, 'Could not bring the schedules up to date; trying again');
    });
  }
  return whenPrompted(context, { everyMs: () => LOOK_EVERY_MS, settleMs: 0 }, async (prompt) => bus.on('jobs', prompt), look, signal);
}
