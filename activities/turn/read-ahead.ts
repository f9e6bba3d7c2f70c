// Temporal takes longer to schedule a quick read than to run it. So a reply's first such calls run in the activity of the model call.
// Each is a step of its own all the same. If the worker dies, the workflow schedules whatever is left.

import { settleAll } from '../../core/async.ts';
import { type Plan, QUICK_TOOL_MS } from '../../core/orchestration.ts';
import type { Context } from '../../features/context.ts';
import { beginStep, giveUpLease } from '../../features/steps/step.ts';
import type { Tx } from '../../store/db.ts';
import { isQuickRead } from '../tools/registry.ts';
import { type Asked, runCall, stepOfCall } from './act.ts';

/** Runs the reads, once the model's step has ended with the plan `stored`, and resolves to what is left of that plan. */
export type ReadAhead = (stored: Plan) => Promise<Plan>;

/** Takes the reads' leases in the transaction that stores the reply, which saves each a commit. `signal` is the model call's. */
export async function beginReads(context: Context, tx: Tx, asked: Asked, plan: Plan, signal: AbortSignal): Promise<ReadAhead | undefined> {
  if (plan.next !== 'act') return undefined;
  const [reads, ...rest] = plan.batches;
  if (!reads?.every(({ tool }) => isQuickRead(tool))) return undefined;
  const begun = await settleAll(
    reads.map(async ({ index }) => {
      const step = stepOfCall(asked, index);
      return { step, lease: await beginStep(context, tx, step) };
    }),
  );

  /** Lets whoever makes the calls next begin at once. */
  async function giveUp(): Promise<void> {
    for (const { step, lease } of begun) if (lease) await giveUpLease(context, step, lease.leaseId);
  }

  return async (stored) => {
    // Any other object was read from Postgres. It may be another attempt's plan, or this one's after a commit that went unanswered.
    if (stored !== plan) return giveUp().then(() => stored);
    const calls = begun.map(({ step, lease }) => {
      const current = lease && { ...lease, isEnding: lease.isEnding || signal.reason === 'stopped' };
      return runCall(context, asked, { ...step, limitMs: QUICK_TOOL_MS, lease: current }, 1);
    });
    const acted = await settleAll(calls).catch((error) => giveUp().then(() => Promise.reject(error)));
    const isWaiting = acted.some(({ waitMs }) => waitMs !== undefined);
    const names = reads.map(({ tool }, position) => (acted[position]?.error ? `${tool} (failed)` : tool));
    return isWaiting ? plan : { ...plan, batches: rest, read: names };
  };
}
