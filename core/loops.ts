// Notices a model that keeps making the same failing calls.

interface PastCall {
  name: string;
  /** The same for calls with the same tool and arguments. */
  fingerprint: string;
  failed: boolean;
  round: number;
}

const TRIES = 4;

/** The tool whose identical call has failed in four rounds with nothing new achieved in between, if any. */
export function stuckOn(calls: PastCall[]): string | undefined {
  const succeeded = new Set<string>();
  const failedIn = new Map<string, Set<number>>();
  for (const { fingerprint, failed, round } of calls) {
    if (failed) failedIn.set(fingerprint, (failedIn.get(fingerprint) ?? new Set()).add(round));
    else if (!succeeded.has(fingerprint)) {
      succeeded.add(fingerprint);
      failedIn.clear();
    }
  }
  return calls.find(({ fingerprint }) => (failedIn.get(fingerprint)?.size ?? 0) >= TRIES)?.name;
}
