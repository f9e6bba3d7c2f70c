// Tasks and their events.
import { type Address, chatKey } from '../../core/message.ts';
import { applyTaskEvent, type TaskEvent, type TaskProgress, type TaskStatus, type TimedTaskEvent } from '../../core/tasks.ts';
import type { TaskView } from '../../core/views/runs.ts';
import { json, one, type Sql, type Tx } from '../../store/db.ts';
import { enqueue } from '../chat/outbox.ts';

export interface Task {
  id: string;
  number: number;
  sessionId: string;
  space: string;
  title: string;
  runtime: string;
  originSessionId: string;
  address: Address | null;
  authorId: string | null;
  /** Set for a scheduled job's run, which has no card and whose job delivers its result. */
  jobId: number | null;
  threadId: string | null;
  /** The platform's id for its card. */
  cardId: string | null;
  progress: TaskProgress;
  status: TaskStatus;
  /** The card as it was last sent, and when. */
  cardText: string;
  cardAt: Date;
  createdAt: Date;
}

export const mayBeTask = (sessionId: string): boolean => /^(task|job):/.test(sessionId);

export function taskView({ id, sessionId, title, runtime, originSessionId, jobId, progress, createdAt }: Task): TaskView {
  return { id, sessionId, title, runtime, originSessionId, jobId, ...progress, createdAt: createdAt.getTime() };
}

export async function insertTask(tx: Tx, task: Partial<Task>): Promise<Task> {
  const added = one(
    await tx.sql<Task[]>`insert into tasks ${tx.sql({ status: 'running', ...task } as Record<string, unknown>)} returning *`,
  );
  tx.emit('task', taskView(added));
  return added;
}

export async function taskOfSession(sql: Sql, sessionId: string): Promise<Task | undefined> {
  return mayBeTask(sessionId) ? (await sql<Task[]>`select * from tasks where session_id = ${sessionId}`)[0] : undefined;
}

export async function taskByNumber(sql: Sql, number: number): Promise<Task | undefined> {
  return (await sql<Task[]>`select * from tasks where number = ${number}`)[0];
}

export async function firstRequestOf(sql: Sql, { sessionId }: Task): Promise<string> {
  return one(await sql<{ text: string }[]>`select text from messages where session_id = ${sessionId} order by id limit 1`).text;
}

interface TaskFilter {
  space?: string;
  originSessionId?: string;
  idPrefix?: string;
  status?: TaskStatus;
  withJobs?: boolean;
  /** A time of creation. */
  before?: number;
  limit: number;
}

/** The ids are a range of their index. Without `offset 0`, Postgres would rather walk through all the tasks in the order of the list. */
function withIdPrefix(sql: Sql, prefix: string) {
  const digits = prefix.replace(/[^0-9a-f]/g, '').slice(0, 32);
  return sql`(
    select * from tasks where id between ${digits.padEnd(32, '0')} and ${digits.padEnd(32, 'f')} and starts_with(id::text, ${prefix})
    offset 0) as tasks`;
}

/** Newest first. */
export async function listTasks(
  sql: Sql,
  { space, originSessionId, idPrefix, status, withJobs = true, before, limit }: TaskFilter,
): Promise<Task[]> {
  return sql<Task[]>`
    select * from ${idPrefix ? withIdPrefix(sql, idPrefix) : sql`tasks`} where true ${space ? sql`and space = ${space}` : sql``}
      ${status ? sql`and status = ${status}` : sql``} ${withJobs ? sql`` : sql`and job_id is null`} ${before ? sql`and created_at < ${new Date(before)}` : sql``}
      ${originSessionId ? sql`and origin_session_id = ${originSessionId}` : sql``}
    order by created_at desc limit ${limit}`;
}

/** The tasks that are running, and then those of the latest `limit` that have ended. The runs of jobs are left out. */
export async function runningAndLatestTasks(sql: Sql, filter: Pick<TaskFilter, 'space' | 'originSessionId' | 'limit'>): Promise<Task[]> {
  const [running, latest] = await Promise.all([
    listTasks(sql, { ...filter, withJobs: false, status: 'running', limit: 100 }),
    listTasks(sql, { ...filter, withJobs: false }),
  ]);
  return [...running, ...latest.filter(({ status }) => status !== 'running')];
}

/** Queues the card to be sent or edited. Its text is made only when it is sent, so one waiting row serves any number of changes. */
export async function refreshCard(sql: Sql, { id, sessionId, originSessionId, address }: Task, { isFinal = false } = {}): Promise<void> {
  if (!address) return;
  // A row that is being sent right now was drawn before this change, so the last change always gets a row of its own.
  const isWaiting =
    !isFinal &&
    (
      await sql`select from outbox where chat = ${chatKey(address)} and closed_at is null and content::text like ${`%"card":"${sessionId}"%`}`
    ).length > 0;
  await sql`update tasks set card_at = now() where id = ${id}`;
  if (!isWaiting) await enqueue(sql, { sessionId: originSessionId, runId: null, address, content: { text: '', card: sessionId } });
}

/** Does nothing for a session that is not a task's. */
export async function addTaskEvent(tx: Tx, sessionId: string, event: TaskEvent): Promise<void> {
  const { sql } = tx;
  const [before] = mayBeTask(sessionId) ? await sql<Task[]>`select * from tasks where session_id = ${sessionId} for no key update` : [];
  if (!before) return;
  const timed: TimedTaskEvent = { ...event, at: Date.now() };
  const progress = applyTaskEvent(before.progress, timed);
  const task = { ...before, progress, status: progress.status };
  await sql`insert into task_events (task_id, event) values (${task.id}, ${json(sql, timed)})`;
  await sql`update tasks set progress = ${json(sql, progress)}, status = ${progress.status} where id = ${task.id}`;
  if (task.status !== before.status) await refreshCard(sql, task, { isFinal: true });
  tx.emit('task', taskView(task));
}

export async function taskEvents(sql: Sql, id: string, after = 0): Promise<(TimedTaskEvent & { id: number })[]> {
  const rows = await sql<{ id: number; event: TimedTaskEvent }[]>`
    select id, event from task_events where task_id = ${id} and id > ${after} order by id`;
  return rows.map((row) => ({ ...row.event, id: row.id }));
}

export async function saveCard(sql: Sql, id: string, card: Partial<Pick<Task, 'cardId' | 'cardText' | 'threadId'>>): Promise<void> {
  await sql`update tasks set ${sql(card)} where id = ${id}`;
}

/** A task that has no thread takes the one that it is continued in, such as one that a person opened on its card. */
export async function adoptThread(sql: Sql, task: Task, address: Address | null): Promise<void> {
  const threadId = address?.threadId;
  if (threadId && !task.threadId && threadId !== task.address?.threadId) await saveCard(sql, task.id, { threadId });
}

const anchorKey = (address: Address, kind: 'thread' | 'message', id: string): string => `${chatKey(address)} ${kind} ${id}`;

export async function addAnchor(sql: Sql, taskId: string, address: Address, kind: 'thread' | 'message', id: string): Promise<void> {
  await sql`insert into task_anchors (key, task_id) values (${anchorKey(address, kind, id)}, ${taskId}) on conflict do nothing`;
}

/** The task whose thread this is, or whose card or result is being replied to. `replyTo` is a normalised id. */
export async function taskAt(sql: Sql, address: Address, replyTo: string | null): Promise<Task | undefined> {
  const keys = [
    replyTo && anchorKey(address, 'message', replyTo.replace(/^[a-z]+-/, '')),
    address.threadId && anchorKey(address, 'thread', address.threadId),
    // On Discord, a thread that someone opens on a message has that message's id.
    address.threadId && anchorKey(address, 'message', address.threadId),
  ].flatMap((key) => key || []);
  if (keys.length === 0) return undefined;
  return (
    await sql<Task[]>`
      select tasks.* from task_anchors join tasks on tasks.id = task_id where key = any(${keys}::text[]) order by key limit 1`
  )[0];
}
