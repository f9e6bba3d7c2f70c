// When nothing has happened for a minute, the loops that only make up for a lost notification look less often.
// A notification of work ends the rest. So does the bus's reconnection, which is when one can have been lost.
import { MINUTE, SECOND } from '../core/time.ts';
import type { Loop, Unsubscribe } from '../core/wakeup.ts';
import type { Bus } from './bus.ts';

const QUIET_MS = MINUTE;
// This is within the minute after which the pool closes an unused connection.
const RESTING_EVERY_MS = 50 * SECOND;
// The message that ends a rest is answered first.
const RISE_MS = SECOND;

export interface Rest {
  /** Ends the rest, or puts it off. It is for whoever finds open work. */
  disturb(): void;
  /** How long to sleep now, for a loop that otherwise sleeps `ms`. */
  stretch(ms: number, restingMs?: number): number;
  /** Calls `wake` shortly after each rest has ended. */
  listen(wake: () => void): Unsubscribe;
}

export function createRest(bus: Bus, signal: AbortSignal): Rest {
  const sleepers = new Set<() => void>();
  let disturbedAt = performance.now();
  const isResting = (): boolean => performance.now() - disturbedAt >= QUIET_MS;

  function disturb(): void {
    if (isResting()) for (const wake of sleepers) setTimeout(wake, RISE_MS).unref();
    disturbedAt = performance.now();
  }
  const subscriptions = (['wake', 'outbox', 'jobs'] as const).map((topic) => bus.on(topic, disturb));
  signal.addEventListener('abort', () => subscriptions.map((unsubscribe) => unsubscribe()), { once: true });
  return {
    disturb,
    stretch: (ms, restingMs = RESTING_EVERY_MS) => (isResting() ? Math.max(ms, restingMs) : ms),
    listen(wake) {
      sleepers.add(wake);
      return () => sleepers.delete(wake);
    },
  };
}

/** The same loop, sleeping longer during a rest, unless its work has failed or it could subscribe to nothing and so has only its timer. */
export function resting(rest: Rest, loop: Loop, restingMs?: number): Loop {
  let isDeaf = false;
  return {
    ...loop,
    everyMs: (hasFailed) => (hasFailed || isDeaf ? loop.everyMs(hasFailed) : rest.stretch(loop.everyMs(false), restingMs)),
    async listen(wake) {
      const own = await loop.listen?.(wake);
      isDeaf = own?.length === 0;
      return [rest.listen(wake), ...(own ?? [])];
    },
  };
}
