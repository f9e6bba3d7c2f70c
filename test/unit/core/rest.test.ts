import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { pollLoop } from '../../../core/wakeup.ts';
import { createRest, resting } from '../../../store/rest.ts';
import { localBus } from '../../support/bus.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** Runs a loop of five seconds for 150, and returns the seconds after the first minute at which it worked. */
async function roundsOf({ work = async () => undefined, meanwhile = () => undefined, listen }) {
  const [{ emitter, bus }, stopping, from, times] = [localBus(), new AbortController(), Date.now(), []];
  const rest = createRest(bus, stopping.signal);
  const loop = { purpose: 'count', everyMs: () => 5000, listen, work: async () => times.push((Date.now() - from) / 1000) && work(rest) };
  const running = pollLoop(resting(rest, loop), { warn: () => undefined }, stopping.signal);
  meanwhile(emitter);
  await vi.advanceTimersByTimeAsync(150_000);
  stopping.abort();
  await running;
  expect(emitter.eventNames()).toEqual([]);
  return times.filter((time) => time > 60);
}

test('after a quiet minute a loop looks every 50 seconds', async () => {
  expect(await roundsOf({})).toEqual([110]);
});

test.each(['wake', 'outbox', 'jobs'])('a notification on "%s" ends the rest within a second', async (topic) => {
  const rounds = await roundsOf({ meanwhile: (emitter) => setTimeout(() => emitter.emit(topic), 100_000) });
  expect(rounds.slice(0, 4)).toEqual([101, 106, 111, 116]);
});

test('a loop does not rest while it finds open work, or while it fails', async () => {
  expect(await roundsOf({ work: async (rest) => rest.disturb() })).toHaveLength(18);
  expect(await roundsOf({ work: () => Promise.reject(new Error('Down')) })).toHaveLength(18);
});

test('a scan does not rest if its watch could not be started', async () => {
  expect(await roundsOf({ listen: () => [] })).toHaveLength(18);
  expect(await roundsOf({ listen: () => [() => undefined] })).toEqual([110]);
});
