// A session's workflow lives only while there is work. Its id is the lock that keeps the session to one turn at a time.
import { continueAsNew } from '@temporalio/workflow';
import { listenForWakes } from './signals.ts';
import { local } from './steps.ts';
import { isHistoryLong, runTurn } from './turn.ts';

export const session = (sessionId: string): Promise<void> => drain(sessionId, sessionId);

/** A task is a session too: its start, and each message in its thread, is a turn. */
export const task = (taskId: string): Promise<void> => drain(`task:${taskId}`, taskId);

async function drain(sessionId: string, argument: string): Promise<void> {
  const wakes = listenForWakes();
  for (;;) {
    const seen = wakes.count;
    const start = await local('open').openTurn(sessionId);
    const isIdle = !start || (await runTurn(start, wakes)) === 'last';
    if (isIdle && wakes.count === seen) return;
    if (isHistoryLong()) await continueAsNew(argument);
  }
}
