// The end of a job's run. Its output, its record and its cursor commit together, so a crash can neither lose nor repeat one.

import { messageOf } from '../../core/errors.ts';
import { isSilence } from '../../core/jobs/silence.ts';
import { notePath } from '../../core/scope.ts';
import { clip, listInWords, oneLine } from '../../core/text.ts';
import { inLocalTime, localTime, MINUTE } from '../../core/time.ts';
import { isOutage, type Tx } from '../../store/db.ts';
import { noteResult } from '../chat/conversations.ts';
import { say } from '../chat/messages.ts';
import type { Context } from '../context.ts';
import type { Recipient } from '../guard/actions.ts';
import { logDepartures } from '../guard/departures.ts';
import { appendEntryOnce } from '../memory/files.ts';
import type { Run } from '../runs/runs.ts';
import { backOff, endStreak, type JobFailure } from './failures.ts';
import { hasRunToday, type JobRun, jobRunOf, lastCollected, openJobRuns, saveJobRun } from './history.ts';
import { isOneOff, type Job, lockJob, saveJob } from './jobs.ts';
import { isReminder, kindOfJob, unworded } from './kinds.ts';
import { isStillSending, latestRowFor, recipientOf, replyTargetOf } from './output.ts';
import { carriedOver } from './providers/cursors.ts';
import { sendReminder } from './reminders.ts';
import { wakeAlarm } from './requests.ts';

/** The daily note holds this much of a job's answer. A longer one is whole only in its run. */
export const NOTED_CHARACTERS = 2000;

export interface Outcome extends JobFailure {
  status: 'completed' | 'skipped' | 'failed' | 'cancelled';
  /** The output, or the reason. */
  text: string;
  /** The run was not allowed to start. */
  isRefused?: boolean;
}

// Enough for a job that runs every five minutes. The note is read into prompts, and rewritten in the index at each change.
const NOTED_A_DAY = 300;
const REMINDER_LATE_MS = 5 * MINUTE;

async function logInDailyNote(context: Context, tx: Tx, job: Job, { id, dueAt }: JobRun, text: string): Promise<void> {
  const { timezone } = context.settings.config();
  // Stamped with the time that it was due, which a retry of this commit would stamp alike.
  const [{ date }, { time }] = [localTime(new Date(), timezone), localTime(dueAt, timezone)];
  const entry = (await hasRunToday(tx.sql, job.id, NOTED_A_DAY + 1, timezone))
    ? `- Job "${job.name}" ran more than ${NOTED_A_DAY} times today. The rest is in its history.`
    : `- ${time} Job "${job.name}" (run ${id}): ${clip(oneLine(text), NOTED_CHARACTERS)}`;
  await appendEntryOnce(context, tx, notePath(job.scope, date), `job:${job.id}`, entry).catch((error) => {
    if (isOutage(error)) throw error;
    context.log.warn({ jobId: job.id }, `Could not log a job's run in the daily note: ${messageOf(error)}`);
  });
}

/** What a job sends to someone else gets no buttons, unless it repeats until they press. */
const hasButtons = (job: Job, recipient: Recipient | undefined): boolean =>
  Boolean(job.repeatUntilDone) || (!recipient && (isReminder(job) || Boolean(kindOfJob(job).isFixedText)));

async function send(context: Context, tx: Tx, job: Job, jobRun: JobRun, output: string, files: string[] = []): Promise<void> {
  const { id, runId, isLate, dueAt } = jobRun;
  if (job.outputChannel === 'silent' || (!output && files.length === 0)) return;
  const replyTarget = { ...(await replyTargetOf(context, tx, job)), runId, jobRunId: id };
  const recipient = await recipientOf(context, tx.sql, job);
  // A reminder can start on time, and then be held up by a crash or a laptop's sleep.
  const isMarked = isLate || (isReminder(job) && Date.now() - dueAt.getTime() > REMINDER_LATE_MS);
  const late = isMarked ? `(Late: this was due on ${inLocalTime(dueAt, job.zoneUsed)}.)\n` : '';
  const text = late + output;
  if (output)
    await (!jobRun.isSilent && hasButtons(job, recipient)
      ? sendReminder(context, tx, job, replyTarget, output, late)
      : say(tx, replyTarget, { text }));
  for (const file of files) await say(tx, replyTarget, { text: '', file });
  if (runId && recipient)
    await logDepartures(tx.sql, context, { runId, stepKey: 'output' }, [
      { action: { kind: 'message', recipient, text, files }, basis: 'job' },
    ]);
  if (replyTarget.address) await saveJob(tx, job.id, { lastMailId: await latestRowFor(tx.sql, replyTarget.address) });
  const sent = [text, ...files.map((file) => `(attached: ${file})`)].join('\n');
  const repeats = job.repeatUntilDone ? ', and repeats it until Done is pressed or you call schedule_update with done: true' : '';
  // The owner may send a job's output to a shared chat on purpose, so only the agent has to match.
  await noteResult(
    tx.sql,
    replyTarget,
    { agent: job.scope.agent },
    `Your scheduled job "${job.name}" sent this to the chat${repeats}:\n${sent}`,
  );
}

/** Names the providers that failed. A run with nothing else to say does so only once, but must, or its silence would pass for no news. */
async function gapsOf({ sql }: Tx, { jobId, collected }: JobRun, isSilent: boolean): Promise<string> {
  const failed = [...new Set(collected?.failed)];
  const known = isSilent && failed.length > 0 ? (await lastCollected(sql, jobId))?.failed : [];
  return failed.some((name) => !known?.includes(name)) ? `(I could not read ${listInWords(failed)}.)` : '';
}

const isOutOfReach = ({ status, cause, isRefused }: Outcome): boolean =>
  status === 'failed' && (cause === 'model' || cause === 'budget' || Boolean(isRefused));

export async function finishJob(context: Context, tx: Tx, jobRun: JobRun, given: Outcome): Promise<void> {
  const job = await lockJob(tx.sql, jobRun.jobId);
  if (!job) return;
  // A reminder must arrive even when the model cannot word it. One that was refused still counts as failed, so that the reason is told.
  const isUnworded = isReminder(job) && isOutOfReach(given);
  const output = isUnworded ? unworded(job) : given.text;
  const outcome: Outcome = isUnworded && !given.isRefused ? { status: 'completed', text: output } : given;
  const { status, text } = outcome;
  const files = jobRun.collected?.attachments ?? [];
  // A provider's files may be the whole report, and need no words.
  const isSilent = status === 'completed' && !kindOfJob(job).isFixedText && isSilence(text) && Boolean(text.trim() || files.length === 0);
  const gaps = await gapsOf(tx, jobRun, isSilent);
  await saveJobRun(tx, jobRun.id, { status, isSilent, detail: clip(text, 2000), endedAt: new Date() });
  // A watch would fill the note, and with it every prompt, with runs that had nothing to say.
  if (status !== 'skipped' && (!isSilent || isOneOff(job)))
    await logInDailyNote(
      context,
      tx,
      job,
      jobRun,
      isSilent ? 'It had nothing to say.' : status === 'completed' ? text || '(no output)' : `${status}: ${text}`,
    );
  if (isSilent) await send(context, tx, job, { ...jobRun, isSilent }, gaps);
  else if (status === 'completed' || isUnworded) await send(context, tx, job, jobRun, [output, gaps].filter(Boolean).join('\n\n'), files);
  if (status === 'failed') await backOff(context, tx, job, jobRun, outcome);
  else if (status !== 'cancelled') {
    const cursor = carriedOver(job, { provider: job.provider, ...jobRun.collected }, job);
    await saveJob(tx, job.id, { notBefore: null, retryAt: null, cursor });
  }
  // Output for a chat platform may yet be refused, so there the streak ends when it has arrived.
  if (status === 'completed' && job.failures > 0 && !(await isStillSending(tx.sql, jobRun.id))) await endStreak(context, tx, job);
  if (jobRun.runId && (await openJobRuns(tx.sql, job.id)).length > 0) await wakeAlarm(tx.sql, job.id);
}

/** Ends the job's run with what its turn came to. */
export async function finishJobTurn(context: Context, tx: Tx, { id, ending }: Run, result: string): Promise<void> {
  await finishJob(
    context,
    tx,
    await jobRunOf(tx.sql, id),
    ending ? { ...ending, isFinal: ending.isInterrupted } : { status: 'completed', text: result },
  );
}
