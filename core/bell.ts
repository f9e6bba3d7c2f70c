// Wakes a loop that sleeps between looks at the rows.

export interface Bell {
  ring(): void;
  /** Resolves after `ms`, at a ring, or when the signal aborts. A ring since the last wait or `clear` counts. */
  wait(ms: number): Promise<void>;
  /** Forgets the rings so far, because the look that follows covers them. */
  clear(): void;
}

export function createBell(signal?: AbortSignal): Bell {
  let hasRung = false;
  let wake: (() => void) | undefined;
  function ring(): void {
    hasRung = true;
    wake?.();
  }
  return {
    ring,
    clear() {
      hasRung = false;
    },
    async wait(ms) {
      if (!hasRung && !signal?.aborted) {
        const timer = setTimeout(ring, Math.min(ms, 2 ** 31 - 1));
        signal?.addEventListener('abort', ring);
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
        clearTimeout(timer);
        signal?.removeEventListener('abort', ring);
      }
      hasRung = false;
    },
  };
}
