// Carries out each request to wake a workflow. It also wakes whatever Postgres says is open, so a lost request only delays the work.

import { workflowIdOf } from '../core/orchestration.ts';
import type { Loop } from '../core/wakeup.ts';
import type { Context } from '../features/context.ts';
import { overdueAlarms } from '../features/jobs/jobs.ts';
import { overdueReminders } from '../features/jobs/reminders.ts';
import { type OpenWork, openWork, overdueRuns, stopRun } from '../features/runs/control.ts';
import { expireChoices } from '../features/tasks/routing.ts';
import type { Rest } from '../store/rest.ts';
import { abandonWork, createRestarts, type Due, type Restarts } from './abandon.ts';
import type { Waker } from './waker.ts';

const EVERY_MS = 5000;
// A time limit is a timer of the run's workflow, which gets this long to fire first.
const TIMER_SLACK_MS = 5000;
const MAX_STARTS = 3;

type Work = Due & Partial<Pick<OpenWork, 'stop' | 'needsWake' | 'isBusy'>>;

async function sweep(context: Context, waker: Waker, restarts: Restarts, rest: Rest, signal: AbortSignal): Promise<void> {
  const { db, log } = context;
  for (const run of await overdueRuns(db, TIMER_SLACK_MS)) await stopRun(db, run, run.onTimeout);
  await expireChoices(db);
  const alarms = (await overdueAlarms(db)).map(({ id, mark }) => ({ workflowId: workflowIdOf({ type: 'alarm', id }), mark }));
  const reminders = (await overdueReminders(db)).map(({ id, mark }) => ({
    workflowId: workflowIdOf({ type: 'reminder', id }),
    mark,
    needsWake: true,
  }));
  const due: Work[] = [...alarms, ...reminders, ...(await openWork(db))];
  restarts.keepOnly(due);
  if (due.length > 0) rest.disturb();
  for (const work of due) {
    const { workflowId, stop, needsWake, isBusy } = work;
    const needsSignal = Boolean(stop || needsWake);
    if (signal.aborted || (isBusy && !needsSignal) || restarts.isBackingOff(work, Date.now())) continue;
    if (await waker.ensure(workflowId)) {
      const starts = restarts.count(work, Date.now());
      if (starts >= MAX_STARTS) await abandonWork(context, work, starts).catch((err) => log.error({ err }, 'Could not give work up'));
    } else if (needsSignal) await waker.wake({ workflowId, stop: stop ?? undefined });
  }
}

export function sweepLoop(context: Context, waker: Waker, rest: Rest, signal: AbortSignal): Loop {
  const restarts = createRestarts();
  return {
    purpose: 'sweep for open work',
    logLevel: 'debug',
    everyMs: () => EVERY_MS,
    listen: () => [context.bus.on('wake', waker.wake)],
    work: () => sweep(context, waker, restarts, rest, signal),
  };
}
