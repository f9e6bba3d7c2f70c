// A step is one model call or tool call. Its row holds a lease while it runs, and then its result.
import type { Scope } from '../../core/scope.ts';
import { DAY, SECOND } from '../../core/time.ts';
import type { Block, Tokens } from '../../core/transcript.ts';
import type { Retry, RunDetail, StepStatus, StepView } from '../../core/views/runs.ts';
import { json, type Sql, type Tx } from '../../store/db.ts';

export const LEASE_MS = 5000;

export interface StepId {
  runId: string;
  sessionId: string;
  key: string;
}

export interface NewStep extends StepId {
  round: number;
  kind: StepView['kind'];
  name: string;
  summary?: string;
  input?: unknown;
  fingerprint?: string;
}

export interface Step<Result = unknown> extends Omit<StepView, 'startedAt' | 'endedAt'> {
  round: number;
  input: unknown;
  output: string | null;
  result: Result | null;
  fingerprint: string | null;
  /** Failures of the call itself. A dead worker is not one. */
  failures: number;
  failingSince: Date | null;
  leaseId: string | null;
  startedAt: Date;
  endedAt: Date | null;
}

export interface StepEnd<Result> {
  status: 'completed' | 'failed';
  isStopped?: boolean;
  result: Result;
  output: string;
  summary?: string;
  input?: unknown;
  tokens?: Tokens;
  costUsd?: number | null;
}

function viewOf({ runId, key, kind, name, summary, status, isStopped, retries, startedAt, endedAt, tokens, costUsd }: Step): StepView {
  const times = { startedAt: startedAt.getTime(), endedAt: endedAt?.getTime() ?? null };
  return { runId, key, kind, name, summary, status, isStopped, retries, ...times, tokens, costUsd };
}

function announced<Result>(tx: Tx, { sessionId }: Pick<StepId, 'sessionId'>, rows: Step<Result>[]): Step<Result> | undefined {
  for (const row of rows) tx.emit('step', { ...viewOf(row), sessionId });
  return rows[0];
}

const leaseEnd = (sql: Sql) => sql`clock_timestamp() + ${LEASE_MS}::int * interval '1 ms'`;

/** While Postgres was down no lease could be renewed, so after a restart their holders get a moment to renew them. */
const isLongUp = (sql: Sql) => sql`pg_postmaster_start_time() < clock_timestamp() - interval '3 s'`;

export interface Leased extends Step {
  leaseId: string;
  /** An earlier attempt took the lease and never gave it back. */
  wasAbandoned: boolean;
  /** The run has been told to stop. */
  isEnding: boolean;
  isFirstTry: boolean;
}

/** Takes the step's lease, unless it has a result or another attempt holds it. */
export async function leaseStep(tx: Tx, step: NewStep, leaseId: string): Promise<Leased | undefined> {
  const { sql } = tx;
  const rows = await sql<Leased[]>`
    with earlier as (select lease_id from steps where run_id = ${step.runId} and key = ${step.key})
    insert into steps (run_id, key, round, kind, name, summary, input, fingerprint, lease_id, lease_until)
    values (${step.runId}, ${step.key}, ${step.round}, ${step.kind}, ${step.name}, ${step.summary ?? ''}, ${json(sql, step.input)},
      ${step.fingerprint ?? null}, ${leaseId}, ${leaseEnd(sql)})
    on conflict (run_id, key) do update set status = 'running', reserved_usd = 0, lease_id = excluded.lease_id, lease_until = excluded.lease_until
      where steps.result is null and (steps.lease_id is null or steps.lease_id = excluded.lease_id or steps.lease_until < clock_timestamp() and ${isLongUp(sql)})
    returning *, exists (select from earlier where earlier.lease_id <> ${leaseId}) as was_abandoned,
      (select ending is not null or ended_at is not null from runs where id = run_id) as is_ending,
      not exists (select from earlier) as is_first_try`;
  announced(tx, step, rows);
  return rows[0];
}

/** Keeps the lease. Returns false if the step should stop, because its run is ending or it has a result from elsewhere. */
export async function renewLease(sql: Sql, { runId, key }: StepId, leaseId: string): Promise<boolean> {
  const rows = await sql`
    update steps set lease_until = case when lease_id = ${leaseId} then ${leaseEnd(sql)} else lease_until end from runs
    where run_id = ${runId} and key = ${key} and steps.result is null and runs.id = run_id and runs.ending is null and runs.ended_at is null
    returning 1`;
  return rows.length > 0;
}

export async function findStep<Result>(sql: Sql, runId: string, key: string): Promise<Step<Result> | undefined> {
  return (await sql<Step<Result>[]>`select * from steps where run_id = ${runId} and key = ${key}`)[0];
}

/** Locks the step, and returns its result if it has one. The first result stored wins. */
export async function lockResult<Result>(sql: Sql, { runId, key }: StepId): Promise<Result | undefined> {
  const [row] = await sql<{ result: Result | null }[]>`select result from steps where run_id = ${runId} and key = ${key} for update`;
  return row?.result ?? undefined;
}

export async function finishStep<Result>(tx: Tx, step: StepId, end: StepEnd<Result>): Promise<void> {
  const { sql } = tx;
  const rows = await sql<Step[]>`
    update steps set status = ${end.status}, result = ${json(sql, end.result)}, output = ${end.output}, summary = coalesce(${end.summary ?? null}, summary),
      input = coalesce(${json(sql, end.input)}, input), tokens = ${json(sql, end.tokens)}, cost_usd = ${end.costUsd ?? null},
      is_stopped = ${end.isStopped ?? false}, lease_id = null, ended_at = clock_timestamp()
    where run_id = ${step.runId} and key = ${step.key} returning *`;
  announced(tx, step, rows);
}

export interface StepProgress {
  status: StepStatus;
  retries: Retry[];
  failures: number;
  failingSince: Date | null;
}

/** Records a try that did not finish the step. Any status but `running` gives the lease back. */
export async function saveStepProgress(
  tx: Tx,
  step: StepId,
  leaseId: string,
  { status, retries, failures, failingSince }: StepProgress,
): Promise<boolean> {
  const rows = await tx.sql<Step[]>`
    update steps set status = ${status}, retries = ${json(tx.sql, retries.slice(-30))}, failures = ${failures}, failing_since = ${failingSince},
      lease_id = ${status === 'running' ? leaseId : null}
    where run_id = ${step.runId} and key = ${step.key} and lease_id = ${leaseId} returning *`;
  return announced(tx, step, rows) !== undefined;
}

/** Notes how long a step that has failed will wait, once its workflow has decided that. */
export async function saveRetryWait(tx: Tx, step: StepId, status: 'retrying' | 'waiting', retries: Retry[]): Promise<void> {
  const rows = await tx.sql<Step[]>`
    update steps set status = ${status}, retries = ${json(tx.sql, retries)}
    where run_id = ${step.runId} and key = ${step.key} and result is null and lease_id is null returning *`;
  announced(tx, step, rows);
}

/** Ends whatever steps a closing run has left open. */
export async function abandonSteps(tx: Tx, run: Omit<StepId, 'key'>, why: string): Promise<void> {
  const rows = await tx.sql<Step[]>`
    update steps set status = 'failed', output = ${why}, result = '{"next": "deliver"}', lease_id = null, ended_at = clock_timestamp(),
      is_stopped = exists (select from runs where id = run_id and (ending ->> 'status' = 'cancelled' or ending ->> 'isTimeout' = 'true'))
    where run_id = ${run.runId} and result is null returning *`;
  announced(tx, run, rows);
}

export type StepOutline = Pick<Step, 'key' | 'round' | 'kind' | 'name' | 'status' | 'fingerprint'> & {
  /** Null for any step but a turn's model call that has been answered. */
  isCacheLong: boolean | null;
};

export const isFinished = ({ status }: Pick<Step, 'status'>): boolean => status === 'completed' || status === 'failed';

export async function outlineSteps(sql: Sql, runId: string): Promise<StepOutline[]> {
  return sql<StepOutline[]>`
    select key, round, kind, name, status, fingerprint,
      case when key like 'think-%' and status = 'completed' then (input ->> 'isCacheLong')::boolean end as is_cache_long
    from steps where run_id = ${runId} order by round, started_at`;
}

/** The model's reply in a round. Empty if there is none yet, or if it ran out of room, since its calls must then not run. */
export async function wholeReplyOf(sql: Sql, runId: string, round: number): Promise<Block[]> {
  const [entry] = await sql<{ blocks: Block[] }[]>`
    select blocks from steps join entries on entries.id = (input ->> 'entryId')::bigint
    where steps.run_id = ${runId} and key = ${thinkKey(round)} and (input ->> 'isCut')::boolean is not true`;
  return entry?.blocks ?? [];
}

/** What the model said in each round of a run. */
export async function spokenIn(sql: Sql, runId: string): Promise<string[]> {
  const rows = await sql<{ output: string }[]>`
    select output from steps where run_id = ${runId} and key like 'think-%' and status = 'completed' order by round`;
  return rows.map(({ output }) => output);
}

/** The summary of a model call that was stopped while it wrote. Its output is what it had written. */
export const CUT_SHORT = 'Stopped while writing';

export async function unfinishedTextOf(sql: Sql, runId: string): Promise<string> {
  const [row] = await sql<
    { output: string }[]
  >`select output from steps where run_id = ${runId} and kind = 'model' and summary = ${CUT_SHORT}`;
  return row?.output ?? '';
}

export async function listSteps(sql: Sql, runId: string): Promise<RunDetail['steps']> {
  const rows = await sql<Step[]>`select * from steps where run_id = ${runId} order by started_at`;
  return rows.map((row) => ({ ...viewOf(row), input: row.input, output: row.output }));
}

/** Lets the next attempt in at once after this one threw. It will still find the step abandoned. */
export async function expireLease(sql: Sql, { runId, key }: StepId, leaseId: string): Promise<void> {
  await sql`update steps set lease_until = '-infinity' where run_id = ${runId} and key = ${key} and lease_id = ${leaseId}`;
}

/** The runs whose command or coding agent was running at that time, or else within the last moment. The latest to begin comes first. */
export async function runsWithCommandAt(sql: Sql, at: Date | undefined): Promise<{ id: string; sessionId: string; scope: Scope }[]> {
  const [from, until] = at ? [at, at] : [new Date(Date.now() - 2 * SECOND), new Date()];
  return sql`
    select runs.id, runs.session_id, scope from runs join steps on steps.run_id = runs.id
      left join approvals on approvals.run_id = runs.id and step_key = steps.key
    where runs.started_at between ${new Date(from.getTime() - 2 * DAY)} and ${until} and coalesce(runs.ended_at, 'infinity') >= ${from}
      and (steps.name = 'exec' or (runtime is not null and steps.kind = 'model')) and coalesce(approvals.status, 'granted') in ('approved', 'granted')
      and coalesce(decided_at, steps.started_at) <= ${until} and coalesce(steps.ended_at, 'infinity') >= ${from}
    order by steps.started_at desc`;
}

/** This and `actKey` give the keys under which a turn's steps are stored. */
export const thinkKey = (round: number): string => `think-${round}`;

export const actKey = (round: number, index: number): string => `act-${round}-${index}`;
