import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { pollLoop } from '../../../core/wakeup.ts';
import { inLulls } from '../../../store/lull.ts';
import { localBus } from '../../support/bus.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** The times at which a loop that is due at the start and a second later works, with events at these times. */
async function workTimes(eventTimes) {
  const [{ emitter, bus }, stopping, from, times] = [localBus(), new AbortController(), Date.now(), []];
  const loop = { purpose: 'count', everyMs: () => 1000, work: async () => times.push(Date.now() - from) };
  const running = pollLoop(inLulls(bus, loop), {}, stopping.signal);
  for (const at of eventTimes) setTimeout(() => emitter.emit('events'), at);
  await vi.advanceTimersByTimeAsync(1900);
  stopping.abort();
  await running;
  expect(emitter.eventNames()).toEqual([]);
  return times;
}

test('a loop works on time when nothing has just happened', async () => {
  expect(await workTimes([500])).toEqual([0, 1000]);
});

test('a loop waits until the events have stopped for a moment', async () => {
  expect(await workTimes([990, 1040, 1090])).toEqual([0, 1170]);
});

test('a loop waits half a second at the most', async () => {
  expect(await workTimes(Array.from({ length: 90 }, (_, index) => 10 + index * 20))).toEqual([0, 1500]);
});
