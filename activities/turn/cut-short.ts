// What a run leaves open when it ends early.
import { callsOf, type ToolResult } from '../../core/transcript.ts';
import { appendEntry } from '../../features/chat/transcript.ts';
import { type Approval, settleApprovals } from '../../features/guard/approvals.ts';
import { settleQuestions } from '../../features/questions/questions.ts';
import type { Run } from '../../features/runs/runs.ts';
import { abandonSteps, actKey, outlineSteps, type StepOutline, thinkKey, wholeReplyOf } from '../../features/runs/steps.ts';
import type { Sql, Tx } from '../../store/db.ts';

const NOT_RUN = 'Tool Error: not run, because the turn ended first.';

/** A call without a result reads as one whose outcome is unknown. But a call that never began, or still waited for approval, did nothing. */
async function answerUnrunCalls(sql: Sql, run: Run, steps: StepOutline[], unapproved: Approval[]): Promise<void> {
  const round = steps.findLast((step) => step.key === thinkKey(step.round))?.round ?? 0;
  const results = callsOf(await wholeReplyOf(sql, run.id, round)).flatMap(({ id }, index): ToolResult[] => {
    const step = steps.find(({ key }) => key === actKey(round, index));
    // A request for a part of a call, such as a redirect, comes when the call has begun.
    const isUnrun = !step || (step.status === 'waiting' && unapproved.some(({ stepKey, part }) => stepKey === step.key && !part));
    return isUnrun ? [{ type: 'tool_result', tool_use_id: id, content: NOT_RUN, is_error: true }] : [];
  });
  if (results.length > 0) await appendEntry(sql, run, 'tool', results);
}

/** Fails the run's unfinished steps with this reason, and cancels the approvals and questions that they wait for. */
export async function cutShort(tx: Tx, run: Run, reason: string): Promise<void> {
  const steps = await outlineSteps(tx.sql, run.id);
  await abandonSteps(tx, run, reason);
  const cancelled = await settleApprovals(tx, { runId: run.id }, 'cancelled');
  await settleQuestions(tx, { runId: run.id }, 'cancelled');
  await answerUnrunCalls(tx.sql, run, steps, cancelled);
}
