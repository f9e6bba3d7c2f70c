// Writes the model's reply to the transcript, and decides what follows from it.

import { modelOf } from '../../core/agent.ts';
import type { Plan, PlannedCall } from '../../core/orchestration.ts';
import { callsOf, inputOf, type ToolResult, textBlock, textOf } from '../../core/transcript.ts';
import { saveContext } from '../../features/chat/conversations.ts';
import { appendEntry } from '../../features/chat/transcript.ts';
import { noteWritten } from '../../features/guard/addresses.ts';
import { prefixOf, type RequestRefs } from '../../features/models/request.ts';
import { endRunEarly } from '../../features/runs/control.ts';
import type { StepEnd } from '../../features/runs/steps.ts';
import type { Answer } from '../../features/steps/ask-model.ts';
import type { Tx } from '../../store/db.ts';
import type { Question } from './call-model.ts';
import { refused } from './endings.ts';

const CUT_STOPS = ['max_tokens', 'model_context_window_exceeded'];
const CUT_CALL = 'Tool Error: your reply ran out of room before this call was complete, so it was not run. Do the work in smaller pieces.';
const CUT_NOTE = '\n\n*(The reply was cut off at the length limit. Say "continue" for the rest.)*';
const ASK_AGAIN = '[Your last message was empty. Write your whole answer now.]';

/** What a model step keeps as its input. */
interface ThinkRefs extends RequestRefs {
  route: string;
  /** The entry that holds the reply. */
  entryId?: number;
  stopReason: string;
  /** The reply ran out of room, so its calls must not run. */
  isCut: boolean;
}

interface Reply {
  answer: Answer;
  refs: RequestRefs;
  batches: PlannedCall[][];
}

/** Whether the turn has used tools, and has not been asked for its answer a second time yet. */
function mayAskAgain({ run, entries }: Question): boolean {
  const own = entries.filter(({ runId }) => runId === run.id);
  return own.some(({ role }) => role === 'tool') && !own.some(({ role, blocks }) => role === 'user' && textOf(blocks) === ASK_AGAIN);
}

export async function keepReply({ sql }: Tx, question: Question, { answer, refs, batches }: Reply): Promise<StepEnd<Plan>> {
  const { run, prompt } = question;
  const { blocks, stopReason, route, dialect, tokens, costUsd } = answer;
  const [text, calls, isCut] = [textOf(blocks), callsOf(blocks), CUT_STOPS.includes(stopReason)];
  const input: ThinkRefs = { ...refs, route, dialect, stopReason, isCut };
  const endWith = (plan: Plan, output: string): StepEnd<Plan> => {
    return { status: 'completed', summary: route, input, tokens, costUsd, result: { ...plan, answeredBy: modelOf(route) }, output };
  };

  if (stopReason === 'refusal') {
    await endRunEarly(sql, run.id, refused(answer.stopDetail));
    return { ...endWith({ next: 'deliver' }, 'The model declined to answer.'), status: 'failed' };
  }

  input.entryId = await appendEntry(sql, run, 'assistant', blocks, { prefix: prefixOf(prompt.id, refs.window) });
  await noteWritten(sql, `${text}\n${JSON.stringify(calls.map((call) => call.input))}`);
  // A repair is kept only now that the API has accepted it.
  await saveContext(sql, refs.window, inputOf(tokens) + tokens.output, input.entryId, run.kind === 'chat');
  if (calls.length === 0 && stopReason !== 'pause_turn') {
    if (isCut || text.trim() || !mayAskAgain(question)) return endWith({ next: 'deliver' }, isCut ? text + CUT_NOTE : text);
    await appendEntry(sql, run, 'user', [textBlock(ASK_AGAIN)]);
    return endWith({ next: 'act', batches: [] }, '');
  }
  if (!isCut) return endWith({ next: 'act', batches }, text);
  const results = calls.map(({ id }): ToolResult => ({ type: 'tool_result', tool_use_id: id, content: CUT_CALL, is_error: true }));
  await appendEntry(sql, run, 'tool', results);
  return endWith({ next: 'act', batches: [] }, text);
}
