import { createBell } from '../core/bell.ts';
import { pause } from '../core/time.ts';
import type { Context } from '../store/context.ts';

/** Does `work` now, then shortly after each call of the function that `listen` is given, and in any case every `everyMs`. */
export async function whenPrompted(
  { log }: Context,
  timing: { everyMs(): number; settleMs: number },
  listen: (prompt: () => void) => Promise<() => unknown>,
  work: () => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const bell = createBell(signal);
  const unlisten = await listen(bell.ring);
  while (!signal.aborted) {
    bell.clear();
    await work().catch((err) => log.warn({ err }, 'Could not finish some background work; trying again later'));
    await bell.wait(timing.everyMs());
    await pause(timing.settleMs, signal);
  }
  await unlisten();
}
