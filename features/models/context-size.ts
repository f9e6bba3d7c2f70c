// How full a context is, and where to cut it.
import type { Entry, ModelRequest, Prompt } from '../../core/transcript.ts';

export const COMPACT_ABOVE = 0.75;
const OLDEST_SHARE = 0.75;
const KEEP_AT_MOST = 0.35;

export const BYTES_A_TOKEN = 3.2;

/** The estimate errs on the high side. It is used only for text that the API has not yet counted. */
export const estimateTokens = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_A_TOKEN);

export const estimateRequest = (request: ModelRequest): number =>
  request.messages
    .flatMap(({ content }) => content)
    .reduce((sum, block) => sum + (block.type === 'media' ? block.tokens : 0), estimateTokens(JSON.stringify(request)));

export function sizeOf(entries: Entry[]): number {
  const blocks = entries.flatMap(({ blocks }) => blocks).filter(({ type }) => type !== 'thinking');
  return blocks.reduce((sum, block) => sum + (block.type === 'media' ? block.tokens : estimateTokens(JSON.stringify(block))), 0);
}

/** Adds the API's own count for the last call to an estimate for what has been added since. */
export function contextSize(prompt: Prompt, entries: Entry[], { tokens, tokensUntil }: { tokens: number; tokensUntil: number }): number {
  if (tokens > 0) return tokens + sizeOf(entries.filter(({ id }) => id > tokensUntil));
  return estimateTokens(JSON.stringify(prompt)) + sizeOf(entries);
}

interface Cut {
  /** What the summary must cover, the previous summary included. */
  old: Entry[];
  /** The id of the last entry that leaves the context. */
  after: number;
  /** The instruction of the running turn, if the cut passed it. It stays, word for word. */
  pinned: Entry | undefined;
}

/** Cuts after the oldest three quarters, or later if the rest is still large. Returns undefined if there is nothing to summarise. */
export function planCut(entries: Entry[], runId: string | null, contextTokens: number): Cut | undefined {
  const instruction = entries.find((entry) => entry.runId === runId && entry.role === 'user');
  // A call and its results go or stay together.
  const isBoundary = (index: number): boolean => entries[index]?.role !== 'tool';
  let index = Math.max(1, Math.floor(entries.length * OLDEST_SHARE));
  const turnStart = entries.findLastIndex(({ role }, at) => role === 'user' && at <= index && at > entries.length / 2);
  if (turnStart > 0) index = turnStart;
  let kept = sizeOf(entries.slice(index).filter((entry) => entry !== instruction));
  for (; index < entries.length && (!isBoundary(index) || kept > contextTokens * KEEP_AT_MOST); index += 1)
    kept -= sizeOf(entries.slice(index, index + 1).filter((entry) => entry !== instruction));

  const old = entries.slice(0, index);
  const leaving = old.filter((entry) => entry !== instruction && entry.role !== 'summary');
  if (leaving.length === 0) return undefined;
  const after = Math.max(...old.filter(({ role }) => role !== 'summary').map(({ id }) => id));
  return { old, after, pinned: instruction && old.includes(instruction) ? instruction : undefined };
}
