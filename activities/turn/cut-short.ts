// What a run leaves open when it ends early.
import { settleApprovals } from '../../features/guard/approvals.ts';
import { settleQuestions } from '../../features/questions/questions.ts';
import type { Run } from '../../features/runs/runs.ts';
import { abandonSteps } from '../../features/runs/steps.ts';
import type { Tx } from '../../store/db.ts';

/** Fails the run's unfinished steps with this reason, and cancels the approvals and questions that they wait for. */
export async function cutShort(tx: Tx, run: Run, reason: string): Promise<void> {
  await abandonSteps(tx, run, reason);
  await settleApprovals(tx, { runId: run.id }, 'cancelled');
  await settleQuestions(tx, { runId: run.id }, 'cancelled');
}
