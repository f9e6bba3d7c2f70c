// Deletes the old runs of jobs and of the heartbeat that had nothing to say and left nothing behind. What they cost stays in the ledger.
import type { Database, Sql } from '../../store/db.ts';
import { mergeUsageOf } from '../budgets/usage.ts';
import { NOTED_CHARACTERS } from '../jobs/finish.ts';
import type { Run } from '../runs/runs.ts';

type Routine = Pick<Run, 'id' | 'conversationId'>;

const [FOUND_AT_ONCE, DELETED_AT_ONCE] = [20_000, 500];

const REFER_TO_RUN = ['messages', 'approvals', 'questions', 'changes', 'departures', 'file_versions', 'job_runs', 'processes'];
const REFER_TO_CONVERSATION = ['messages', 'inbox', 'summaries', 'widgets'];

/** Oldest first, so that a day's runs are deleted together and leave one row in the ledger. */
function routineRuns(sql: Sql, before: Date): Promise<Routine[]> {
  const references = [
    ...REFER_TO_RUN.map((table) => sql`${sql(table)} where run_id = runs.id`),
    ...REFER_TO_CONVERSATION.map((table) => sql`${sql(table)} where conversation_id = runs.conversation_id`),
    sql`runs other where other.parent_id = runs.id`,
    sql`runs other where other.conversation_id = runs.conversation_id and other.id <> runs.id`,
    sql`runs other where other.origin_session_id = runs.session_id and runs.kind = 'job'`,
    sql`tasks where tasks.origin_session_id = runs.session_id and runs.kind = 'job'`,
  ];
  return sql<Routine[]>`
    select runs.id, conversation_id from runs join conversations on conversations.id = conversation_id
    where (kind = 'job' and runs.session_id = 'job:' || runs.id or kind = 'heartbeat' and conversations.scope ->> 'heartbeat' = 'true')
      and is_prunable and status = 'completed' and ended_at < ${before} and coalesce(length(result), 0) <= ${NOTED_CHARACTERS}
      ${references.map((reference) => sql`and not exists (select from ${reference})`)}
    order by runs.started_at limit ${FOUND_AT_ONCE}`;
}

/** Each has a conversation of its own, and a job's has a session and a task too. */
async function deleteRuns(sql: Sql, runs: Routine[]): Promise<void> {
  const [ids, conversationIds] = [runs.map(({ id }) => id), runs.map(({ conversationId }) => conversationId)];
  await sql`delete from entries where conversation_id = any(${conversationIds}::bigint[])`;
  await sql`delete from tasks where id = any(${ids}::uuid[])`;
  await mergeUsageOf(sql, ids);
  await sql`delete from runs where id = any(${ids}::uuid[])`;
  await sql`delete from conversations where id = any(${conversationIds}::bigint[])`;
  await sql`delete from sessions where id = any(${ids.map((id) => `job:${id}`)}::text[])`;
}

export async function pruneRoutineRuns(db: Database, before: Date, signal: AbortSignal): Promise<void> {
  for (let count = FOUND_AT_ONCE; count === FOUND_AT_ONCE && !signal.aborted; ) {
    const runs = await routineRuns(db, before);
    for (let at = 0; at < runs.length && !signal.aborted; at += DELETED_AT_ONCE)
      await db.begin((sql) => deleteRuns(sql, runs.slice(at, at + DELETED_AT_ONCE)));
    count = runs.length;
  }
}
