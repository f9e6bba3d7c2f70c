// Closes a run. The reply, its outbox row and the closing of the inbox row commit together.

import type { Finished, Interruption, RunOutcome } from '../../core/orchestration.ts';
import { textBlock } from '../../core/transcript.ts';
import type { ToolCallView } from '../../core/views/chat.ts';
import { giveReceipt } from '../../features/activity/receipts.ts';
import { closeRowsOfRun, waitingRows } from '../../features/chat/inbox.ts';
import { addMessage, say } from '../../features/chat/messages.ts';
import { lockSessionOfRun } from '../../features/chat/sessions.ts';
import { appendEntry, withholdRun } from '../../features/chat/transcript.ts';
import type { Context } from '../../features/context.ts';
import { finishJobTurn } from '../../features/jobs/finish.ts';
import { finishHeartbeat } from '../../features/jobs/heartbeat.ts';
import { reportToParent, stopSubagentsOf } from '../../features/runs/background.ts';
import { cancelFromTemporal } from '../../features/runs/cancel.ts';
import { endRunEarly } from '../../features/runs/control.ts';
import { outcomeOf } from '../../features/runs/describe.ts';
import { kindOfRun } from '../../features/runs/kinds.ts';
import { isExtractionDue, startMaintenance } from '../../features/runs/maintenance.ts';
import { closeBackgroundRun, closeRun, type Ending, loadRun, type Run, turnsOfChain } from '../../features/runs/runs.ts';
import { abandonSteps, findStep, outlineSteps, type StepOutline, spokenIn, unfinishedTextOf } from '../../features/runs/steps.ts';
import { finishTask, recordEnd } from '../../features/tasks/finish.ts';
import { type Sql, type Tx, transact } from '../../store/db.ts';
import { audienceOf } from '../tools/audience.ts';
import { cutShort } from './cut-short.ts';
import { CRASHED } from './endings.ts';

/** Where the last words of a run go, if not into a chat as a reply. */
const FINISHERS: Partial<Record<Run['kind'], (context: Context, tx: Tx, run: Run, result: string) => Promise<void>>> = {
  subagent: (_context, tx, run, result) => reportToParent(tx, run, result),
  job: (context, tx, run, result) => finishJobTurn(context, tx, run, result).then(() => recordEnd(tx, run, result)),
  task: finishTask,
  heartbeat: finishHeartbeat,
};

const SILENT = 'The model finished without writing a reply.';

const interrupt = (context: Context, runId: string, interruption: Interruption): Promise<void> =>
  interruption === 'crashed' ? endRunEarly(context.db, runId, CRASHED) : cancelFromTemporal(context, runId);

/** Once a chain of sub-agents has used its budget up, each late report ends the same way. The chat is told only the first time. */
async function isToldAlready(sql: Sql, { id, ending, rootRunId }: Run, modelCalls: number): Promise<boolean> {
  if (ending?.cause !== 'budget' || !rootRunId || modelCalls > 0) return Boolean(ending?.told);
  return (await turnsOfChain(sql, rootRunId)).some((other) => other.id !== id && other.ending?.cause === 'budget');
}

/** Ends what a run that was cut short has left open. */
async function cleanUpAfter(tx: Tx, run: Run, { text, withhold }: Ending): Promise<void> {
  await cutShort(tx, run, text);
  // The model reads what the user was told, so that it does not take the request up again unasked.
  if (kindOfRun(run).isConversation) await appendEntry(tx.sql, run, 'assistant', [textBlock(text)]);
  if (withhold) await withholdRun(tx.sql, run.id);
}

/** What the dashboard showed of a turn that was cut short stays there. No chat app is sent it. */
async function keepShown(tx: Tx, run: Run, { text, told }: Ending, spoken: string[], toolCalls: ToolCallView[]): Promise<void> {
  const written = [...spoken, await unfinishedTextOf(tx.sql, run.id)].filter(Boolean).join('\n\n');
  // If the turn goes on to explain its end, that notice lists the calls.
  const calls = told ? toolCalls : [];
  if (!written && calls.length === 0) return;
  const content = written ? { text: `${written.trimEnd()} …` } : { text, notice: true };
  await addMessage(tx, { ...run, address: null }, { role: 'assistant', toolCalls: calls, ...content });
}

/** `spoken` is what the model said in each round. Text beside a tool call is part of the reply, since it is often the answer itself. */
async function replyInChat(tx: Tx, run: Run, steps: StepOutline[], spoken: string[]): Promise<void> {
  const { sql } = tx;
  const { id, sessionId, ending } = run;
  const reply = ending ? '' : spoken.filter(Boolean).join('\n\n');
  const notice = run.kind === 'compaction' ? (await findStep(sql, id, 'compact-0-0'))?.output : SILENT;
  const toolCalls = steps
    .filter(({ kind }) => kind === 'tool')
    .map(({ name, status }): ToolCallView => ({ name, status: status === 'completed' ? status : 'failed' }));
  if (ending && !ending.withhold) await keepShown(tx, run, ending, spoken, toolCalls);
  const isTold = await isToldAlready(sql, run, spoken.length);
  await Promise.all([
    !isTold && say(tx, run, { text: ending?.text ?? (reply || notice || SILENT), notice: !reply, toolCalls, buttons: ending?.buttons }),
    closeRowsOfRun(sql, sessionId, id),
  ]);
  const [, isDue] = await Promise.all([closeRun(tx, id, ending?.status ?? 'completed'), isExtractionDue(sql, run)]);
  tx.emit('status', { sessionId, text: 'idle' });
  if (isDue) await startMaintenance(tx, 'extraction', run);
}

async function close(context: Context, tx: Tx, id: string): Promise<void> {
  const { sql } = tx;
  const [, run, steps, spoken] = await Promise.all([lockSessionOfRun(sql, id), loadRun(sql, id), outlineSteps(sql, id), spokenIn(sql, id)]);
  if (run.endedAt) return;
  const [{ ending }, { stopsSubagents }] = [run, kindOfRun(run)];
  if (ending) await cleanUpAfter(tx, run, ending);
  // Before the run's own row is locked, which is the order in which a sub-agent that ends takes the two.
  if (stopsSubagents === 'when it ends' || (stopsSubagents && ending)) await stopSubagentsOf(tx, run);
  const finisher = FINISHERS[run.kind];
  if (finisher) {
    // A job that ends on an empty message has nothing to say, whatever it wrote beside its tool calls.
    const result = (run.kind === 'job' && !ending ? spoken.at(-1) : spoken.findLast(Boolean)) ?? '';
    await Promise.all([closeRun(tx, id, ending?.status ?? 'completed', result), closeRowsOfRun(sql, run.sessionId, id)]);
    await finisher(context, tx, run, result);
  } else await replyInChat(tx, run, steps, spoken);
  const hasActed = run.runtime || steps.some(({ kind }) => kind === 'tool');
  if (hasActed && kindOfRun(run).isConversation) await giveReceipt(context, tx, run, () => audienceOf(context, tx, run));
}

export async function finishRun(context: Context, runId: string, interruption?: Interruption): Promise<Finished> {
  const { db, log } = context;
  if (interruption) await interrupt(context, runId, interruption);
  await transact(db, (tx) => close(context, tx, runId));
  const closed = await loadRun(db, runId);
  const { sessionId, kind, status, startedAt } = closed;
  const waiting = await waitingRows(db, sessionId, 1);
  log.info({ sessionId, kind, status, ms: Date.now() - startedAt.getTime() }, `A ${kind} run in ${sessionId} ended: ${status}`);
  return { isLast: waiting.length === 0, outcome: outcomeOf(context, closed) };
}

/** Closes a maintenance run whose activity could not. */
export async function giveUp(context: Context, runId: string, interruption: Interruption): Promise<RunOutcome> {
  await interrupt(context, runId, interruption);
  const run = await loadRun(context.db, runId);
  await transact(context.db, async (tx) => (await closeBackgroundRun(tx, runId)) && abandonSteps(tx, run, run.ending?.text ?? ''));
  return outcomeOf(context, run);
}
