// A quick call that only reads is over in less time than Temporal takes to schedule it, so the model call's activity makes it too.
import type { Plan, Round } from '../../core/orchestration.ts';
import type { Context } from '../../store/context.ts';
import { isQuickRead } from '../tools/registry.ts';
import { act } from './act.ts';

/** Makes the plan's first calls if they are of that kind, and returns what is left. Each is still a step of its own. */
export async function readAhead(context: Context, round: Round, plan: Plan): Promise<Plan> {
  if (plan.next !== 'act') return plan;
  const [first, ...rest] = plan.batches;
  if (!first?.every(({ tool }) => isQuickRead(tool))) return plan;
  const outcomes = await Promise.allSettled(first.map(({ index }) => act(context, round, index)));
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  const isWaiting = outcomes.some((outcome) => outcome.status === 'fulfilled' && outcome.value.waitMs !== undefined);
  return isWaiting ? plan : { next: 'act', batches: rest, read: [...new Set(first.map(({ tool }) => tool))] };
}
