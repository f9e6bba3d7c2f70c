// The turn loop, shared by chats, sub-agents and jobs: think, act, repeat, deliver.

import { CancellationScope, isCancellation, workflowInfo } from '@temporalio/workflow';
import type { Plan, PlannedCall, Round } from '../core/orchestration.ts';
import { allToTheEnd } from '../core/settled.ts';
import { startAsChild } from './children.ts';
import type { Wakes } from './signals.ts';
import { local, regular } from './steps.ts';

/** A turn left `unfinished` is picked up again from Postgres, by this workflow's successor or after a hold. After the `last`, the inbox was empty. */
export type TurnEnd = 'finished' | 'last' | 'unfinished';

/** A worker that takes over must replay the history within one workflow task. At Temporal's own limit of 4,096 events it could not. */
export const isHistoryLong = (): boolean => workflowInfo().historyLength > 150;

export async function runTurn(start: Round, wakes: Wakes): Promise<TurnEnd> {
  try {
    if ((await wakes.stoppable(start.runId, () => thinkAndAct(start, wakes))) === 'unfinished') return 'unfinished';
    // Histories from before `deliver` had a result hold none.
    const delivered = await CancellationScope.nonCancellable(() => local('deliver').deliver(start.runId));
    return delivered?.isLast ? 'last' : 'finished';
  } catch (error) {
    await deliverAfter(start.runId, error);
    return 'finished';
  }
}

/** Even a turn that was cancelled or broke down ends in an explanation. */
export async function deliverAfter(runId: string, error: unknown): Promise<void> {
  await CancellationScope.nonCancellable(() => local('deliver').deliver(runId, isCancellation(error) ? 'cancelled' : 'crashed'));
}

async function thinkAndAct({ runId, round: first }: Round, wakes: Wakes): Promise<TurnEnd> {
  let summary = 'think';
  for (let round = first; ; round += 1) {
    const plan = await think({ runId, round }, summary, wakes);
    if (plan.next === 'hold') return 'unfinished';
    // A step that was cancelled still returns, with what it had.
    if (CancellationScope.current().consideredCancelled) await CancellationScope.current().cancelRequested;
    if (plan.next === 'deliver') return 'finished';
    summary = plan.read ? `think after ${plan.read.join(', ')}` : 'think';
    for (const batch of plan.batches) await allToTheEnd(batch.map((call) => act({ runId, round }, call, wakes)));
    if (isHistoryLong()) return 'unfinished';
  }
}

/** Compacts the context first, as often as the model call asks for it. A runtime may first wait for approval. */
async function think(round: Round, summary: string, wakes: Wakes): Promise<Exclude<Plan, { next: 'compact' | 'wait' }>> {
  for (;;) {
    const seen = wakes.count;
    const plan = await regular(summary).think(round);
    if (plan.next === 'compact') await regular('compact').compact(round, plan.pass);
    else if (plan.next === 'wait') await wakes.after(seen, plan.waitMs);
    else return plan;
  }
}

/** A call that waits, for an approval or for sub-agents, holds no worker: it is asked again at the next wake. */
async function act(round: Round, { index, tool, quick }: PlannedCall, wakes: Wakes): Promise<void> {
  for (;;) {
    const seen = wakes.count;
    const { waitMs, start } = await (quick ? local(tool) : regular(tool)).act(round, index);
    if (start) await startAsChild(start);
    if (waitMs === undefined) return;
    await wakes.after(seen, waitMs);
  }
}
