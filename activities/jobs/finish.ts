// The end of a job's run. Its output, its record and its cursor commit together, so a crash can neither lose nor repeat one.

import { messageOf } from '../../core/errors.ts';
import type { Failure } from '../../core/incidents.ts';
import { notePath } from '../../core/scope.ts';
import { clip, oneLine } from '../../core/text.ts';
import { formatDuration, inLocalTime, localTime, MINUTE } from '../../core/time.ts';
import type { Context } from '../../store/context.ts';
import { isOutage, type Tx } from '../../store/db.ts';
import { addNote } from '../../store/inbox.ts';
import { openIncidents, recordFailure, resolveRecovered, saveIncident } from '../../store/incidents.ts';

import { hasRunToday, type JobRun, jobRunOf, openJobRuns, saveJobRun } from '../../store/jobs/history.ts';
import { isOneOff, isReminder, type Job, lockJob, saveJob } from '../../store/jobs/jobs.ts';
import { latestMailTo, placeOf } from '../../store/jobs/output.ts';
import { ringAlarm } from '../../store/jobs/requests.ts';
import { appendEntryOnce } from '../../store/memory/files.ts';
import { clearButtons, say } from '../../store/messages.ts';
import { ownersPlace } from '../../store/owner.ts';

import type { Run } from '../../store/runs.ts';

export interface Outcome extends Failure {
  status: 'completed' | 'skipped' | 'failed' | 'cancelled';
  /** The output, or the reason. */
  text: string;
  /** A failure after which running it again unasked would not be safe. */
  isFinal?: boolean;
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
    : `- ${time} Job "${job.name}" (run ${id}): ${clip(oneLine(text), 2000)}`;
  await appendEntryOnce(context, tx, notePath(job.scope, date), `job:${job.id}`, entry).catch((error) => {
    if (isOutage(error)) throw error;
    context.log.warn({ jobId: job.id }, `Could not log a job's run in the daily note: ${messageOf(error)}`);
  });
}

async function send(context: Context, tx: Tx, job: Job, { runId, isLate, dueAt, collected }: JobRun, output: string): Promise<void> {
  const files = collected?.attachments ?? [];
  if (job.outputChannel === 'silent' || (!output && files.length === 0)) return;
  const place = { ...(await placeOf(context, tx, job)), runId };
  // A reminder can start on time, and then be held up by a crash or a laptop's sleep.
  const isMarked = isLate || (isReminder(job) && Date.now() - dueAt.getTime() > REMINDER_LATE_MS);
  const text = isMarked ? `(Late: this was due on ${inLocalTime(dueAt, job.zoneUsed)}.)\n${output}` : output;
  if (text) await say(tx, place, { text });
  for (const file of files) await say(tx, place, { text: '', file });
  if (place.address) await saveJob(tx, job.id, { lastMailId: await latestMailTo(tx.sql, place.address) });
  const sent = [text, ...files.map((file) => `(attached: ${file})`)].join('\n');
  await addNote(tx.sql, place, `Your scheduled job "${job.name}" sent this to the chat:\n${sent}`);
}

/** Alerts at the first failure of a streak only, and not if the owner has been told of its cause through another job. */
async function backOff(context: Context, tx: Tx, job: Job, { runId }: JobRun, outcome: Outcome): Promise<void> {
  const { text, isFinal } = outcome;
  const hadRecovered = (await openIncidents(tx.sql)).some(({ jobIds }) => jobIds.includes(job.id));
  const incident = await recordFailure(context, tx, { job, runId }, outcome);
  const isKnown = incident.reportedBy === 'doctor' && !hadRecovered && !job.scope.shared && !isOneOff(job);
  const waits = context.settings.config().cron.retry_waits;
  const waitMs = waits[job.failures] ?? waits.at(-1) ?? 0;
  const notBefore = new Date(Date.now() + waitMs);
  const willRetry = job.failures < waits.length && !isFinal && !job.deletedAt && (job.enabled || isOneOff(job));
  const changes: Partial<Job> = { failures: job.failures + 1, notBefore, retryAt: willRetry ? notBefore : null };
  if (job.failures === 0 && !job.deletedAt && !isKnown) {
    await saveIncident(tx, incident.id, { reportedBy: job.scope.shared ? (incident.reportedBy ?? 'another') : 'doctor' });
    const place = job.scope.shared ? await placeOf(context, tx, job) : await ownersPlace(context, tx.sql);
    const alert = `The job "${job.name}" failed: ${clip(text, 600)}\n\n${willRetry ? `I will try again in ${formatDuration(waitMs)}, and` : 'I'} will not report further failures until it has worked again.`;
    changes.alertMessageId = await say(tx, place, {
      text: alert,
      notice: true,
      buttons: [{ label: 'Retry', action: `job:${job.id}:retry` }],
    });
  }
  await saveJob(tx, job.id, changes);
}

export async function finishJob(context: Context, tx: Tx, jobRun: JobRun, given: Outcome): Promise<void> {
  const job = await lockJob(tx.sql, jobRun.jobId);
  if (!job) return;
  // A reminder must arrive even when the model cannot word it.
  const outcome: Outcome =
    isReminder(job) && (given.status === 'failed' || (given.status === 'completed' && !given.text))
      ? { status: 'completed', text: `Reminder: ${job.task}` }
      : given;
  const { status, text } = outcome;
  await saveJobRun(tx, jobRun.id, { status, detail: clip(text, 2000), endedAt: new Date() });
  if (status !== 'skipped')
    await logInDailyNote(context, tx, job, jobRun, status === 'completed' ? text || '(no output)' : `${status}: ${text}`);
  if (status === 'completed') await send(context, tx, job, jobRun, text);
  if (status === 'failed') await backOff(context, tx, job, jobRun, outcome);
  else if (status !== 'cancelled') {
    await clearButtons(tx, job.alertMessageId);
    const cursor = status === 'completed' ? (jobRun.collected?.cursor ?? job.cursor) : job.cursor;
    await saveJob(tx, job.id, { failures: 0, notBefore: null, retryAt: null, alertMessageId: null, cursor });
    if (job.failures > 0) await resolveRecovered(context, tx);
  }
  if (jobRun.runId && (await openJobRuns(tx.sql, job.id)).length > 0) await ringAlarm(tx.sql, job.id);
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
