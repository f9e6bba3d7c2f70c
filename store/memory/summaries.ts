// The summaries that compaction and /new make.
import { estimateTokens } from '../../core/memory/compaction.ts';
import type { Sql } from '../db.ts';

interface Summary {
  sessionId: string;
  conversationId: number;
  final: boolean;
  content: string;
}

export async function addSummary(sql: Sql, summary: Summary): Promise<void> {
  await sql`insert into summaries ${sql({ ...summary, tokenCount: estimateTokens(summary.content) })}`;
}

/** The final summary of the session's last conversation in which anything was said, if that one had the same scope. */
export async function previousSummary(sql: Sql, conversationId: number): Promise<string | undefined> {
  const [row] = await sql<{ content: string }[]>`
    select content from conversations current, lateral (
      select id, scope from conversations earlier where session_id = current.session_id and id < current.id and scope ->> 'heartbeat' is null
        and exists (select from entries where conversation_id = earlier.id) order by id desc limit 1) as earlier, summaries
    where current.id = ${conversationId} and earlier.scope::jsonb = current.scope::jsonb
      and summaries.session_id = current.session_id and conversation_id = earlier.id and final`;
  return row?.content;
}
