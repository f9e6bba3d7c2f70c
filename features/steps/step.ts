// Runs a model call or a tool call so that finished work is never repeated.

import { randomUUID } from 'node:crypto';
import { Context as Activity, ApplicationFailure } from '@temporalio/activity';
import { msToNumber } from '@temporalio/common';
import { STEP_FAILED, STEP_GRACE_MS } from '../../core/orchestration.ts';
import { callDetails, type TaskStep } from '../../core/tasks.ts';
import { clip, maskSecrets } from '../../core/text.ts';
import { formatDuration, pause } from '../../core/time.ts';
import { isOutage, retryOnOutage, type Tx, transact } from '../../store/db.ts';
import type { Context } from '../context.ts';
import { cancelFromTemporal } from '../runs/cancel.ts';
import {
  expireLease,
  findStep,
  finishStep,
  LEASE_MS,
  type Leased,
  leaseStep,
  lockResult,
  type NewStep,
  renewLease,
  type StepEnd,
  type StepId,
  saveStepProgress,
} from '../runs/steps.ts';
import { addTaskEvent, mayBeTask } from '../tasks/tasks.ts';

export interface Attempt<Result> {
  /** Aborts when the run is stopped, the worker shuts down, or the step reaches its time limit. */
  signal: AbortSignal;
  /** Set once the step has reached its time limit, to words such as "did not finish within 10 minutes". */
  readonly timeout: string | undefined;
  /** Settles as `call` does, but rejects with a Hang if that has not ended soon after the signal aborted. So a call that hangs holds nothing up. */
  bounded<T>(call: Promise<T>): Promise<T>;
  /** An earlier attempt began and died, so its effects are unknown. */
  wasAbandoned: boolean;
  isFirstTry: boolean;
  /** When the first attempt began. */
  startedAt: Date;
  /** Failures of the call so far, and when the first was. */
  failures: number;
  failingSince: Date | null;
  /** Shows a fallback or a repair in the run. */
  note(error: string): Promise<void>;
  /** Stores the result, with whatever `also` then writes, unless another attempt stored one first. Returns the one that stands. */
  finish(
    end: StepEnd<Result> | ((tx: Tx) => Promise<StepEnd<Result>>),
    also?: (tx: Tx, result: Result) => Promise<unknown>,
  ): Promise<Result>;
  /** Counts a failure and gives the lease back. The step is to be tried again after `waitMs`. */
  countFailure(error: string, waitMs: number): Promise<void>;
  /** Counts a failure and has Temporal try again: as the activity's retry policy says, or else after `waitMs`. */
  retry(error: string, waitMs?: number): Promise<never>;
  /** Gives the lease back with no result, for the workflow to come back later. */
  release(): Promise<void>;
}

const RENEW_MS = LEASE_MS / 4;
const CONTENDED_POLL_MS = 200;
const WIND_DOWN_MS = STEP_GRACE_MS / 2;

/** The reason with which an attempt's signal aborts when the worker is shutting down. */
export const SHUTDOWN = 'shutdown';
const TIMED_OUT = 'timed out';

/**
 * Temporal also cancels an attempt that it has lost sight of, as after its workflow was terminated, and a local activity whose workflow
 * has left the worker's cache. Those carry on, since their lease keeps the next attempt waiting.
 */
function abortOnCancel(context: Context, runId: string, stop: AbortController): () => void {
  const activity = Activity.current();
  const { cancellationSignal, info } = activity;
  async function onCancel(): Promise<void> {
    if (cancellationSignal.reason?.message === 'WORKER_SHUTDOWN') stop.abort(SHUTDOWN);
    if (!activity.cancellationDetails?.cancelRequested || info.isLocal) return;
    // First, so that the step stores what it does when its run is stopped in any other way.
    await cancelFromTemporal(context, runId).catch((err) => context.log.debug({ err, runId }, 'Could not record a cancellation yet'));
    stop.abort('stopped');
  }
  if (cancellationSignal.aborted) void onCancel();
  cancellationSignal.addEventListener('abort', onCancel);
  return () => cancellationSignal.removeEventListener('abort', onCancel);
}

/** A call went on after its signal aborted, and is no longer waited for. */
export class Hang extends Error {
  override name = 'Hang';
}

async function bounded<T>(call: Promise<T>, signal: AbortSignal): Promise<T> {
  const settled = new AbortController();
  const givenUp = new Promise<never>((_, reject) => {
    const windDown = (): Promise<void> => pause(WIND_DOWN_MS, settled.signal).then(() => reject(new Hang('It does not respond.')));
    if (signal.aborted) void windDown();
    else signal.addEventListener('abort', windDown, { signal: settled.signal });
  });
  return Promise.race([call, givenUp]).finally(() => settled.abort());
}

/** How long Temporal will wait after this attempt, by the policy that the workflow declared. */
function policyWaitMs(): number {
  const { retryPolicy: { initialInterval = 1000, backoffCoefficient = 2, maximumInterval } = {}, attempt } = Activity.current().info;
  const waitMs = msToNumber(initialInterval) * backoffCoefficient ** (attempt - 1);
  return maximumInterval ? Math.min(waitMs, msToNumber(maximumInterval)) : waitMs;
}

/** Where the run is a task's, its steps are also that task's events. */
async function traceStep(
  { secrets }: Context,
  tx: Tx,
  { runId, sessionId, key, kind, name, input }: NewStep,
  { status, output, isStopped }: Pick<TaskStep, 'status' | 'output' | 'isStopped'>,
): Promise<void> {
  if (!mayBeTask(sessionId)) return;
  const details = kind === 'model' ? ({ kind, summary: '' } as const) : callDetails(input, secrets());
  await addTaskEvent(tx, sessionId, {
    type: 'step',
    key: `${runId} ${key}`,
    name,
    status,
    ...(isStopped && { isStopped }),
    ...details,
    ...(kind !== 'model' && { output }),
  });
}

function attemptOf<Result>(context: Context, step: NewStep & { limitMs: number }, row: Leased, signal: AbortSignal): Attempt<Result> {
  const write = <T>(work: (tx: Tx) => Promise<T>): Promise<T> => retryOnOutage(() => transact(context.db, work));
  const { leaseId, failures, failingSince, wasAbandoned } = row;
  const retries = [...row.retries];
  const record = (error: string, waitMs: number): number =>
    retries.push({ at: Date.now(), error: clip(maskSecrets(error, context.secrets()), 300), waitMs });
  async function countFailure(error: string, waitMs: number): Promise<void> {
    record(error, waitMs);
    const progress = { status: 'retrying', retries, failures: failures + 1, failingSince: failingSince ?? new Date() } as const;
    await write((tx) => saveStepProgress(tx, step, leaseId, progress));
  }
  return {
    signal,
    get timeout() {
      return signal.reason === TIMED_OUT ? `did not finish within ${formatDuration(step.limitMs)}` : undefined;
    },
    bounded: (call) => bounded(call, signal),
    countFailure,
    wasAbandoned,
    startedAt: row.startedAt,
    isFirstTry: row.isFirstTry,
    failures,
    failingSince,
    async note(error) {
      record(error, 0);
      await write((tx) => saveStepProgress(tx, step, leaseId, { status: 'running', retries, failures, failingSince }));
    },
    finish: (end, also) =>
      write(async (tx) => {
        const stored = await lockResult<Result>(tx.sql, step);
        if (stored !== undefined) return stored;
        const given = typeof end === 'function' ? await end(tx) : end;
        const ending = { ...given, isStopped: given.status === 'failed' && signal.reason === 'stopped' };
        await finishStep(tx, step, ending);
        await traceStep(context, tx, step, ending);
        await also?.(tx, ending.result);
        return ending.result;
      }),
    async retry(error, waitMs) {
      await countFailure(error, waitMs ?? policyWaitMs());
      throw ApplicationFailure.create({
        type: 'TransientError',
        message: `Failure ${failures + 1}, for a reason that may pass. The run's page in Kira has the details`,
        nextRetryDelay: waitMs === undefined ? undefined : Math.max(waitMs, 1),
      });
    },
    async release() {
      await write((tx) => saveStepProgress(tx, step, leaseId, { status: 'waiting', retries, failures, failingSince }));
    },
  };
}

export interface StepToRun extends NewStep {
  /** What the chat shows while it runs. */
  status?: string;
  /** Its time limit, if not the one that the workflow gave the activity. */
  limitMs?: number;
  /** Its lease, if an earlier transaction has taken that with `beginStep`. */
  lease?: Leased;
}

/** Takes the step's lease and shows that it runs, unless it has a result or another attempt holds it. */
export async function beginStep(context: Context, tx: Tx, step: StepToRun, leaseId: string = randomUUID()): Promise<Leased | undefined> {
  const leased = await leaseStep(tx, step, leaseId);
  if (leased && step.status) tx.emit('status', { sessionId: step.sessionId, text: step.status });
  if (leased?.isFirstTry) await traceStep(context, tx, step, { status: 'running' });
  return leased;
}

export const giveUpLease = ({ db, log }: Context, step: StepId, leaseId: string): Promise<void> =>
  expireLease(db, step, leaseId).catch((err) => log.debug({ err }, 'Could not give up a lease; it will run out'));

/** Returns the step's stored result if it has one. Otherwise waits for its lease, and calls `work` while holding it. */
export async function runStep<Result>(
  context: Context,
  step: StepToRun,
  work: (attempt: Attempt<Result>) => Promise<Result>,
): Promise<Result> {
  const { db, bus, log } = context;
  const leaseId = step.lease?.leaseId ?? randomUUID();
  const stop = new AbortController();
  const limitMs = step.limitMs ?? Activity.current().info.startToCloseTimeoutMs - STEP_GRACE_MS;
  const ignoreCancel = abortOnCancel(context, step.runId, stop);
  const unsubscribe = bus.on('stop', (runId) => runId === step.runId && stop.abort('stopped'));
  let renewing: NodeJS.Timeout | undefined;
  let deadline: NodeJS.Timeout | undefined;
  try {
    for (;;) {
      const row = step.lease ?? (await retryOnOutage(() => transact(db, (tx) => beginStep(context, tx, step, leaseId)), stop.signal));
      if (row) {
        if (row.isEnding) stop.abort('stopped');
        deadline = setTimeout(() => stop.abort(TIMED_OUT), limitMs);
        const renew = (): Promise<unknown> =>
          renewLease(db, step, leaseId).then(
            (mayGoOn) => mayGoOn || stop.abort('stopped'),
            (err) => log[isOutage(err) ? 'debug' : 'error']({ err, runId: step.runId }, 'Could not renew a lease'),
          );
        // An attempt that is still going long after it was told to stop is hung, and must not keep the next one out.
        let overstayedMs = 0;
        renewing = setInterval(() => {
          if (stop.signal.aborted) overstayedMs += RENEW_MS;
          if (overstayedMs <= STEP_GRACE_MS) void renew();
        }, RENEW_MS);
        return await work(attemptOf<Result>(context, { ...step, limitMs }, row, stop.signal));
      }
      const stored = (await findStep<Result>(db, step.runId, step.key))?.result;
      if (stored !== undefined && stored !== null) return stored;
      if (stop.signal.reason === SHUTDOWN) throw handOver();
      await pause(CONTENDED_POLL_MS);
    }
  } catch (error) {
    clearInterval(renewing);
    await giveUpLease(context, step, leaseId);
    throw error;
  } finally {
    clearInterval(renewing);
    clearTimeout(deadline);
    unsubscribe();
    ignoreCancel();
  }
}

/** Passes the step to the next worker, without counting a failure. */
export const handOver = (): Error =>
  ApplicationFailure.create({ type: 'WorkerShutdown', message: 'The worker shut down', nextRetryDelay: 1 });

/**
 * Shows in Temporal that a step has stored an error. `message` is fixed text, since the error itself may quote someone.
 * A workflow of format 1 retries this, and then gets the stored result.
 */
export const stepFailed = (message: string): Error => ApplicationFailure.create({ type: STEP_FAILED, message, category: 'BENIGN' });
