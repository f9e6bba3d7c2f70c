// One model call of a turn. Returns what the workflow should do next.

import { routesOf } from '../../core/agent.ts';
import type { Plan, Round } from '../../core/orchestration.ts';
import { callsOf } from '../../core/transcript.ts';
import { doesLongCachePay } from '../../features/budgets/long-cache.ts';
import { loadConversation } from '../../features/chat/conversations.ts';
import { loadEntries, loadPrompt } from '../../features/chat/transcript.ts';
import type { Context } from '../../features/context.ts';
import type { FailureKind, ModelFailure } from '../../features/models/failure.ts';
import { endRunEarly } from '../../features/runs/control.ts';
import { type Ending, loadRun, type Run, resumeRun } from '../../features/runs/runs.ts';
import { CUT_SHORT, outlineSteps, type StepOutline, thinkKey } from '../../features/runs/steps.ts';
import { missingAgent } from '../../features/settings/settings.ts';
import { modelFailureOf } from '../../features/steps/auxiliary-call.ts';
import { streamDeltas } from '../../features/steps/deltas.ts';
import { type Attempt, handOver, runStep, SHUTDOWN, stepFailed } from '../../features/steps/step.ts';
import { transact } from '../../store/db.ts';
import { runOnRuntime } from '../runtimes/step.ts';
import { planCalls } from '../tools/registry.ts';
import { askedIn } from './act.ts';
import { callModel, firstRequestOf, type Question } from './call-model.ts';
import { tellOfChanges } from './changes-of-model.ts';
import { afterOverflow, beforeCall } from './compaction-policy.ts';
import { failed, limitReached, stepLimitOf } from './endings.ts';
import { takeSteering } from './next-rows.ts';
import { failWithOutage } from './outage.ts';
import { planBeforeModel } from './prepare.ts';
import { beginReads, type ReadAhead } from './read-ahead.ts';
import { keepReply } from './reply.ts';

const DELIVER: Plan = { next: 'deliver' };

/** What Temporal is told of a call that ends its turn. The API's own words may quote the request. */
const FAILURES: Record<Exclude<FailureKind, 'passing'>, string> = {
  account: "The model's API refused the key or the account, or has no such model",
  budget: 'A budget is used up, so the model was not called',
  overflow: 'The request is too long for the model',
  rejected: "The model's API refused the request",
};

export async function think(context: Context, { runId, round }: Round): Promise<Plan> {
  const { db } = context;
  const [run, steps] = await Promise.all([loadRun(db, runId), outlineSteps(db, runId)]);
  const preparation = await planBeforeModel(context, run, steps);
  if (preparation) return preparation;
  if (run.resumeAt) await transact(db, (tx) => resumeRun(tx, runId));
  const ending = reasonToStop(context, run, round, steps);
  if (ending) return endRunEarly(db, runId, ending).then(() => DELIVER);
  if (run.runtime) return runOnRuntime(context, run, run.runtime, thinkKey(0));

  const isFirstAttempt = !steps.some(({ key }) => key === thinkKey(round));
  const question = await loadQuestion(context, run, round, isFirstAttempt, steps);
  return (isFirstAttempt && beforeCall(question, steps)) || askAndKeep(context, question, steps);
}

function reasonToStop({ settings }: Context, run: Run, round: number, steps: StepOutline[]): Ending | undefined {
  const missing = missingAgent(settings, run.scope.agent);
  if (missing) return { status: 'failed', cause: 'no agent', text: missing };
  const earlier = steps.filter((step) => step.round < round);
  return limitReached(stepLimitOf(run, settings.agent(run.scope.agent), settings.config()), round, earlier);
}

/** Messages that steer the turn join it only before a round's first attempt, so that a retry asks the same question. */
async function loadQuestion(context: Context, run: Run, round: number, isFirstAttempt: boolean, steps: StepOutline[]): Promise<Question> {
  const { db, settings } = context;
  const agent = settings.agent(run.scope.agent);
  const [prompt, conversation] = await Promise.all([
    loadPrompt(db, run.promptId),
    loadConversation(db, run.conversationId),
    isFirstAttempt && round > 0 && takeSteering(context, run),
  ]);
  const [entries, isCacheLong] = await Promise.all([
    loadEntries(db, conversation.window, run.id),
    // A turn keeps to the cache that its last call was answered with.
    steps.findLast((step) => step.isCacheLong !== null)?.isCacheLong ?? doesLongCachePay(context, run, routesOf(agent, run.route)[0] ?? ''),
  ]);
  return { run, round, agent, prompt, conversation, entries, isCacheLong };
}

/** The model call is a step, so its reply is stored once and never paid for again. */
async function askAndKeep(context: Context, question: Question, steps: StepOutline[]): Promise<Plan> {
  const { round, run } = question;
  const step = { runId: run.id, sessionId: run.sessionId, key: thinkKey(round), round, status: 'agent thinking' };
  // An answer replaces this with the request that it answered. Until then, and after a failure, this one can be shown.
  const input = { ...firstRequestOf(question), route: routesOf(question.agent, run.route)[0] };
  let readAhead: ReadAhead | undefined;
  const plan = await runStep<Plan>(context, { ...step, kind: 'model', name: 'think', input }, async (attempt) => {
    const deltas = streamDeltas(context, { sessionId: run.sessionId, runId: run.id, step: String(round) });
    try {
      const { answer, refs } = await attempt.bounded(callModel(context, attempt, question, deltas));
      const batches = await planCalls(context, run.scope, callsOf(answer.blocks));
      return await attempt.finish(
        async (tx) => {
          await tellOfChanges(context, tx, question, answer, refs.window);
          return keepReply(tx, question, { answer, refs, batches });
        },
        async (tx, planned) => {
          readAhead = await beginReads(context, tx, askedIn(run, round, answer.blocks), planned, attempt.signal);
        },
      );
    } catch (error) {
      if (attempt.signal.reason === 'stopped' && deltas.text().trim())
        return attempt.finish({ status: 'failed', result: DELIVER, summary: CUT_SHORT, output: deltas.text() });
      return recover(context, attempt, question, steps, modelFailureOf(error));
    }
  });
  return readAhead?.(plan) ?? plan;
}

async function recover(
  context: Context,
  attempt: Attempt<Plan>,
  question: Question,
  steps: StepOutline[],
  failure: ModelFailure,
): Promise<Plan> {
  const { run } = question;
  const end = (output: string, ending?: Ending): Promise<Plan> =>
    attempt.finish({ status: 'failed', result: DELIVER, output }, async (tx) => ending && endRunEarly(tx.sql, run.id, ending));
  if (attempt.signal.reason === SHUTDOWN) throw await attempt.release().then(handOver);
  if (attempt.timeout) {
    const text = `I stopped, because the model ${attempt.timeout}.`;
    throw await end(text, { status: 'failed', cause: 'model', text }).then(() => stepFailed(`The model ${attempt.timeout}`));
  }
  if (attempt.signal.aborted) return end('Stopped.');
  if (failure.kind === 'passing') return failWithOutage(context, run, attempt, failure);
  const way = failure.kind === 'overflow' ? afterOverflow(question, steps) : failed(failure);
  if ('next' in way) {
    await attempt.note(`${failure.message}; compacting`);
    return attempt.release().then(() => way);
  }
  await end(failure.message, way);
  throw stepFailed(FAILURES[failure.kind]);
}
