// The loops that scan and index share the main thread with the turns. So they wait for a lull between events, as during a model call.
import { pause } from '../core/time.ts';
import type { Loop } from '../core/wakeup.ts';
import type { Bus } from './bus.ts';

// The steps of a turn follow each other more closely than this.
const LULL_MS = 80;
// A Kira that is never quiet still does their work.
const LONGEST_WAIT_MS = 500;

/** The same loop, with each round of its work put off until no event has come for a moment. */
export function inLulls(bus: Bus, loop: Loop): Loop {
  let eventAt = Number.NEGATIVE_INFINITY;
  const noteEvent = (): void => {
    eventAt = performance.now();
  };
  return {
    ...loop,
    listen: async (wake) => [bus.on('events', noteEvent), ...((await loop.listen?.(wake)) ?? [])],
    async work(wake) {
      const deadline = performance.now() + LONGEST_WAIT_MS;
      const waitMs = (): number => Math.min(eventAt + LULL_MS, deadline) - performance.now();
      while (waitMs() > 0) await pause(waitMs());
      return loop.work(wake);
    },
  };
}
