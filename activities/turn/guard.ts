// Passes a tool call through the guard: judges where it leads, asks the owner if the rules say so, and logs what leaves.
import { isDeepStrictEqual } from 'node:util';
import { isAllowed } from '../../core/approvals.ts';
import { UserError } from '../../core/errors.ts';
import { listsTool } from '../../core/mcp/names.ts';
import type { Wait } from '../../core/orchestration.ts';
import { maskedIn } from '../../core/text.ts';
import type { Action, Judged } from '../../features/guard/actions.ts';
import { approvalsOfStep, type NewApproval, recordApproval } from '../../features/guard/approvals.ts';
import { logDepartures } from '../../features/guard/departures.ts';
import { factsFor } from '../../features/guard/facts.ts';
import { judge } from '../../features/guard/rules.ts';
import { transact } from '../../store/db.ts';
import type { RunContext, Tool, ToolContext, ToolOutput } from '../tools/tool.ts';
import { type Call, holdFor, requestApproval, rowFor, warnOfUnknownNames } from './approval.ts';

/** A call that is running has met an action that must wait, or that the owner has denied. */
export class Held extends UserError {
  constructor(readonly outcome: ToolOutput | Wait) {
    super('The call is held by the guard.');
  }
}

const UNSHOWN =
  'your owner must see the whole of a change to instructions, and this one cannot be shown. Write each file with write_file or edit_file, in pieces if it is very long.';

/** A tool that the agent's `ask` lists needs a press wherever it leads. */
async function actionsOf({ tool, args }: Call, context: ToolContext): Promise<Action[]> {
  const { settings, run } = context;
  const actions = await tool.actions(args, context);
  const agents = [run.scope.agent, run.scope.subagent?.parent ?? run.scope.agent];
  if (!agents.some((id) => listsTool(settings.agent(id).ask, tool.name))) return actions;
  if (actions.some(({ kind }) => kind === 'command' || kind === 'tool' || kind === 'forget'))
    return actions.map((action) => ('needsApproval' in action ? { ...action, needsApproval: true } : action));
  return [{ kind: 'tool', name: tool.name, args, needsApproval: true }, ...actions];
}

/** An action that asks is given the basis `approved`, which holds once the owner has pressed. */
async function judgeAll(context: ToolContext, actions: Action[]): Promise<Judged[]> {
  if (actions.length === 0) return [];
  const facts = await factsFor(context, context.run, actions);
  return actions.map((action) => {
    const ruling = judge(action, facts);
    if (ruling.verdict === 'refuse') throw new UserError(UNSHOWN, 'forbidden');
    return { action, basis: ruling.verdict === 'free' ? ruling.basis : 'approved' };
  });
}

const asks = (judged: Judged[]): boolean => judged.some(({ basis }) => basis === 'approved');

const log = (context: ToolContext, judged: Judged[]): Promise<void> =>
  logDepartures(context.db, context, { runId: context.run.id, stepKey: context.stepKey }, judged);

/** Resolves to the actions if they may go ahead now. */
async function pass(
  context: ToolContext,
  call: Call,
  actions: Action[],
  others: () => Promise<Call[]>,
): Promise<Judged[] | ToolOutput | Wait> {
  const judged = await judgeAll(context, actions);
  if (!asks(judged)) {
    const isGranted = judged.some(({ basis }) => basis === 'granted');
    if (isGranted) await transact(context.db, (tx) => recordApproval(tx, rowFor(context, call, judged, 'granted'), 'granted'));
    return log(context, judged).then(() => judged);
  }
  const rows: NewApproval[] = [];
  for (const other of await others()) {
    // A call that cannot be judged yet, or at all, is judged again when its turn comes.
    const own =
      other.stepKey === call.stepKey
        ? judged
        : await actionsOf(other, context)
            .then((found) => judgeAll(context, found))
            .catch((error) => (error instanceof UserError ? [] : Promise.reject(error)));
    if (asks(own)) rows.push(rowFor(context, other, own, 'approved'));
  }
  return requestApproval(context, rowFor(context, call, judged, 'approved'), rows);
}

/** A message's text and a file's difference depend on more than the call, and an earlier call of the reply may have changed them. */
async function refuseIfChanged({ secrets }: ToolContext, approved: Judged[], actions: () => Promise<Action[]>): Promise<void> {
  const mayChange = ({ kind }: Action): boolean => ['message', 'mail', 'instructions'].includes(kind);
  const shown = approved.map(({ action }) => action).filter(mayChange);
  if (shown.length === 0) return;
  // After a crash, a file may have been written already.
  const isShown = (now: Action): boolean =>
    shown.some(
      (was) =>
        isDeepStrictEqual(now, was) || (was.kind === 'instructions' && isDeepStrictEqual(now, { ...was, verb: 'change', difference: '' })),
    );
  if (
    !maskedIn(await actions(), secrets())
      .filter(mayChange)
      .every(isShown)
  )
    throw new UserError('not run, because it would now do something other than what your owner approved. Make the call again.', 'conflict');
}

/** The calls of the reply, if it has several. */
export type Siblings = (() => Promise<Call[]>) | undefined;

/**
 * Resolves to the context in which the call may run; otherwise to how long to wait, or the error for the model.
 * The owner's decision is read from Postgres, and never from a signal.
 */
export async function guard<Args>(
  tool: Tool<Args>,
  args: Args,
  context: ToolContext,
  siblings?: Siblings,
): Promise<RunContext | ToolOutput | Wait> {
  const { db, run, stepKey, isFirstTry } = context;
  const call: Call = { tool, args, stepKey, part: '' };
  // An earlier call of the reply may have asked for this one too.
  const known = isFirstTry && !siblings ? [] : await approvalsOfStep(db, run.id, stepKey);
  const open = known.find(({ status }) => !isAllowed(status));
  if (open) {
    const held = await holdFor(context, open);
    if (!held) return guard(tool, args, { ...context, isFirstTry: false }, siblings);
    const stopped = (open.judged ?? []).map(({ action }): Judged => ({ action, basis: 'denied' }));
    return 'waitMs' in held ? held : log(context, stopped).then(() => held);
  }

  async function clear(own: Call, actions: () => Promise<Action[]>, others: () => Promise<Call[]>): ReturnType<typeof pass> {
    const approved = known.find(({ part }) => part === own.part);
    if (!approved) return pass(context, own, await actions(), others);
    await refuseIfChanged(context, approved.judged ?? [], actions);
    return log(context, approved.judged ?? []).then(() => approved.judged ?? []);
  }
  async function admit(action: Action, part: string): Promise<void> {
    const own = { ...call, part };
    const outcome = await clear(
      own,
      async () => [action],
      async () => [own],
    );
    if (!Array.isArray(outcome)) throw new Held(outcome);
  }

  await warnOfUnknownNames(context);
  const judged = await clear(call, () => actionsOf(call, context), siblings ?? (async () => [call]));
  return Array.isArray(judged) ? { ...context, judged, admit } : judged;
}
