// A run with a session of its own. It outlives whoever started it, and reports through Postgres.
import { continueAsNew } from '@temporalio/workflow';
import { listenForWakes } from './signals.ts';
import { local, regular } from './steps.ts';
import { deliverAfter, isHistoryLong, runTurn } from './turn.ts';

export async function isolated(runId: string): Promise<void> {
  const wakes = listenForWakes();
  try {
    for (;;) {
      const seen = wakes.count;
      const start = await local('open').openIsolated(runId);
      if (!start) return;
      if (start === 'collect') await regular('collect').collect(runId);
      else if ('waitMs' in start) await wakes.after(seen, start.waitMs);
      else if ((await runTurn(start, wakes)) !== 'unfinished') return;
      if (isHistoryLong()) break;
    }
  } catch (error) {
    return deliverAfter(runId, error);
  }
  await continueAsNew(runId);
}
