// The ledger: one row for every paid call.

import type { Tokens } from '../../core/transcript.ts';
import type { UsageView } from '../../core/views/runs.ts';
import { one, type Sql } from '../../store/db.ts';
import { daysSince } from './days.ts';

export interface Usage {
  id: string;
  runId: string | null;
  rootRunId: string | null;
  jobId: number | null;
  sessionId: string;
  agent: string;
  purpose: string;
  route: string;
  tokens: Tokens;
  costUsd: number | null;
  chargedUsd: number;
}

export async function recordUsage(sql: Sql, { tokens: { longCacheWrite: _, ...tokens }, ...usage }: Usage): Promise<void> {
  await sql`insert into usage ${sql({ ...usage, ...tokens })} on conflict (id) do nothing`;
}

/** Sums the spending as the budgets count it. Given a session, it sums only that session's. */
export async function spentSince(sql: Sql, period: 'day' | 'month', timeZone: string, sessionId: string | null): Promise<number> {
  const charges = sessionId
    ? sql`usage where session_id = ${sessionId} and created_at >= date_trunc(${period}, now(), ${timeZone})`
    : sql`${daysSince(sql, period, timeZone)} as days`;
  const rows = await sql<{ usd: number }[]>`select coalesce(sum(charged_usd), 0)::float8 as usd from ${charges}`;
  return one(rows).usd;
}

export async function usageByDay(sql: Sql, timeZone: string, days: number): Promise<UsageView[]> {
  return sql<UsageView[]>`
    select to_char(day, 'YYYY-MM-DD') as day, route, agent, purpose, calls, case when priced_calls > 0 then cost_usd::float8 end as cost_usd,
      charged_usd::float8, input, cache_read, cache_write, output, searches
    from ${daysSince(sql, 'day', timeZone, days - 1)} as days order by 1 desc, 2, 3, 4`;
}

/** Replaces the rows of these runs with their sums for each day, which belong to no run. No total changes. */
export async function mergeUsageOf(sql: Sql, runIds: string[]): Promise<void> {
  // A new row is begun after each thousand million tokens, so that the sums fit their columns.
  await sql`
    with gone as (delete from usage where run_id = any(${runIds}::uuid[]) returning *), parts as (
      select *, (created_at at time zone coalesce((select zone from usage_zone), 'UTC'))::date as day,
        sum(greatest(input, cache_read, cache_write, output)) over (order by created_at, id) / 1000000000 as part from gone)
    insert into usage (id, job_id, session_id, agent, purpose, route, calls, input, cache_read, cache_write, output, searches, cost_usd, charged_usd, created_at)
    select gen_random_uuid(), job_id, session_id, agent, purpose, route, sum(calls), sum(input), sum(cache_read), sum(cache_write), sum(output),
      sum(searches), sum(cost_usd::numeric), sum(charged_usd::numeric), max(created_at)
    from parts group by day, part, job_id, session_id, agent, purpose, route, cost_usd is null`;
}
