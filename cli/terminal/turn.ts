// One message, from sending it to its reply.

import { z } from 'zod';
import { UserError } from '../../core/errors.ts';
import { MINUTE, pause, SECOND } from '../../core/time.ts';
import { createWakeup } from '../../core/wakeup.ts';
import { call, messageSchema, type Remote } from './remote.ts';

const receiptSchema = z.object({
  status: z.enum(['open', 'completed', 'failed', 'cancelled']),
  runId: z.string().nullable(),
  reply: messageSchema.nullable(),
  error: z.string().nullable(),
});
type Outcome = z.infer<typeof receiptSchema>;

export interface Turn {
  outcome: Promise<Outcome>;
  /** Reports that a run has changed, so that the next poll happens at once. */
  nudge(): void;
  stop(): Promise<unknown>;
}

/** Retries a call while Kira restarts. Every call that it is given is safe to repeat. */
async function patiently<T>(attempt: () => Promise<T>): Promise<T> {
  for (const deadline = Date.now() + MINUTE; ; await pause(SECOND / 2)) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof UserError && error.code === 'unavailable') || Date.now() > deadline) throw error;
    }
  }
}

export function startTurn(remote: Remote, sessionId: string, text: string, onRun?: (runId: string) => void): Turn {
  const id = crypto.randomUUID();
  const query = `?${new URLSearchParams({ sessionId })}`;
  const sent = patiently(() => call(remote, '/messages', z.object({ id: z.string() }), { id, sessionId, text }));
  const wakeup = createWakeup();
  async function wait(): Promise<Outcome> {
    for (;;) {
      const receipt = await patiently(() => call(remote, `/messages/${id}${query}`, receiptSchema));
      if (receipt.runId) onRun?.(receipt.runId);
      if (receipt.status !== 'open') return receipt;
      await wakeup.wait(SECOND);
    }
  }

  return {
    outcome: sent.then(wait),
    nudge: wakeup.wake,
    stop: () => sent.then(() => call(remote, `/messages/${id}/cancel${query}`, z.unknown(), {})).then(wakeup.wake),
  };
}
