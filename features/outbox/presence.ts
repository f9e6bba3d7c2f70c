// Shows a chat that its run is alive: the typing indicator, the reply as it is written, and the tool that is running.
// All of this is best effort. Only the outbox makes promises.

import { type Channel, SendError } from '../../channels/channel.ts';
import { messageOf } from '../../core/errors.ts';
import { applyDelta, type Draft, draftText } from '../../core/events.ts';
import { channelFor } from '../../core/message.ts';
import { pause } from '../../core/time.ts';
import type { Loop } from '../../core/wakeup.ts';
import { currentAddress, endedPreviews, findPreview } from '../chat/chats.ts';
import type { Context } from '../context.ts';
import { type AwaitedRun, runsBeingAwaited } from '../runs/runs.ts';
import type { Pacer } from './pacer.ts';
import { clearPreviews, putPreview } from './previews.ts';

const BUSY_EVERY_MS = 300;
// A new turn gets its request to the model first, a burst of turns is looked at once, and an instant reply needs no indicator.
const SETTLE_MS = 200;
const IDLE_EVERY_MS = 5000;
// A quick reply is better sent whole, and must not queue behind its own preview.
const QUIET_START_MS = 700;
const LONG_TOOL_MS = 2000;
// Updates slow down as a turn goes on, since a platform answers minutes of editing with a long pause, which the reply would sit out too.
const UPDATE_EVERY_MS = { first: 1000, step: 100, slowest: 5000 };
// A platform drops a draft after about half a minute.
const DRAFT_RENEW_MS = 20_000;
const PREVIEWS_AT_ONCE = 6;
const SHUTDOWN_GRACE_MS = 2000;

interface Shown {
  draft: Draft;
  firstTextAt: number;
  typingAt: number;
  /** What the chat shows now, and in which form. */
  text: string;
  form?: 'draft' | 'message';
  at: number;
  updates: number;
  /** Set when a preview has been refused. The reply then arrives whole. */
  isGivenUp?: boolean;
}

function previewText({ tool, toolSince, isWaiting }: AwaitedRun, { draft, firstTextAt }: Shown): string {
  const written = Date.now() - firstTextAt > QUIET_START_MS ? draftText(draft).trim() : '';
  const isLong = tool && toolSince && !isWaiting && Date.now() - toolSince.getTime() > LONG_TOOL_MS;
  return [written, isLong ? `⏳ Running \`${tool}\`` : ''].filter(Boolean).join('\n\n');
}

/** A draft can keep its reader from writing, so it shows only while the model does. Only a message can end it. */
const allowsDraft = ({ tool, isWaiting }: AwaitedRun): boolean => !tool && !isWaiting;

function isStale(run: AwaitedRun, state: Shown): boolean {
  if (state.isGivenUp || (run.isWaiting && !state.form)) return false;
  return (
    previewText(run, state) !== state.text || (state.form === 'draft' && (!allowsDraft(run) || Date.now() - state.at > DRAFT_RENEW_MS))
  );
}

export function presenceLoop(context: Context, channels: Channel[], pacer: Pacer, signal: AbortSignal): Loop {
  const { db, bus, log } = context;
  const shown = new Map<string, Shown>();
  const underWay = new Set<Promise<unknown>>();
  function stateOf(runId: string): Shown {
    const state = shown.get(runId) ?? { draft: {}, firstTextAt: Number.POSITIVE_INFINITY, typingAt: 0, text: '', at: 0, updates: 0 };
    shown.set(runId, state);
    return state;
  }

  async function update(channel: Channel, runId: string, state: Shown): Promise<void> {
    // The run may have moved on, or ended, while this update waited for its turn.
    const [run] = await runsBeingAwaited(db, runId);
    if (!run) return;
    const [text, { address }] = [previewText(run, state), run];
    const drafter = allowsDraft(run) && channel.drafter?.(address);
    // A run that has a preview keeps to it, even one from before a restart.
    if (drafter && !(await findPreview(db, runId))) {
      // A draft whose answer is lost may show all the same.
      state.form = 'draft';
      await drafter(runId, text || '…');
      state.text = text;
    } else if (channel.remove) {
      await pacer.wait(channel, address, signal);
      if (signal.aborted) return;
      state.text = await putPreview(context, channel, { runId, address, text, words: draftText(state.draft).trim() }, signal);
      state.form = 'message';
    } else state.text = text;
  }

  /** Returns whether an update was due. */
  function startUpdate(channel: Channel, run: AwaitedRun, state: Shown): boolean {
    const { first, step, slowest } = UPDATE_EVERY_MS;
    const everyMs = state.form === 'draft' ? first : Math.min(first + step * state.updates, slowest);
    if (Date.now() - state.at < everyMs || !isStale(run, state) || !pacer.isFree(run.address)) return false;
    Object.assign(state, { at: Date.now(), updates: state.updates + 1 });
    const updating: Promise<unknown> = pacer
      .inTurn(run.address, () =>
        update(channel, run.id, state).catch((error) => {
          log.debug({ runId: run.id }, `Could not update a preview: ${messageOf(error)}`);
          if (error instanceof SendError && error.retryAfterMs) pacer.holdOff(run.address, error.retryAfterMs);
          else if (!(error instanceof SendError) || error.kind === 'refused') state.isGivenUp = true;
        }),
      )
      .then(() => underWay.delete(updating));
    underWay.add(updating);
    return true;
  }

  async function showTyping({ typing }: Channel, run: AwaitedRun, state: Shown): Promise<void> {
    if (!typing || run.isWaiting || Date.now() - state.typingAt <= typing.lastsMs * 0.8) return;
    state.typingAt = Date.now();
    typing.show(await currentAddress(db, run.address)).catch(() => log.debug({ runId: run.id }, 'Could not show the typing indicator'));
  }

  /** The sender removes a preview whose reply is on its way. This is for those with no reply, and those that it could not remove. */
  async function clearLeftovers(): Promise<void> {
    for (const { address, isReplyUnsent } of await endedPreviews(db)) {
      const channel = channelFor(channels, address);
      if (!channel || isReplyUnsent || !pacer.isFree(address)) continue;
      pacer
        .inTurn(address, () => pacer.wait(channel, address, signal).then(() => clearPreviews(context, channel, pacer, address)))
        .catch((err) => log.debug({ err }, 'Could not clear previews'));
    }
  }

  let runs: AwaitedRun[] = [];
  return {
    purpose: 'show presence',
    logLevel: 'debug',
    everyMs: () => (runs.some((run) => !run.isWaiting || isStale(run, stateOf(run.id))) ? BUSY_EVERY_MS : IDLE_EVERY_MS),
    settleMs: () => SETTLE_MS,
    listen: (wake) => [
      bus.on('turn', wake),
      bus.on('delta', (delta) => {
        const state = stateOf(delta.runId);
        Object.assign(state, { draft: applyDelta(state.draft, delta), firstTextAt: Math.min(state.firstTextAt, Date.now()) });
      }),
      // A preview that is being sent gets a moment to be recorded, so that the next worker can remove it.
      () => underWay.size > 0 && Promise.race([Promise.all(underWay), pause(SHUTDOWN_GRACE_MS)]),
    ],
    async work() {
      const known = [...shown.keys()];
      // If the query fails, the loop sleeps as if it were idle.
      runs = [];
      runs = await runsBeingAwaited(db);
      for (const runId of known) if (!runs.some(({ id }) => id === runId)) shown.delete(runId);
      let budget = PREVIEWS_AT_ONCE;
      for (const run of runs.sort((a, b) => stateOf(a.id).at - stateOf(b.id).at)) {
        const [channel, state] = [channelFor(channels, run.address), stateOf(run.id)];
        if (!channel) continue;
        await showTyping(channel, run, state);
        if (budget > 0 && startUpdate(channel, run, state)) budget -= 1;
      }
      await clearLeftovers();
    },
  };
}
