// The ledger: one row for every paid call.

import type { Tokens } from '../../core/transcript.ts';
import type { UsageView } from '../../core/views/runs.ts';
import { one, type Sql } from '../../store/db.ts';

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
  const rows = await sql<{ usd: number }[]>`
    select coalesce(sum(charged_usd), 0) as usd from usage
    where created_at >= date_trunc(${period}, now(), ${timeZone}) ${sessionId ? sql`and session_id = ${sessionId}` : sql``}`;
  return one(rows).usd;
}

export async function usageByDay(sql: Sql, timeZone: string, days: number): Promise<UsageView[]> {
  return sql<UsageView[]>`
    select to_char(created_at at time zone ${timeZone}, 'YYYY-MM-DD') as day, route, agent, purpose, count(*) as calls, sum(cost_usd) as cost_usd,
      sum(charged_usd) as charged_usd, sum(input) as input, sum(cache_read) as cache_read, sum(cache_write) as cache_write, sum(output) as output, sum(searches) as searches
    from usage where created_at >= date_trunc('day', now(), ${timeZone}) - ${days - 1}::int * interval '1 day'
    group by 1, 2, 3, 4 order by 1 desc, 2, 3, 4`;
}
