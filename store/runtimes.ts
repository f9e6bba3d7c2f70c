// What outlasts a crash, for a run on a runtime other than Kira's own: its session, and what it has used.
import type { Tokens } from '../core/transcript.ts';
import { one, type Sql } from './db.ts';

/** The id by which the runtime knows a conversation. */
export async function runtimeSessionOf(sql: Sql, id: number): Promise<string | null> {
  return one(await sql<{ runtimeSessionId: string | null }[]>`select runtime_session_id from conversations where id = ${id}`)
    .runtimeSessionId;
}

export async function saveRuntimeSession(sql: Sql, id: number, sessionId: string | null): Promise<void> {
  await sql`update conversations set runtime_session_id = ${sessionId} where id = ${id}`;
}

export const RUNTIME_PURPOSE = 'runtime';

/** From the ledger. The cost is null if a price is unknown. */
export async function runtimeUsage(sql: Sql, runId: string): Promise<{ calls: number; tokens: Tokens; costUsd: number | null }> {
  const { calls, costUsd, ...tokens } = one(
    await sql<(Tokens & { calls: number; costUsd: number | null })[]>`
      select count(*) as calls, case when count(*) = count(cost_usd) then coalesce(sum(cost_usd), 0) end as cost_usd,
        coalesce(sum(input), 0) as input, coalesce(sum(cache_read), 0) as cache_read, coalesce(sum(cache_write), 0) as cache_write,
        coalesce(sum(output), 0) as output, coalesce(sum(searches), 0) as searches
      from usage where run_id = ${runId} and purpose = ${RUNTIME_PURPOSE}`,
  );
  return { calls, tokens, costUsd };
}
