// Gets one usable reply from the model, repairing a history that the API refuses and retrying a reply that was cut.

import { type Agent, routesOf } from '../../core/agent.ts';
import { callsOf, type Entry, type Prompt, type Window } from '../../core/transcript.ts';
import type { Conversation } from '../../features/chat/conversations.ts';
import type { Context } from '../../features/context.ts';
import { ModelFailure } from '../../features/models/failure.ts';
import { type RequestRefs, requestOf } from '../../features/models/request.ts';
import { kindOfRun } from '../../features/runs/kinds.ts';
import type { Run } from '../../features/runs/runs.ts';
import { thinkKey } from '../../features/runs/steps.ts';
import { type Answer, type AskOptions, askModel } from '../../features/steps/ask-model.ts';
import type { DeltaStream } from '../../features/steps/deltas.ts';
import type { Attempt } from '../../features/steps/step.ts';

const MAX_TOKENS = 16_000;
// A call in flight holds its whole max_tokens against the budgets, and shared sessions have small ones.
const MAX_TOKENS_SHARED = 6000;
const MAX_TOKENS_RETRY = 64_000;

/** The next, harsher form of the history to try: first without thinking if that was the complaint, then as plain text. */
function repaired({ window, until }: RequestRefs, complaint: string): Window | undefined {
  if (/thinking|signature|reasoning|encrypted|\brs_/i.test(complaint) && window.thinkingAfter < until)
    return { ...window, thinkingAfter: until };
  return window.plainUntil < until ? { ...window, thinkingAfter: until, plainUntil: until } : undefined;
}

export interface Question {
  run: Run;
  round: number;
  agent: Agent;
  prompt: Prompt;
  conversation: Conversation;
  entries: Entry[];
  isCacheLong: boolean;
}

/** The request as it is first sent, before any repair. */
export const firstRequestOf = ({ run, agent, prompt, conversation: { window }, entries, isCacheLong }: Question): RequestRefs => ({
  promptId: prompt.id,
  window,
  until: entries.reduce((last, { id }) => Math.max(last, id), 0),
  maxTokens: run.scope.shared ? MAX_TOKENS_SHARED : MAX_TOKENS,
  effort: agent.effort,
  isCacheLong,
});

export async function callModel(
  context: Context,
  attempt: Attempt<unknown>,
  question: Question,
  deltas: DeltaStream,
): Promise<{ answer: Answer; refs: RequestRefs }> {
  const { run, round, agent, prompt, entries } = question;
  const payer = { run, stepKey: thinkKey(round), purpose: run.kind };
  const startOver = (note: string): Promise<void> => {
    deltas.reset();
    return attempt.note(note);
  };
  const options: AskOptions = {
    signal: attempt.signal,
    onText: kindOfRun(run).isQuiet ? undefined : deltas.add,
    onReset: deltas.reset,
    onFallback: startOver,
    // The last words go out while the ledger is written.
    onReply: ({ stopReason }) => (stopReason === 'refusal' ? deltas.reset() : void deltas.flush()),
  };
  const refs = firstRequestOf(question);

  for (;;) {
    try {
      const answer = await askModel(context, payer, routesOf(agent, run.route), requestOf(prompt, entries, refs), options);
      const isCut =
        answer.stopReason === 'max_tokens' && (callsOf(answer.blocks).length > 0 || !answer.blocks.some(({ type }) => type === 'text'));
      if (!isCut || refs.maxTokens === MAX_TOKENS_RETRY) {
        await deltas.flush();
        return { answer, refs };
      }
      refs.maxTokens = MAX_TOKENS_RETRY;
      await startOver('The reply reached max_tokens; asking again with more room');
    } catch (error) {
      // What was written before a stop is kept.
      if (attempt.signal.reason === 'stopped') await deltas.flush();
      else deltas.reset();
      if (!(error instanceof ModelFailure) || error.kind !== 'rejected') throw error;
      // A gateway in front of the API may not know the one-hour cache.
      if (refs.isCacheLong && /ttl|cache/i.test(error.message)) {
        refs.isCacheLong = false;
        await startOver(`The API refused the one-hour cache (${error.message}); asking without it`);
        continue;
      }
      const repair = repaired(refs, error.message);
      if (!repair) throw error;
      refs.window = repair;
      await startOver(`The API refused the history (${error.message}); repairing it`);
    }
  }
}
