// What the Tasks view and the card in a chat share.
import { elapsedMs, type TaskStep, type TimedTaskEvent } from '../../core/tasks.ts';
import type { TaskView } from '../../core/views/runs.ts';
import { get, url } from '../lib/api.ts';
import { now } from '../lib/clock.ts';
import { duration } from '../lib/format.ts';
import { Live } from '../lib/live.svelte.ts';

export type StoredEvent = TimedTaskEvent & { id: number };

/** Make one while a component starts. `id` may be the start of an id. */
export const liveTask = (id: () => string): Live<TaskView> =>
  new Live<TaskView>(() => get(url`/tasks/${id()}`), { task: (task, changed) => (changed.id === task.id ? changed : task) });

/** The clock is read, and so ticks, only while the task works. */
export const elapsedOf = (task: TaskView): string => duration(task.since === null ? task.workedMs : elapsedMs(task, now()));

/** One request, with its tool calls and how it ended. */
export interface Leg {
  started?: Extract<StoredEvent, { type: 'started' }>;
  calls: Map<string, TaskStep>;
  ended?: Extract<StoredEvent, { type: 'ended' }>;
}

export function legsOf(events: StoredEvent[]): Leg[] {
  const legs: Leg[] = [];
  for (const event of events) {
    if (event.type === 'started') legs.push({ started: event, calls: new Map() });
    // A task can be cancelled before it starts.
    if (event.type === 'ended' && legs.length === 0) legs.push({ calls: new Map() });
    const leg = legs.at(-1);
    if (leg && event.type === 'step' && event.kind === 'tool') leg.calls.set(event.key, event);
    if (leg && event.type === 'ended') leg.ended = event;
  }
  return legs;
}
