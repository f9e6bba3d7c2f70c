// Temporal takes longer to schedule a quick read than to run it. So a reply's first such calls run in the activity of the model call.
// Each is a step of its own all the same. If the worker dies, the workflow schedules whatever is left.

import { settleAll } from '../../core/async.ts';
import { type Plan, QUICK_TOOL_MS } from '../../core/orchestration.ts';
import type { Context } from '../../features/context.ts';
import { beginStep } from '../../features/steps/step.ts';
import type { Tx } from '../../store/db.ts';
import { isQuickRead } from '../tools/registry.ts';
import { type Asked, runCall, stepOfCall } from './act.ts';

export interface BegunReads {
  /** The plan that they are part of. */
  plan: Plan;
  /** Call this once their leases have committed. It resolves to the rest of the plan. */
  run(): Promise<Plan>;
}

/** Takes the reads' leases in the transaction that stores the reply, which saves each a commit. */
export async function beginReads(context: Context, tx: Tx, asked: Asked, plan: Plan): Promise<BegunReads | undefined> {
  if (plan.next !== 'act') return undefined;
  const [reads, ...rest] = plan.batches;
  if (!reads?.every(({ tool }) => isQuickRead(tool))) return undefined;
  const leases = await settleAll(reads.map(({ index }) => beginStep(context, tx, stepOfCall(asked, index))));
  return {
    plan,
    async run() {
      const acted = await settleAll(
        reads.map(({ index }, position) => runCall(context, asked, index, { tries: 1, limitMs: QUICK_TOOL_MS, lease: leases[position] })),
      );
      const isWaiting = acted.some(({ waitMs }) => waitMs !== undefined);
      const names = reads.map(({ tool }, position) => (acted[position]?.error ? `${tool} (failed)` : tool));
      return isWaiting ? plan : { ...plan, batches: rest, read: names };
    },
  };
}
