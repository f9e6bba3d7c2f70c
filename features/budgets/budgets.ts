// Where each budget stands, from the ledger and the calls in flight.

import type { Config } from '../../core/config.ts';
import { localTime } from '../../core/time.ts';
import { type Database, json } from '../../store/db.ts';
import { kindOfRun } from '../runs/kinds.ts';
import { type Run, rootRunId } from '../runs/runs.ts';
import { daysSince } from './days.ts';

export type BudgetKey = keyof Config['budget'];

/** What has been charged to a budget, and the most that calls in flight can add. */
export interface Standing {
  key: BudgetKey;
  /** Names the day, month, run, chat or job that it is counted over. */
  period: string;
  limit: number;
  spent: number;
  inFlight: number;
}

/** The step that a call is made for. */
export interface Payer {
  run: Run;
  stepKey: string;
  purpose: string;
}

/** A run's spending is counted against this chat. */
export const payingSession = (run: Run): string => run.scope.shared ?? run.originSessionId ?? run.sessionId;

const isForTask = ({ kind, originSessionId }: Run): boolean => Boolean(kindOfRun({ kind }).isTask || originSessionId?.startsWith('task:'));

/** Lists the budgets that apply to a run, each with the name of the totals that it is compared with. */
function budgetsFor({ budget, timezone }: Config, run: Run): (Omit<Standing, 'spent' | 'inFlight'> & { name: string })[] {
  const { date } = localTime(new Date(), timezone);
  const periods = [
    ['run', rootRunId(run)],
    ['job', run.jobId === null ? null : `${date} ${run.jobId}`],
    ['shared', run.scope.shared && `${date} ${run.scope.shared}`],
    ['daily', date],
    ['monthly', date.slice(0, 7)],
  ] as const;
  return periods.flatMap(([name, period]) => {
    const key: BudgetKey = name === 'run' && isForTask(run) ? 'task_usd' : `${name}_usd`;
    return period ? [{ name, key, period, limit: budget[key] }] : [];
  });
}

/** Reserves `usd` for the step's call, if every budget has room for it even when each call in flight costs its maximum. */
export async function reserve(
  db: Database,
  config: Config,
  { run, stepKey }: Payer,
  usd: number,
): Promise<{ isReserved: boolean; standings: Standing[] }> {
  const [root, { shared }, { timezone }] = [rootRunId(run), run.scope, config];
  // The statements go in one round trip, so that the lock is never held while this process is busy.
  const [, standings] = await db.batch([
    // A reservation lasts only as long as its call, so its commit does not wait for the disk.
    db`select pg_advisory_xact_lock(hashtext('budgets')), set_config('synchronous_commit', 'off', true)`,
    db<Standing[]>`
      with flying as (
        select sum(reserved_usd) as total, sum(reserved_usd) filter (where scope ->> 'shared' = ${shared}) as shared,
          sum(reserved_usd) filter (where ${root} in (runs.id, runs.root_run_id)) as run,
          sum(reserved_usd) filter (where job_id = ${run.jobId}) as job
        from steps join runs on runs.id = run_id
        where lease_id is not null and lease_until > clock_timestamp() and reserved_usd > 0 and (run_id, key) <> (${run.id}, ${stepKey})
      ), month as (
        select sum(charged_usd)::float8 as total, (sum(charged_usd) filter (where day >= (select (now() at time zone ${timezone})::date)))::float8 as today
        from ${daysSince(db, 'month', timezone)} as days
      ), standings as (
        select position, key, period, coalesce(spent, 0) as spent, coalesce(in_flight, 0) as in_flight,
          greatest("limit", (select max(usd) from budget_raises raises where day = (now() at time zone ${timezone})::date
            and raises.key = budgets.key and usual_usd = budgets."limit" and raised_at is not null)) as "limit"
        from flying, month, date_trunc('day', now(), ${timezone}) as midnight, lateral (values
          (1, 'run', (select sum(charged_usd) from usage where root_run_id = ${root}), flying.run),
          (2, 'job', (select sum(charged_usd) from usage where job_id = ${run.jobId} and created_at >= midnight), flying.job),
          (3, 'shared', (select sum(charged_usd) from usage where session_id = ${shared} and created_at >= midnight), flying.shared),
          (4, 'daily', month.today, flying.total),
          (5, 'monthly', month.total, flying.total)
        ) as sums (position, name, spent, in_flight)
        join json_to_recordset(${json(db, budgetsFor(config, run))}) as budgets (name text, key text, period text, "limit" float8) using (name)
      ), reserved as (
        update steps set reserved_usd = case when (select bool_and(spent + in_flight < "limit") from standings) then ${usd}::float8 else 0 end
        where run_id = ${run.id} and key = ${stepKey})
      select key, period, "limit", spent, in_flight from standings order by position`,
  ]);
  return { isReserved: standings.every(({ spent, inFlight, limit }) => spent + inFlight < limit), standings };
}

export const WARN_AT = 0.8;
