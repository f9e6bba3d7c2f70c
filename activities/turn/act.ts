// One tool call. Whatever happens, the model gets a result to read.

import { createHash } from 'node:crypto';
import { ApplicationFailure } from '@temporalio/activity';
import { settleAll } from '../../core/async.ts';
import { messageOf, TransientError, UserError } from '../../core/errors.ts';
import { literally } from '../../core/fences.ts';
import type { Acted, Round, Wait } from '../../core/orchestration.ts';
import { rulesOf } from '../../core/scope.ts';
import { clip, oneLine } from '../../core/text.ts';
import { type Block, callsOf, type ToolCall } from '../../core/transcript.ts';
import { validate } from '../../core/validate.ts';
import { announce } from '../../features/chat/messages.ts';
import { ownersReplyTarget } from '../../features/chat/owner.ts';
import { appendEntry } from '../../features/chat/transcript.ts';
import type { Context } from '../../features/context.ts';
import { addBlob } from '../../features/documents/blobs.ts';
import { putBackAfterCrash } from '../../features/guard/commands.ts';
import { clearWake } from '../../features/runs/control.ts';
import { loadRun, type Run } from '../../features/runs/runs.ts';
import { actKey, isFinished, outlineSteps, wholeReplyOf } from '../../features/runs/steps.ts';
import { type Attempt, handOver, runStep, SHUTDOWN, type StepToRun } from '../../features/steps/step.ts';
import { openWorkspace } from '../../features/workspace/workspace.ts';
import { isOutage, type Tx } from '../../store/db.ts';
import { exec } from '../tools/exec.ts';
import { mcpOffer } from '../tools/mcp/offer.ts';
import { unwrapped } from '../tools/mcp/on-demand.ts';
import { fitOutput } from '../tools/output.ts';
import { toolsFor } from '../tools/registry.ts';
import type { ToolContext, ToolOutput, Transaction } from '../tools/tool.ts';
import type { Call } from './approval.ts';
import { guard, Held, type Siblings } from './guard.ts';

const toolError = (text: string, errorKind?: string): ToolOutput => ({ text, isError: true, errorKind });

const unknown = (text: string, errorKind: string): ToolOutput => ({ ...toolError(text, errorKind), isUnknown: true });

const UNKNOWN_OUTCOME = unknown(
  'Kira was interrupted while this call was running, so its outcome is unknown. It was not run again: check what happened before you repeat it.',
  'The call was interrupted, so its outcome is unknown',
);
const STOPPED = 'The turn was stopped';

/** A reply of the model's, with its calls as they are to run. */
export interface Asked {
  run: Run;
  round: number;
  calls: ToolCall[];
}

/** The step of the call at `index` in its reply. */
interface CallStep extends StepToRun {
  index: number;
}

/** `error` says in fixed words what went wrong, if this attempt has stored an error. */
type Outcome = Acted & { error?: string };

export const askedIn = (run: Run, round: number, reply: Block[]): Asked => ({ run, round, calls: callsOf(reply).map(unwrapped) });

function callAt({ calls }: Asked, index: number): ToolCall {
  const call = calls[index];
  if (!call) throw ApplicationFailure.nonRetryable('The model asked for no such call');
  return call;
}

/** The calls of a reply that have no result yet and could run, so that all which need approval can share a card. */
async function openCalls({ db, run, tools }: ToolContext, round: number, calls: ToolCall[]): Promise<Call[]> {
  const steps = await outlineSteps(db, run.id);
  return calls.flatMap(({ name, input, isAltered }, index) => {
    const [stepKey, tool] = [actKey(round, index), tools.find((known) => known.name === name)];
    const isOver = steps.some((step) => step.key === stepKey && isFinished(step));
    const parsed = tool?.schema.safeParse(input);
    return tool && parsed?.success && !isOver && !isAltered ? { tool, args: parsed.data, stepKey, part: '' } : [];
  });
}

export function stepOfCall(asked: Asked, index: number): CallStep {
  const [{ run, round }, { name, input }] = [asked, callAt(asked, index)];
  const mainArgument = Object.values({ ...Object(input), purpose: undefined }).find((value) => typeof value === 'string') ?? '';
  const fingerprint = createHash('sha256')
    .update(JSON.stringify([name, input]))
    .digest('base64url');
  const shown = { name: clip(name, 64), summary: clip(oneLine(mainArgument), 120), status: `executing: ${clip(name, 64)}` };
  return { runId: run.id, sessionId: run.sessionId, key: actKey(round, index), round, index, kind: 'tool', input, fingerprint, ...shown };
}

/** The workflow names a call by position alone. What to run is read from Postgres. */
export async function act(context: Context, { runId, round }: Round, index: number, tries: number): Promise<Outcome> {
  const [run, reply] = await Promise.all([loadRun(context.db, runId), wholeReplyOf(context.db, runId, round)]);
  if (run.endedAt) return {};
  if (run.poked) await clearWake(context.db, runId);
  const asked = askedIn(run, round, reply);
  return runCall(context, asked, stepOfCall(asked, index), tries);
}

/** `tries` is how often the call may fail for a passing reason. */
export async function runCall(context: Context, asked: Asked, step: CallStep, tries: number): Promise<Outcome> {
  const { run, round, calls } = asked;
  const call = callAt(asked, step.index);
  const tools = [...toolsFor(context, run.scope), ...(await mcpOffer(context, run.scope)).tools];

  let error: string | undefined;
  const acted = await runStep<Acted>(context, step, async (attempt) => {
    const { signal, startedAt, isFirstTry } = attempt;
    const agent = context.settings.agent(run.scope.agent);
    const workspace = openWorkspace(context.home.workspace, rulesOf(run.scope));
    const toolContext: ToolContext = { ...context, run, agent, tools, workspace, signal, stepKey: step.key, startedAt, isFirstTry };
    const siblings = calls.length > 1 ? () => openCalls(toolContext, round, calls) : undefined;
    const output = await outputOf(call, siblings, toolContext, attempt, tries);
    if ('waitMs' in output) return attempt.release().then(() => output);

    const keep = (give: (tx: Tx) => Promise<ToolOutput>): Promise<Acted> =>
      attempt.finish(async (tx) => {
        const {
          text,
          isError = false,
          errorKind = 'The tool returned an error',
          commit,
          start,
          limit,
          media = [],
          isUnknown,
        } = await give(tx);
        const content = await fitOutput(toolContext, isError ? `Tool Error: ${text}` : text, limit);
        if (isUnknown) await tellOfUnknown(toolContext, tx, call);
        for (const { block, bytes } of media) await addBlob(tx.sql, block.id, bytes);
        const result = { type: 'tool_result', tool_use_id: call.id, content, is_error: isError } as const;
        await settleAll([appendEntry(tx.sql, run, 'tool', [result, ...media.map(({ block }) => block)]), commit?.(tx)]);
        error = isError ? errorKind : undefined;
        return { status: isError ? 'failed' : 'completed', result: { start }, output: content };
      });
    const give = async (tx: Tx): Promise<ToolOutput> =>
      'text' in output ? output : { text: await output.transaction(tx), start: output.start };
    return keep(give).catch((thrown) =>
      isOutage(thrown) ? Promise.reject(thrown) : keep(async () => errorOf(thrown, call.name, toolContext)),
    );
  });
  return { ...acted, error };
}

async function tellOfUnknown(context: ToolContext, tx: Tx, { name, input }: ToolCall): Promise<void> {
  const tool = context.tools.find((known) => known.name === name);
  const parsed = tool?.ifUnknown && tool.schema.safeParse(input);
  const text = parsed?.success && tool?.ifUnknown?.(parsed.data);
  if (text) await announce(tx, await ownersReplyTarget(context, tx.sql), literally(text));
}

function errorOf(error: unknown, tool: string, { log, run }: ToolContext): ToolOutput {
  if (error instanceof UserError) return toolError(error.message, 'The tool refused the call or its arguments');
  if (error instanceof TransientError) return toolError(error.message, 'A service that the tool needs kept failing');
  log.warn({ err: error, runId: run.id, tool }, 'A tool failed');
  return toolError(messageOf(error), "The tool failed; Kira's log has the error");
}

async function outputOf(
  call: ToolCall,
  siblings: Siblings,
  context: ToolContext,
  attempt: Attempt<Acted>,
  tries: number,
): Promise<ToolOutput | Transaction | Wait> {
  const { signal, wasAbandoned } = attempt;
  const tool = context.tools.find(({ name }) => name === call.name);
  if (wasAbandoned && call.name === exec.name) await putBackAfterCrash(context, context.run);
  if (!tool) {
    const names = context.tools.flatMap(({ name, isUnlisted }) => (isUnlisted ? [] : [name])).join(', ');
    const text = `there is no tool "${clip(call.name, 64)}" here. You have: ${names || 'none'}.`;
    return wasAbandoned ? UNKNOWN_OUTCOME : toolError(text, 'The session has no such tool');
  }
  if (signal.reason === SHUTDOWN && !wasAbandoned) throw await attempt.release().then(handOver);
  if (signal.aborted) return wasAbandoned ? UNKNOWN_OUTCOME : toolError('not run, because the turn was stopped.', STOPPED);
  if (call.isAltered) return wasAbandoned ? UNKNOWN_OUTCOME : toolError('not run, because the owner had something in it forgotten.');
  let mayRepeat = tool.repeatable || !wasAbandoned;
  try {
    const args = validate(tool.schema, call.input, `bad arguments for ${tool.name}`);
    // If an earlier attempt has done the work, the call may no longer make sense.
    const cleared = await attempt
      .bounded(guard(tool, args, context, siblings))
      .catch((error) =>
        !mayRepeat && (error instanceof UserError || error instanceof TransientError) ? UNKNOWN_OUTCOME : Promise.reject(error),
      );
    if (!('judged' in cleared)) return cleared;
    if (!mayRepeat) return UNKNOWN_OUTCOME;
    mayRepeat = tool.repeatable;
    const output = await attempt.bounded(tool.run(args, cleared));
    return typeof output === 'string' ? { text: output } : output;
  } catch (error) {
    if (error instanceof Held) return error.outcome;
    if (signal.reason === SHUTDOWN && mayRepeat) throw await attempt.release().then(handOver);
    if (signal.reason === SHUTDOWN) return UNKNOWN_OUTCOME;
    if (attempt.timeout) return unknown(`the call ${attempt.timeout}, so its outcome is unknown.`, `The tool ${attempt.timeout}`);
    if (signal.aborted) return toolError('stopped before it finished.', STOPPED);
    if (error instanceof TransientError && mayRepeat && attempt.failures + 1 < tries) return attempt.retry(error.message);
    if (isOutage(error) && mayRepeat) throw await attempt.release().then(() => error);
    // The work may be done, by this attempt or an earlier one, and a plain error would have the model do it again.
    return isOutage(error) ? UNKNOWN_OUTCOME : errorOf(error, tool.name, context);
  }
}
