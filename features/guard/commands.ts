// Holds a command, a script or a runtime to the rules while it runs.
import { UserError } from '../../core/errors.ts';
import { pause, SECOND } from '../../core/time.ts';
import type { Context } from '../context.ts';
import type { Run } from '../runs/runs.ts';
import { type Restraint, sandboxOf } from '../shell/sandbox.ts';
import { findInstructions } from '../workspace/instructions.ts';
import type { Action } from './actions.ts';
import { logDepartures } from './departures.ts';
import { factsFor, settledFacts } from './facts.ts';
import { protectingInstructions } from './instructions.ts';
import { markInstructions, putBackInstructions } from './put-back.ts';
import { type Facts, judge } from './rules.ts';

// A command can try any number of hosts.
const [REFUSALS_LOGGED, REFUSALS_TOLD] = [50, 5];

export interface Restrained<T> {
  result: T;
  /** The first few hosts that it was kept from. */
  refused: string[];
  /** Whether it changed instructions, which were put back. */
  wasPutBack: boolean;
}

/** Hears what happens to a background command while it runs. */
export interface Watcher {
  /** Is given what `putBackAfterCrash` would need, before the command starts. */
  onMark(lastChangeId: number): Promise<void>;
  onRefusal(remark: string): void;
}

export const refusalOf = (hosts: string[]): string =>
  `The command was not allowed to reach ${hosts.join(' or ')}. If your owner's request needs that, run it again with hosts, which asks them. A server that the command starts is at localhost.`;

export function restrainsCommands(context: Context): boolean {
  const { mode, guardsCommands } = settledFacts(context);
  return mode === 'ask' && guardsCommands;
}

/** Mounts protect instructions under bubblewrap, but cannot protect a link. */
const holdsInstructions = async (context: Context): Promise<boolean> =>
  findInstructions(context.home.workspace).links.size === 0 && (await sandboxOf(context)) === 'bubblewrap';

/** For a command whose worker died before it could look at the instructions. */
export async function putBackAfterCrash(context: Context, run: Run, lastChangeId?: number): Promise<void> {
  const isHeld = await holdsInstructions(context).catch((error) => (error instanceof UserError ? false : Promise.reject(error)));
  if (!restrainsCommands(context) || isHeld) return;
  const { links } = findInstructions(context.home.workspace, { fresh: true });
  await putBackInstructions(context, run, lastChangeId === undefined ? undefined : { lastChangeId, links });
}

// The rest between two looks is a multiple of the last one, so that large skills take a small, fixed share of the time.
const [LOOK_EVERY_MS, LOOK_REST] = [2 * SECOND, 20];

const ENDED =
  'the command was ended, because instructions such as SOUL.md or a skill were changed while it ran. They were put back, and your owner was shown the change.';

/** A change must not stay in force for as long as a background command runs, so the first one that is put back ends the command. */
async function untilPutBack<T>({ log }: Context, putBack: () => Promise<boolean>, work: (ended: AbortSignal) => Promise<T>): Promise<T> {
  const [changed, over] = [new AbortController(), new AbortController()];
  async function look(): Promise<void> {
    for (let restMs = LOOK_EVERY_MS; !changed.signal.aborted; ) {
      await pause(restMs, over.signal);
      if (over.signal.aborted) return;
      const startedAt = Date.now();
      if (await putBack().catch((err) => log.debug({ err }, 'Could not look at the instructions'))) changed.abort();
      restMs = Math.max(LOOK_EVERY_MS, LOOK_REST * (Date.now() - startedAt));
    }
  }
  const looking = look();
  return work(changed.signal).finally(async () => {
    over.abort();
    await looking;
    if (changed.signal.aborted) throw new UserError(ENDED);
  });
}

/** `hosts` are those approved for this call. */
export async function restrained<T>(
  context: Context,
  { run, stepKey, hosts, watcher }: { run: Run; stepKey: string; hosts: string[]; watcher?: Watcher },
  work: (restraint: Restraint, ended?: AbortSignal) => Promise<T>,
): Promise<Restrained<T>> {
  if (!restrainsCommands(context)) return { result: await work({}), refused: [], wasPutBack: false };
  const decisions = new Map<string, Promise<boolean>>();
  const refusals = new Set<string>();
  let facts: Promise<Facts> | undefined;

  async function decide(action: Action<'connection'>): Promise<boolean> {
    // A host may be allowed or revoked in the hours that a background command runs.
    if (!facts || watcher) facts = factsFor(context, run, []);
    const ruling = judge(action, { ...(await facts), approvedHosts: hosts });
    const basis = ruling.verdict === 'free' ? ruling.basis : 'refused';
    if (basis === 'refused') {
      if (refusals.has(action.host) || refusals.size >= REFUSALS_LOGGED) return false;
      if (refusals.add(action.host).size <= REFUSALS_TOLD) watcher?.onRefusal(refusalOf([action.host]));
    }
    await logDepartures(context.db, context, { runId: run.id, stepKey }, [{ action, basis }]);
    return basis !== 'refused';
  }
  function gate(host: string): Promise<boolean> {
    const decision = decisions.get(host) ?? decide({ kind: 'connection', host });
    if (!watcher && refusals.size < REFUSALS_LOGGED) decisions.set(host, decision);
    return decision;
  }

  const mark = (await holdsInstructions(context)) ? undefined : await markInstructions(context);
  const rules = protectingInstructions(run.scope, findInstructions(context.home.workspace));
  let wasPutBack = false;
  if (mark) await watcher?.onMark(mark.lastChangeId);
  const putBack = async (): Promise<boolean> => Boolean(mark && (await putBackInstructions(context, run, mark)));
  const start = (ended?: AbortSignal): Promise<T> => work({ gate, rules }, ended);
  const result = await (mark && watcher ? untilPutBack(context, putBack, start) : start()).finally(async () => {
    wasPutBack = await putBack();
  });
  return { result, refused: [...refusals].slice(0, REFUSALS_TOLD), wasPutBack };
}
