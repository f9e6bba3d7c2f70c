// Work whose workflow keeps ending without progress. The sweep restarts it ever more slowly, and in the end gives it up.

import { cutShort } from '../activities/turn/cut-short.ts';
import { WORKFLOW_FAILING } from '../core/incidents.ts';
import { targetOf } from '../core/orchestration.ts';
import { clip, oneLine } from '../core/text.ts';
import { MINUTE, SECOND } from '../core/time.ts';
import { closeRows, closeRowsOfRun, waitingRows } from '../features/chat/inbox.ts';
import { announce } from '../features/chat/messages.ts';
import { ownersReplyTarget } from '../features/chat/owner.ts';
import { lockSession } from '../features/chat/sessions.ts';
import { withholdRun } from '../features/chat/transcript.ts';
import type { Context } from '../features/context.ts';
import { recordFault, saveIncident } from '../features/incidents/incidents.ts';
import { jobRunOf, saveJobRun } from '../features/jobs/history.ts';
import { loadJob, saveJob } from '../features/jobs/jobs.ts';
import { isReminder, unworded } from '../features/jobs/kinds.ts';
import { alertTargetOf } from '../features/jobs/output.ts';
import { reportToParent, stopSubagentsOf } from '../features/runs/background.ts';
import { endRunEarly, openWork } from '../features/runs/control.ts';
import { kindOfRun } from '../features/runs/kinds.ts';
import { closeRun, type Ending, openRunIn, type Run } from '../features/runs/runs.ts';
import { addTaskEvent } from '../features/tasks/tasks.ts';
import { type Tx, transact } from '../store/db.ts';

const FIRST_WAIT_MS = 4 * SECOND;
const LONGEST_WAIT_MS = 10 * MINUTE;

/** A workflow that has work to do. `mark` changes whenever that work moves on. */
export interface Due {
  workflowId: string;
  mark: string;
}

export interface Restarts {
  /** Forgets the work that has moved on or is done. */
  keepOnly(due: Due[]): void;
  isBackingOff(due: Due, now: number): boolean;
  /** Notes a start, and returns how many there have been for this work. */
  count(due: Due, now: number): number;
}

export function createRestarts(): Restarts {
  const known = new Map<string, { starts: number; notBefore: number }>();
  const keyOf = ({ workflowId, mark }: Due): string => `${workflowId} ${mark}`;
  return {
    keepOnly(due) {
      const keys = new Set(due.map(keyOf));
      for (const key of known.keys()) if (!keys.has(key)) known.delete(key);
    },
    isBackingOff: (due, now) => now < (known.get(keyOf(due))?.notBefore ?? 0),
    count(due, now) {
      const before = known.get(keyOf(due))?.starts ?? 0;
      known.set(keyOf(due), { starts: before + 1, notBefore: now + Math.min(FIRST_WAIT_MS * 2 ** before, LONGEST_WAIT_MS) });
      return before + 1;
    },
  };
}

const WHY = 'because something keeps going wrong inside Kira';
const apologyFor = (what: string): string => `I had to give up on "${clip(oneLine(what), 80)}", ${WHY}. Please try again later.`;

async function abandonRun(context: Context, tx: Tx, run: Run): Promise<void> {
  const { sql } = tx;
  const text = apologyFor(run.label ?? run.title);
  const ending: Ending = { status: 'failed', cause: 'bug', text };
  await endRunEarly(sql, run.id, ending);
  await cutShort(tx, run, text);
  await Promise.all([withholdRun(sql, run.id), closeRowsOfRun(sql, run.sessionId, run.id), closeRun(tx, run.id, 'failed')]);
  await addTaskEvent(tx, run.sessionId, { type: 'ended', status: 'failed', text });
  const { stopsSubagents, isChild, explainsItsEnd } = kindOfRun(run);
  if (stopsSubagents) await stopSubagentsOf(tx, run);
  if (isChild) await reportToParent(tx, { ...run, ending }, '');
  else if (run.jobId !== null) await abandonJobRun(context, tx, run, text);
  else if (explainsItsEnd) await announce(tx, run, text);
}

async function abandonJobRun(context: Context, tx: Tx, run: Run, text: string): Promise<void> {
  const { id, jobId } = await jobRunOf(tx.sql, run.id);
  const job = await loadJob(tx.sql, jobId);
  await saveJobRun(tx, id, { status: 'failed', detail: text, endedAt: new Date() });
  await saveJob(tx, jobId, { failures: job.failures + 1 });
  if (job.failures > 0) return;
  await announce(tx, await alertTargetOf(context, tx, job), isReminder(job) ? unworded(job) : text);
}

async function abandonFirstRow(tx: Tx, sessionId: string): Promise<void> {
  const [row] = await waitingRows(tx.sql, sessionId, 1);
  if (!row) return;
  await closeRows(tx.sql, [row.id]);
  if (row.kind === 'note' || row.kind === 'heartbeat') return;
  const text = apologyFor(row.text || 'what you sent');
  await addTaskEvent(tx, sessionId, { type: 'ended', status: 'failed', text });
  await announce(tx, row, text);
}

/** The owner is told once for each incident. It has a commit of its own, since the closing of the work may fail too. */
async function openIncident(context: Context, workflowId: string, starts: number): Promise<void> {
  await transact(context.db, async (tx) => {
    const evidence = { at: Date.now(), text: `${workflowId} was started ${starts} times, and made no progress.` };
    const { id, reportedBy, title, diagnosis, remedy } = await recordFault(tx, WORKFLOW_FAILING, evidence);
    if (reportedBy) return;
    await saveIncident(tx, id, { reportedBy: 'another' });
    await announce(tx, await ownersReplyTarget(context, tx.sql), `${title}. ${diagnosis} ${remedy}`);
  });
}

/** Closes what the workflow is stuck on, so that whatever waits behind it can go on. An alarm or a reminder has nothing to close. */
export async function abandonWork(context: Context, { workflowId, mark }: Due, starts: number): Promise<void> {
  context.log.error({ workflowId }, `A workflow was started ${starts} times without progress, so its work is given up`);
  await openIncident(context, workflowId, starts);
  const { type, id } = targetOf(workflowId);
  const sessionId = type === 'session' ? id : workflowId;
  await transact(context.db, async (tx) => {
    await lockSession(tx.sql, sessionId);
    // The workflow that has just been started may have got further after all.
    if (!(await openWork(tx.sql)).some((work) => work.workflowId === workflowId && work.mark === mark)) return;
    const run = await openRunIn(tx.sql, workflowId);
    await (run ? abandonRun(context, tx, run) : abandonFirstRow(tx, sessionId));
  });
}
