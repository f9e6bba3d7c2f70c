// What a job's alarm workflow does. The job's row decides whether anything is due, so an alarm too many does nothing.

import { randomUUID } from 'node:crypto';
import { countDue, nextRun } from '../../core/jobs/schedule.ts';
import { MAIN_SESSION } from '../../core/message.ts';
import type { AlarmOutcome, Fired } from '../../core/orchestration.ts';
import { runtimeFor } from '../../core/scope.ts';
import { type Tx, transact } from '../../store/db.ts';
import type { Context } from '../context.ts';
import { createBackgroundRun } from '../runs/background.ts';
import { labelAt } from '../runs/describe.ts';
import { missingAgent } from '../settings/settings.ts';
import { briefOf } from './brief.ts';
import { finishJob } from './finish.ts';
import { addJobRun, type JobRun, lastFailure, openJobRuns, recordUnrun, saveJobRun } from './history.ts';
import { isOutsideWindow } from './hours.ts';
import { isOneOff, type Job, jobWithId, loadJob, lockJob, saveJob, timingOf } from './jobs.ts';
import { kindOfJob } from './kinds.ts';
import { addressOfOutput, hasUnsentOutput, isShutOut } from './output.ts';
import { awaitsRetry, queueRunByHand } from './requests.ts';
import { followSchedule, readControls } from './schedules/controls.ts';

const LATE_MS = 5000;
// Temporal's clock may be a little ahead of this one.
const EARLY_MS = 900;
const OUTSIDE_WINDOW = 'Outside the active window';
const UNFINISHED = 'The last run had not finished';
const SHUT_OUT = 'The chat that made it is no longer allowed';

/** A one-off has no next time to make up for this one, so it is not skipped for being inconvenient. */
async function reasonToSkip(context: Context, { sql }: Tx, job: Job, now: Date): Promise<string | undefined> {
  if (isOutsideWindow(context.settings.config(), job, now)) return OUTSIDE_WINDOW;
  if (await isShutOut(context, sql, job.scope.shared)) return SHUT_OUT;
  if (isOneOff(job)) return undefined;
  if (job.notBefore && job.notBefore > now) return 'Backing off after a failure';
  if ((await openJobRuns(sql, job.id)).some((run) => !awaitsRetry(job, run))) return UNFINISHED;
  return (await hasUnsentOutput(sql, job)) ? 'The last output had not been delivered' : undefined;
}

async function startSystemJob(context: Context, tx: Tx, job: Job, isByHand: boolean): Promise<AlarmOutcome> {
  return (await kindOfJob(job).startDirectly?.(context, tx, job, isByHand)) ? 'started' : 'skipped';
}

/**
 * Moves the job on to its next time. Of the times that have passed, at most one runs and the rest are recorded as missed.
 * A run that it queues has no outcome yet.
 */
async function takeDueTime(context: Context, tx: Tx, job: Job, dueAt: Date, now: Date): Promise<AlarmOutcome | undefined> {
  const timing = timingOf(job);
  const next = nextRun(timing, now);
  await saveJob(tx, job.id, { nextRun: next, ...(isOneOff(job) && { enabled: false, revision: job.revision + 1 }) });
  if (job.source === 'system') return startSystemJob(context, tx, job, false);

  const recent = nextRun(timing, new Date(Math.max(now.getTime() - LATE_MS, dueAt.getTime() - 1)));
  const onTime = recent && recent <= now ? recent : undefined;
  const runs = onTime || job.catchUp ? 1 : 0;
  const missed = countDue(timing, dueAt, now) - runs;
  if (missed > 0) await recordUnrun(tx, { jobId: job.id, status: 'missed', dueAt, count: missed, detail: 'Kira was not running' });
  if (runs === 0) return 'missed';

  const detail = await reasonToSkip(context, tx, job, now);
  if (detail) await recordUnrun(tx, { jobId: job.id, status: 'skipped', dueAt: onTime ?? dueAt, count: 1, detail });
  else await addJobRun(tx, { jobId: job.id, trigger: 'schedule', status: 'queued', dueAt: onTime ?? dueAt, isLate: !onTime });
  return detail ? 'skipped' : undefined;
}

/** A trigger in Temporal is a run by hand. Its time is kept, because the same alarm may look more than once. */
async function takeTrigger(context: Context, tx: Tx, job: Job, triggeredAt: Date): Promise<AlarmOutcome | undefined> {
  if (job.deletedAt || (job.triggeredAt && job.triggeredAt >= triggeredAt)) return undefined;
  await saveJob(tx, job.id, { triggeredAt });
  if (job.source === 'system') return startSystemJob(context, tx, job, true);
  if (await queueRunByHand(tx, job)) return undefined;
  await addJobRun(tx, { jobId: job.id, trigger: 'manual', status: 'skipped', detail: UNFINISHED, dueAt: triggeredAt, endedAt: new Date() });
  return 'skipped';
}

async function takeRetry(tx: Tx, job: Job): Promise<void> {
  await saveJob(tx, job.id, { retryAt: null });
  const [failed, open] = [await lastFailure(tx.sql, job.id), await openJobRuns(tx.sql, job.id)];
  // A run that is under way stands in for the retry, unless the failed one had a webhook's body of its own.
  if (failed && (open.length === 0 || failed.payload !== null))
    await addJobRun(tx, { jobId: job.id, trigger: 'retry', status: 'queued', dueAt: failed.dueAt, payload: failed.payload });
}

async function reasonNotToStart(context: Context, { sql }: Tx, job: Job, { trigger }: JobRun): Promise<string | undefined> {
  if (job.deletedAt) return 'The job was deleted';
  if (await isShutOut(context, sql, job.scope.shared)) return SHUT_OUT;
  return trigger !== 'manual' && isOutsideWindow(context.settings.config(), job, new Date()) ? OUTSIDE_WINDOW : undefined;
}

async function start(context: Context, tx: Tx, job: Job, jobRun: JobRun): Promise<Fired> {
  const detail = await reasonNotToStart(context, tx, job, jobRun);
  if (detail) return saveJobRun(tx, jobRun.id, { status: 'skipped', detail, endedAt: new Date() }).then(() => ({ outcome: 'skipped' }));
  await saveJob(tx, job.id, { lastRun: new Date() });
  if (kindOfJob(job).isFixedText)
    return finishJob(context, tx, jobRun, { status: 'completed', text: job.task }).then(() => ({ outcome: 'sent' }));
  const missing = missingAgent(context.settings, job.scope.agent);
  if (missing)
    return finishJob(context, tx, jobRun, { status: 'failed', text: missing, isFinal: true, isRefused: true }).then(() => ({
      outcome: 'refused',
    }));

  const id = randomUUID();
  const runtime = runtimeFor(job.scope, context.settings.agent(job.scope.agent));
  // A script or a provider runs first, and the brief is written from what it returns.
  const brief = kindOfJob(job).firstStep ? null : await briefOf(context, tx.sql, job, jobRun);
  const origin = {
    originSessionId: job.scope.shared ?? MAIN_SESSION,
    originAddress: addressOfOutput(job.outputChannel) ?? null,
    jobId: job.id,
  };
  await createBackgroundRun(tx, {
    id,
    kind: 'job',
    label: job.name,
    title: job.name,
    runtime: runtime === 'kira' ? null : runtime,
    brief,
    limitMs: context.settings.config().cron.max_duration,
    scope: { ...job.scope, job: true },
    ...origin,
  });
  await saveJobRun(tx, jobRun.id, { status: 'running', runId: id });
  return { start: { type: 'job', id }, outcome: 'started' };
}

/** Goes through the queue until a run has started, or the next one has to wait. */
async function startQueued(context: Context, tx: Tx, id: number): Promise<Fired> {
  let fired: Fired = {};
  while (!fired.start) {
    // Read afresh, since what came before in this transaction may have set or cleared its retry.
    const [job, [next]] = await Promise.all([loadJob(tx.sql, id), openJobRuns(tx.sql, id)]);
    if (next?.status !== 'queued' || awaitsRetry(job, next)) break;
    fired = await start(context, tx, job, next);
  }
  return fired;
}

const hasPassed = (time: Date | null, now: Date): time is Date => time !== null && time <= now;

/**
 * Asks Temporal about the job's Schedule, unless that started this alarm at the job's own time. An alarm at any other time may be
 * a trigger, and one that the sweep started must not run a job that has just been paused there. Returns the time of a trigger.
 */
async function readSchedule(context: Context, job: Job, now: Date, scheduledAt: number | undefined): Promise<Date | undefined> {
  const isFromSchedule = scheduledAt !== undefined;
  if (isFromSchedule ? scheduledAt === job.nextRun?.getTime() : !hasPassed(job.nextRun, now) && !hasPassed(job.retryAt, now))
    return undefined;
  const { state, triggeredAt } = await readControls(context, job.id, isFromSchedule);
  // A Schedule that was unpaused a moment ago may fire before the job has followed, and that time counts.
  if (state) await followSchedule(context, job, state, isFromSchedule && !triggeredAt ? new Date(scheduledAt - 1) : undefined);
  return triggeredAt;
}

/** `scheduledAt` is given if the job's Schedule started the alarm, and is in whole seconds even for a trigger. */
export async function fireJob(context: Context, jobId: string, scheduledAt?: number): Promise<Fired> {
  const before = /^\d{1,15}$/.test(jobId) ? await jobWithId(context.db, Number(jobId)) : undefined;
  if (!before) return {};
  // Taken first, so that nothing falls due between deciding not to ask Temporal and acting.
  const now = new Date();
  const triggeredAt = await readSchedule(context, before, now, scheduledAt ?? undefined);
  return transact(context.db, async (tx) => {
    const job = await lockJob(tx.sql, before.id);
    if (!job) return {};
    let outcome: AlarmOutcome | undefined = before.enabled && !job.enabled && job.schedulePaused ? 'paused' : undefined;
    if (hasPassed(job.nextRun, now)) outcome = await takeDueTime(context, tx, job, job.nextRun, now);
    if (hasPassed(job.retryAt, now)) await takeRetry(tx, job);
    if (triggeredAt) outcome = (await takeTrigger(context, tx, job, triggeredAt)) ?? outcome;
    const label = labelAt(context, job.source === 'system' ? '/jobs' : `/jobs/${job.id}`, 'alarm', job.scope.agent);
    const fired = { outcome, label, ...(await startQueued(context, tx, job.id)) };
    const waitMs = (job.nextRun?.getTime() ?? 0) - now.getTime();
    return !fired.start && waitMs > 0 && waitMs < EARLY_MS ? { ...fired, waitMs } : fired;
  });
}
