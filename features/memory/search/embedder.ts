// Keeps a vector for every passage, in the background.

import type { Config } from '../../../core/config.ts';
import { messageOf } from '../../../core/errors.ts';
import { head } from '../../../core/text.ts';
import { HOUR } from '../../../core/time.ts';
import type { Loop } from '../../../core/wakeup.ts';
import { retryOnOutage } from '../../../store/db.ts';
import { WARN_AT } from '../../budgets/budgets.ts';
import type { Context } from '../../context.ts';
import { reportHealth } from '../../incidents/status.ts';
import { EMBEDDING_HEALTH, EmbeddingFailure, embed, modelName } from './embeddings.ts';
import type { Addition } from './index-table.ts';
import { dropOtherSizes, dropStaleVectors, prepareVectors, saveVectors, type Unembedded, unembedded } from './vectors.ts';

const PAGE = 1024;
const BATCH = 32;
// A passage that is too long for the model is halved until it is this short.
const SHORTEST = 100;
const SETTLE_MS = 500;

const isRefused = (error: unknown): boolean => error instanceof EmbeddingFailure && ['rejected', 'overflow'].includes(error.kind);

interface Pass {
  /** Where to look. Without it, every passage and every vector is gone over. */
  additions?: Addition[];
  /** The size that all stored vectors are known to have, or zero. */
  dimensions: number;
}

/** Embeds until nothing is left, or the settings change. Resolves to the size of the stored vectors, or to zero if it has not learnt that. */
async function catchUp(context: Context, settings: Config['embeddings'], route: string, pass: Pass, signal: AbortSignal): Promise<number> {
  const { db } = context;
  const model = modelName(settings);
  const isWanted = (): boolean => !signal.aborted && modelName(context.settings.config().embeddings) === model;
  // Embedding stops at a share of the budget, and leaves the rest to replies.
  const vectorsOf = (texts: string[]): Promise<number[][]> =>
    embed(context, { route, texts: texts.map((text) => settings.passage_prefix + text), share: WARN_AT, signal });
  let [dimensions, isResized] = [pass.dimensions, false];
  let isSizeChecked = false;

  async function embedBatch(batch: Unembedded[]): Promise<void> {
    try {
      const vectors = await vectorsOf(batch.map(({ text }) => text));
      const size = vectors[0]?.length ?? 0;
      if (!isSizeChecked && size !== dimensions) isResized = (await dropOtherSizes(db, size)) > 0;
      [dimensions, isSizeChecked] = [size, true];
      return await retryOnOutage(() => saveVectors(db, model, batch, vectors), signal);
    } catch (error) {
      if (!isRefused(error)) throw error;
    }
    const [first] = batch;
    if (batch.length > 1) for (const half of [batch.slice(0, batch.length / 2), batch.slice(batch.length / 2)]) await embedBatch(half);
    else if (first && first.text.length > SHORTEST) await embedBatch([{ ...first, text: head(first.text, first.text.length >> 1) }]);
    // The passage is given up only if the model accepts other text, which shows that the passage is at fault.
    else await vectorsOf(['test']).then(() => saveVectors(db, model, batch, []));
  }

  if (!pass.additions) await prepareVectors(db).then(() => dropStaleVectors(db, model));
  for (const among of pass.additions ?? [undefined])
    for (let before: number | undefined = Number.MAX_SAFE_INTEGER; before !== undefined && isWanted(); ) {
      const page = await unembedded(db, before, PAGE, among);
      for (let at = 0; at < page.length && isWanted(); at += BATCH) await embedBatch(page.slice(at, at + BATCH));
      before = page[PAGE - 1]?.id;
    }
  return isResized ? catchUp(context, settings, route, { dimensions }, signal) : dimensions;
}

export function embedderLoop(context: Context, signal: AbortSignal): Loop {
  const { db, bus, log, settings } = context;
  /** By space, the first passage that has been announced since the last pass. */
  const announced = new Map<string, number>();
  /** While this is set, only announced passages lack a vector. It runs out, because a notice can be lost and a fact can expire unannounced. */
  let whole: { model: string; until: number; dimensions: number } | undefined;
  let lastProblem: string | undefined;

  async function work(): Promise<void> {
    const { embeddings } = settings.config();
    const [model, additions] = [modelName(embeddings), [...announced].map(([space, fromId]) => ({ space, fromId }))];
    announced.clear();
    const known = whole?.model === model && Date.now() < whole.until ? whole : undefined;
    whole = embeddings.route ? known : undefined;
    if (!embeddings.route || (known && additions.length === 0)) return;
    let problem: string | undefined;
    try {
      const pass = known ? { additions, dimensions: known.dimensions } : { dimensions: 0 };
      const dimensions = await catchUp(context, embeddings, embeddings.route, pass, signal);
      const isFinished = modelName(settings.config().embeddings) === model;
      whole = isFinished ? { model, until: known?.until ?? Date.now() + HOUR, dimensions } : undefined;
    } catch (error) {
      [whole, problem] = [undefined, messageOf(error)];
    }
    if (signal.aborted) return;
    if (problem && problem !== lastProblem) log.warn({}, `Memory is not being embedded. ${problem}`);
    lastProblem = problem;
    await reportHealth(db, { name: EMBEDDING_HEALTH, status: problem ? 'warning' : 'ok', detail: problem ?? 'Up to date.' });
  }

  const listen = (wake: () => void) => [
    bus.on('passages', ({ space, fromId }) => {
      announced.set(space, Math.min(fromId, announced.get(space) ?? fromId));
      wake();
    }),
    settings.onChange(wake),
  ];
  function everyMs(): number {
    const { embeddings, memory } = settings.config();
    return embeddings.route ? memory.scan_every : Number.POSITIVE_INFINITY;
  }
  return { purpose: 'embed the passages', everyMs, settleMs: () => SETTLE_MS, listen, work };
}
