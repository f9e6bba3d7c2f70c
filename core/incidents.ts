// What the doctor makes of a fault. The rules are plain, so they cost nothing and work while the model is the fault.
import { clip, oneLine } from './text.ts';
import type { CheckResult } from './views/health.ts';

/** Why a run failed, where Kira knows. */
export type Cause = 'model' | 'budget' | 'bug' | 'limit' | 'refusal' | 'no agent';

export interface Evidence {
  at: number;
  text: string;
  runId?: string;
}

export interface Diagnosis {
  /** Faults with the same cause are one incident. */
  cause: string;
  title: string;
  diagnosis: string;
  remedy: string;
}

export interface IncidentView extends Diagnosis {
  id: number;
  status: 'open' | 'resolved';
  /** How many faults it merges. */
  count: number;
  /** The latest of them. */
  evidence: Evidence[];
  repairs: Evidence[];
  openedAt: number;
  resolvedAt: number | null;
}

type Explanation = Pick<Diagnosis, 'diagnosis' | 'remedy'>;

/** The first that matches the evidence stands. */
const SIGNS: [RegExp, diagnosis: string, remedy: string][] = [
  [/ENOSPC|no space left|could not extend/i, 'The disk is full.', 'Free some space. Work carries on by itself.'],
  [/ENOTFOUND|EAI_AGAIN/, 'A host name cannot be resolved.', "Check the address, and this machine's network and DNS."],
  [
    /ECONNREFUSED|ECONNRESET|ETIMEDOUT|EHOSTUNREACH|ENETUNREACH/,
    'A server is down or out of reach.',
    'Check that it is running, and the network.',
  ],
  [/no credit|spend limit/i, 'The account has run out of credit.', 'Add credit, or raise its limit.'],
  [
    /\b40[13]\b|unauthori[sz]ed|refused the (API key|token)|no model key/i,
    'A key or login is missing or refused.',
    'Correct it. /doctor checks the keys.',
  ],
  [/\b429\b|rate.?limit/i, 'A service is limiting the rate of requests.', 'Wait, or ask it less often.'],
  [/\b5\d\d\b|overloaded/i, 'A service is failing on its own side.', 'There is nothing to change here. It usually passes.'],
  [/\b404\b/, 'An address or a name no longer exists.', 'Correct it.'],
  [
    /command not found|: not found|no such file|ENOENT/i,
    'A program or a file is missing.',
    'Correct its path, or install it with "kira shell".',
  ],
  [/permission denied|EACCES/i, 'A file cannot be read, written or run.', 'Correct its permissions.'],
];

function bySigns(evidence: string): Explanation | undefined {
  const [, diagnosis, remedy] = SIGNS.find(([sign]) => sign.test(evidence)) ?? [];
  return diagnosis && remedy ? { diagnosis, remedy } : undefined;
}

const PARTS: Record<string, [title: string, diagnosis: string, remedy: string]> = {
  postgres: ['Postgres is out of reach', 'Nothing can be stored, so work waits.', "Read Postgres's log, and check the disk."],
  temporal: ['Temporal is out of reach', 'Messages are stored, and no turn can run.', "Read Temporal's log."],
  workers: ['No worker is at work', 'Messages are stored, and nothing runs them.', 'Start "kira worker", or read its log.'],
  model: ["The model's API is failing", 'Every model of an agent failed at its last call.', '/doctor checks the key.'],
  disk: ['The disk is nearly full', 'When it is full, work waits.', 'Free some space.'],
  outbox: ['Replies are not going out', 'The sender has stalled, though its channel works.', 'Restart Kira.'],
  runs: ['A run is stuck', 'Its workflow is making no progress.', 'Cancel it on the Runs page, and read the log.'],
  schedules: ['Jobs are not firing', "A job's time has passed, and its alarm has done nothing.", 'Restart Kira.'],
  backup: [
    'The last backup failed',
    'What has changed since the one before is in no backup.',
    'Mend the cause, and run "kira backup" again.',
  ],
  index: ['The search index is incomplete', 'Memory search may miss things.', 'Restart Kira.'],
};

/** A check that is not in the table is a channel's. */
export function diagnoseCheck({ name, detail }: CheckResult): Diagnosis {
  const [title, diagnosis, remedy] = PARTS[name] ?? [`${name} is down`, 'The channel cannot receive or send.', '/doctor checks its token.'];
  return {
    cause: name,
    title,
    diagnosis,
    remedy,
    ...(['runs', 'outbox', 'schedules', 'index', 'disk', 'backup'].includes(name) ? {} : bySigns(detail)),
  };
}

export const WORKFLOW_FAILING: Diagnosis = {
  cause: 'workflow',
  title: 'Some work keeps failing inside Kira',
  diagnosis: 'It broke down at every try, so it was given up, and other work goes on.',
  remedy: "Kira's log has the error. Restart Kira, and report the error if it comes back.",
};

const jobIsFailing = (job: { id: number; name: string }): Pick<Diagnosis, 'cause' | 'title'> => ({
  cause: `job:${job.id}`,
  title: `The job "${job.name}" is failing`,
});

/** For a job that failed with the model, once the model answers others again. */
export const diagnoseUnprovenJob = (job: { id: number; name: string }): Diagnosis => ({
  ...jobIsFailing(job),
  diagnosis: 'The model failed at its last run, and the job has not worked since.',
  remedy: 'Run it again, or wait for its next time.',
});

export interface Failure {
  text: string;
  cause?: Cause;
  isTimeout?: boolean;
  isInterrupted?: boolean;
  /** A chat platform refused a job's output. */
  isUndelivered?: boolean;
}

function byEnding({ cause, isTimeout, isInterrupted, isUndelivered }: Failure): (Explanation & { kind: string }) | undefined {
  if (isUndelivered)
    return {
      kind: 'undelivered',
      diagnosis: 'Its output could not be delivered.',
      remedy: 'Check which chat it goes to, and that Kira may write there.',
    };
  if (isInterrupted)
    return { kind: 'interrupted', diagnosis: 'It was cut off, and may be half done.', remedy: 'Check what it did, then run it again.' };
  if (isTimeout) return { kind: 'timeout', diagnosis: 'It ran out of time.', remedy: 'Split it, or raise its time limit.' };
  if (cause === 'refusal') return { kind: cause, diagnosis: 'The model or its API refused the request.', remedy: 'Put it another way.' };
  return undefined;
}

/** `failedSteps` is what the run's last failed steps returned. A job is known by its id, and a task has none. */
export function diagnoseFailure(failure: Failure, failedSteps: string[], job?: { id: number; name: string }): Diagnosis {
  const { cause, text } = failure;
  if (cause === 'model') return diagnoseCheck({ name: 'model', status: 'error', detail: text });
  if (cause === 'budget')
    return {
      cause,
      title: 'A budget is stopping work',
      diagnosis: 'A budget is used up.',
      remedy: 'Raise it under Settings, or wait until it starts again.',
    };
  if (cause === 'bug')
    return {
      cause,
      title: 'An error inside Kira is stopping work',
      diagnosis: 'This is a bug in Kira.',
      remedy: "Report it, with the log's lines that have the run's id.",
    };
  const { kind, ...explanation } = byEnding(failure) ?? {
    kind: cause,
    ...(bySigns([cause === 'limit' ? '' : text, ...failedSteps].join('\n')) ?? {
      diagnosis: cause === 'limit' ? 'It went on without finishing.' : `It said: ${clip(oneLine(text), 200)}`,
      remedy: 'Open its run to see the step that failed.',
    }),
  };
  return job
    ? { ...jobIsFailing(job), ...explanation }
    : { cause: `task:${kind ?? ''}:${explanation.diagnosis}`, title: 'A task did not finish', ...explanation };
}
