// The contract between workflows, activities and whoever wakes them. It carries ids, never content.

export const TASK_QUEUE = 'kira';
export const WAKE_SIGNAL = 'wake';
/** Short, because a local activity that dies with its worker is only noticed when the workflow task times out. */
export const WORKFLOW_TASK_MS = 5000;

/** A workflow, by its type and its one argument: a session's id, a background run's, or for an alarm a job's. */
export interface Target {
  type: 'session' | 'task' | 'subagent' | 'job' | 'alarm' | 'curation' | 'consolidation';
  id: string;
}

/** A task's session has a workflow type of its own, so that the Temporal UI tells tasks from chats. */
export const sessionTarget = (id: string): Target => (id.startsWith('task:') ? targetOf(id) : { type: 'session', id });
export const workflowIdOf = ({ type, id }: Target): string => `${type}:${id}`;

/** Where Temporal has a backlog, the lowest goes first: the owner's chat, other chats and alarms, then background work. */
export const priorityOf = ({ type, id }: Target): { priorityKey: number } => ({
  priorityKey: type === 'session' && id === 'main' ? 1 : type === 'session' || type === 'alarm' ? 3 : 5,
});

export function targetOf(workflowId: string): Target {
  const colon = workflowId.indexOf(':');
  return { type: workflowId.slice(0, colon) as Target['type'], id: workflowId.slice(colon + 1) };
}

export interface Wake {
  /** A run to stop. */
  stop?: string;
}

/** Waking is only ever a hint: what to do is in Postgres, and the sweep makes up for a wake that is lost. */
export interface Waker {
  /** Starts the workflow if need be, and tells it to look again. Never rejects. */
  wake(target: Target, wake?: Wake): Promise<void>;
  /** As `wake`, but quicker for a workflow that is not running, and slower for one that is. */
  begin(target: Target): Promise<void>;
  /** Starts the workflow unless it is running. Never rejects. */
  ensure(target: Target): Promise<void>;
}

/** One model call of a run, with the tool calls that it asks for. */
export interface Round {
  runId: string;
  round: number;
}

export interface PlannedCall {
  index: number;
  tool: string;
  /** Short enough to run as a local activity. */
  quick: boolean;
}

/** What follows a model call. The calls of one batch may run at the same time. `read` names the tools that have run already. */
export type Plan =
  | { next: 'act'; batches: PlannedCall[][]; read?: string[] }
  | { next: 'compact'; pass: number }
  | { next: 'deliver' }
  | { next: 'hold' }
  | { next: 'wait'; waitMs: number };

/** How a turn's loop was left, when not by its own plan. */
export type Interruption = 'cancelled' | 'crashed';

/** What a tool call leaves for the workflow to do. */
export interface Acted {
  /** The call is not over. Ask again at the next wake, and at the latest after this long. */
  waitMs?: number;
  /** A child workflow to start. */
  start?: Target;
}

/** What the end of a turn leaves for the workflow to do. */
export interface Delivered {
  /** Nothing else waits in the session's inbox. */
  isLast: boolean;
}
