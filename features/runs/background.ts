// A sub-agent's or a job's run has a session and a workflow of its own, and starts from a brief and not from a chat.

import { sessionTarget, workflowIdOf } from '../../core/orchestration.ts';
import { clip, head, oneLine } from '../../core/text.ts';
import { formatDuration } from '../../core/time.ts';
import { json, type Sql, type Tx } from '../../store/db.ts';
import { startConversation } from '../chat/conversations.ts';
import { addToInbox, closeRows, waitingRows } from '../chat/inbox.ts';
import { findSession, type Session } from '../chat/sessions.ts';
import { inheritEnding, requestWake, stopRun, wakeRun } from './control.ts';
import { kindOfRun } from './kinds.ts';
import { createRun, type Ending, loadRun, type Run, rootRunId } from './runs.ts';

interface NewBackgroundRun extends Pick<Run, 'scope' | 'originAddress'> {
  id: string;
  kind: 'subagent' | 'job';
  label: string;
  title: string;
  /** Null until a job's script or provider has run. */
  brief: string | null;
  jobId?: number | null;
  limitMs: number;
  originSessionId: string;
  parentId?: string;
  rootRunId?: string;
  route?: string | null;
  runtime?: string | null;
}

const SUBAGENTS_AT_ONCE = 5;

export async function createBackgroundRun(tx: Tx, { limitMs, ...run }: NewBackgroundRun): Promise<Run> {
  const { sql } = tx;
  const sessionId = workflowIdOf({ type: run.kind, id: run.id });
  const title = clip(oneLine(run.title), 120);
  await sql`insert into sessions (id, title, shared) values (${sessionId}, ${run.label}, ${run.scope.shared !== null})`;
  const conversationId = await startConversation(sql, sessionId, run.scope);
  const onTimeout: Ending = { status: 'failed', text: `timed out after ${formatDuration(limitMs)}`, isTimeout: true };
  const created = await createRun(tx, {
    ...run,
    title,
    sessionId,
    conversationId,
    workflowId: sessionId,
    background: true,
    status: 'queued',
  });
  await sql`update runs set time_left_ms = ${limitMs}, on_timeout = ${json(sql, onTimeout)} where id = ${run.id}`;
  if (run.parentId) await inheritEnding(sql, run.parentId, run.id);
  return created;
}

/** Whether a queued sub-agent is among the oldest five of its session that have not ended. */
export async function hasSlot(sql: Sql, { id, kind, originSessionId }: Run): Promise<boolean> {
  if (!kindOfRun({ kind }).isChild) return true;
  const first = await sql<{ id: string }[]>`
    select id from runs where origin_session_id = ${originSessionId} and kind = 'subagent' and ended_at is null
    order by status = 'queued', started_at limit ${SUBAGENTS_AT_ONCE}`;
  return first.some((run) => run.id === id);
}

/** A session's sub-agents that have not ended, oldest first. */
export async function openSubagents(sql: Sql, sessionId: string): Promise<Run[]> {
  const rows = await sql<{ id: string }[]>`
    select id from runs where origin_session_id = ${sessionId} and kind = 'subagent' and ended_at is null order by started_at`;
  return Promise.all(rows.map(({ id }) => loadRun(sql, id)));
}

/** For a job or a task that is over. A late result would go unread, or start a stopped task again with a new timeout and a new cap. */
export async function stopSubagentsOf({ sql }: Tx, { sessionId, kind }: Run): Promise<void> {
  for (const subagent of await openSubagents(sql, sessionId))
    await stopRun(sql, subagent, { status: 'cancelled', text: `The ${kind} that started it has ended.`, told: true });
  const results = (await waitingRows(sql, sessionId)).flatMap((row) => (row.kind === 'result' ? [row.id] : []));
  await closeRows(sql, results);
}

/** Stops a run and the sub-agents that it started. The caller holds the session's lock. */
export async function cancelRun(sql: Sql, run: Run, text: string): Promise<void> {
  await stopRun(sql, run, { status: 'cancelled', text });
  for (const child of await openSubagents(sql, run.sessionId))
    if (child.parentId === run.id) await stopRun(sql, child, { status: 'cancelled', text, told: true });
}

/** After a sub-agent has ended: the next in the queue may start, and a parent that is collecting may go on. */
async function wakeWaiters(sql: Sql, sessionId: string): Promise<void> {
  const waiting = await sql<{ id: string }[]>`
    (select id from runs where origin_session_id = ${sessionId} and kind = 'subagent' and status = 'queued' and ended_at is null order by started_at limit ${SUBAGENTS_AT_ONCE})
    union select id from runs where session_id = ${sessionId} and ended_at is null and (not background or origin_session_id is not null)`;
  for (const { id } of waiting) await wakeRun(sql, id);
}

const resultKey = (runId: string): string => `result:${runId}`;

interface Outstanding {
  label: string;
  /** Its result's row in the parent's inbox, once it has ended. Whoever closes that row has the result. */
  inboxId: number | null;
  report: string | null;
}

/** A session's sub-agents whose results it has not had yet. */
export async function outstandingSubagents(sql: Sql, sessionId: string): Promise<Outstanding[]> {
  return sql<Outstanding[]>`
    with reports as (
      select id, substr(key, length('result:') + 1)::uuid as subagent_id, text from inbox
      where session_id = ${sessionId} and closed_at is null and run_id is null and key ~ '^result:[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$')
    select label, reports.id as inbox_id, reports.text as report from runs left join reports on subagent_id = runs.id
    where runs.id = any(array(
      select subagent_id from reports
      union select id from runs where origin_session_id = ${sessionId} and kind = 'subagent' and ended_at is null and ending ->> 'told' is null))
    order by started_at`;
}

/** The owner's sub-agents and jobs that are at work. */
export async function backgroundWork(sql: Sql): Promise<Pick<Run, 'kind' | 'label' | 'status'>[]> {
  return sql<Run[]>`
    select kind, label, status from runs where ended_at is null and label is not null and scope ->> 'shared' is null order by started_at limit 30`;
}

const RESULT_LIMIT = 14_000;

function reportOf({ id, label, ending, scope }: Run, result: string): string {
  const leftovers = `Some of its work may be in the workspace, under ${scope.subagent?.folder}.`;
  if (ending)
    return `[Sub-agent ${label} ${ending.isTimeout ? `${ending.text}.` : `${ending.status === 'failed' ? 'failed' : 'was cancelled'}: ${ending.text}`} ${leftovers}]`;
  const cut = result.length > RESULT_LIMIT ? `\n[Cut at ${RESULT_LIMIT} characters. The whole is in run ${id} on the dashboard.]` : '';
  return `[Sub-agent ${label} finished. Its report follows, and the user has not seen it.]\n${head(result, RESULT_LIMIT) || '(It wrote no report.)'}${cut}`;
}

/** After /new, a report on what a run started joins the new conversation, unless that belongs to another scope. */
export const conversationForReport = (session: Session, run: Run): number =>
  (run.scope.agent === session.scope.agent && run.scope.shared === session.scope.shared ? session : run).conversationId;

export async function reportToParent({ sql }: Tx, run: Run, result: string): Promise<void> {
  const session = await findSession(sql, run.originSessionId ?? '');
  if (!session || !run.parentId) return;
  const parent = await loadRun(sql, run.parentId);
  // A job has one turn, so it gets a result only by collecting it.
  const isForJob = kindOfRun(parent).stopsSubagents === 'when it ends';
  if (!run.ending?.told && !(isForJob && parent.endedAt)) {
    const replyTarget = {
      sessionId: session.id,
      conversationId: conversationForReport(session, parent),
      address: run.originAddress,
    };
    await addToInbox(sql, {
      ...replyTarget,
      key: resultKey(run.id),
      kind: 'result',
      rootRunId: rootRunId(parent),
      text: reportOf(run, result),
    });
    if (!isForJob) await requestWake(sql, sessionTarget(session.id));
  }
  await wakeWaiters(sql, session.id);
}
