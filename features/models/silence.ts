// Ends a model call whose server has gone silent, so that it can be tried again.
import { formatDuration, MINUTE } from '../../core/time.ts';
import { UNTIMED } from '../../core/untimed.ts';
import { isFree } from './endpoints.ts';
import { ModelFailure } from './failure.ts';
import type { VendorSources } from './vendor.ts';

/** A call must make its request with these, so that arriving bytes are noticed and silence aborts it. */
export interface Connection {
  fetch: typeof fetch;
  signal: AbortSignal;
  /** The SDK's own time limit must be set to this, so that it does not end the call sooner. */
  timeout: number;
}

// Both are multiples of `retry.silence`. A free vendor is the owner's own server, which may first have to load the model.
const FREE_VENDOR_TIMES = 4;
const MOST_TIMES = 16;

const SDK_TIMEOUT_MS = 10 * MINUTE;

/** This holds the multiple for each route that has lately needed more time, until Kira restarts. */
const extended = new Map<string, number>();

/** Any byte is a sign of life, so pings and comments count, which the SDKs hide from their callers. */
function fetchNoting(onLife: () => void): typeof fetch {
  return async (address, given) => {
    const response = await fetch(address, { ...given, ...UNTIMED });
    onLife();
    const noting = new TransformStream({
      transform(chunk, controller) {
        onLife();
        controller.enqueue(chunk);
      },
    });
    return new Response(response.body?.pipeThrough(noting), response);
  };
}

/**
 * Rejects with a passing ModelFailure if nothing arrives for `retry.silence`, before the headers or after them.
 * Some models are silent while they load or think, so each such failure doubles the time that the route's next call gets.
 */
export async function failOnSilence<T>(
  sources: VendorSources,
  route: string,
  signal: AbortSignal,
  call: (connection: Connection) => Promise<T>,
): Promise<T> {
  const { silence } = sources.settings.config().retry;
  const usualTimes = isFree(sources, route) ? FREE_VENDOR_TIMES : 1;
  const times = extended.get(route) ?? usualTimes;
  const limitMs = silence * times;
  const startedAt = Date.now();
  const silent = new AbortController();
  const timer = setTimeout(() => silent.abort(), limitMs);
  try {
    const result = await call({
      fetch: fetchNoting(() => timer.refresh()),
      signal: AbortSignal.any([signal, silent.signal]),
      timeout: Math.max(SDK_TIMEOUT_MS, 2 * limitMs),
    });
    if (Date.now() - startedAt < silence * usualTimes) extended.delete(route);
    return result;
  } catch (error) {
    if (!silent.signal.aborted || !(error instanceof ModelFailure)) throw error;
    extended.set(route, Math.min(2 * times, MOST_TIMES));
    throw Object.assign(new ModelFailure('passing', `The model sent nothing for ${formatDuration(limitMs)}`), { tokens: error.tokens });
  } finally {
    clearTimeout(timer);
  }
}
