// Turns stored entries, whatever state they are in, into messages that the model's API accepts.
// Appending entries never changes how the earlier ones come out, which the cache and signed thinking rely on.
// The one exception is old media, which is dropped to make room for new media.

import { clip } from '../../core/text.ts';
import {
  type Block,
  callsOf,
  type Entry,
  isThinking,
  type ModelMessage,
  type ModelRequest,
  type Prompt,
  type ToolCall,
  type ToolResult,
  textBlock,
  type Window,
} from '../../core/transcript.ts';
import { mediaInView } from './media.ts';
import type { Dialect } from './openai/dialects.ts';

const NO_RESULT = 'Tool Error: no result was recorded for this call. It was interrupted, and its outcome is unknown.';
const OUT_OF_VIEW = '[This file is no longer shown, to make room for newer ones.]';
const PLAIN_LIMIT = 4000;

const systemOf = (prompt: Prompt): string => prompt.sections.map(({ text }) => text.toWellFormed()).join('\n\n');

/** Names everything that comes before the entries. Thinking made under another prefix is no longer valid. */
export const prefixOf = (promptId: string, window: Window): string =>
  `${promptId}:${window.after}:${window.lead}:${window.plainUntil}${window.trimmedUntil ? `:${window.trimmedUntil}` : ''}`;

function wellFormed(value: unknown): unknown {
  if (typeof value === 'string') return value.toWellFormed();
  if (Array.isArray(value)) return value.map(wellFormed);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key.toWellFormed(), wellFormed(item)]));
}

/** Renders a block as plain text, for summaries and for repairing a history that the API refuses. */
export function plainText(block: Block, limit = PLAIN_LIMIT): string {
  if (block.type === 'text') return block.text;
  if (block.type === 'tool_use') return `[Called ${block.name} with ${clip(JSON.stringify(block.input ?? {}), limit)}]`;
  if (block.type === 'tool_result') return `[Result: ${clip(block.content, limit)}]`;
  return block.type === 'media' ? `[File: ${block.path}]` : '';
}

/** Returns the id after which thinking is still valid, which is where the newest replies made under this prefix begin. */
function thinkingFloor(entries: Entry[], prefix: string, window: Window): number {
  const isUnsound = (block: Block): boolean => block.type === 'thinking' && !(block.signature && block.thinking.isWellFormed());
  const stale = entries.findLast((entry) => entry.blocks.some(isUnsound) || (entry.prefix !== null && entry.prefix !== prefix));
  return Math.max(stale?.id ?? 0, window.thinkingAfter);
}

const spoken = (blocks: Block[]): Block[] =>
  blocks.flatMap((block) => (block.type === 'text' && block.text.trim() ? [textBlock(block.text.toWellFormed())] : []));

function safeCall(call: ToolCall, usedIds: Set<string>): ToolCall {
  let id = call.id.replace(/[^\w-]/g, '_') || 'call';
  while (usedIds.has(id)) id += '_';
  usedIds.add(id);
  const isObject = typeof call.input === 'object' && call.input !== null && !Array.isArray(call.input);
  return {
    type: 'tool_use',
    id,
    name: call.name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unknown',
    input: isObject ? wellFormed(call.input) : {},
  };
}

/** Returns the results stored directly after an entry, with their images. A result that was stored any later is ignored. */
function resultsAfter(entries: Entry[], index: number): Block[] {
  const results: Block[] = [];
  for (let next = index + 1; entries[next]?.role === 'tool'; next += 1) results.push(...(entries[next]?.blocks ?? []));
  return results;
}

export function buildMessages(entries: Entry[], promptId: string, window: Window): ModelMessage[] {
  const { shown, cutAt } = mediaInView(entries.filter(({ id }) => id > window.plainUntil));
  const floor = Math.max(cutAt, thinkingFloor(entries, prefixOf(promptId, window), window));
  const messages: ModelMessage[] = [];
  const usedIds = new Set<string>();

  function push(role: ModelMessage['role'], content: Block[]): void {
    if (content.length === 0) return;
    if (messages.length === 0 && role === 'assistant') push('user', [textBlock('[Continue.]')]);
    const last = messages.at(-1);
    if (last?.role === role && role === 'user') last.content.push(...content);
    else {
      if (last?.role === role) push('user', [textBlock('[Continue.]')]);
      messages.push({ role, content });
    }
  }

  const inView = (block: Block): Block => (shown.has(block) ? block : textBlock(OUT_OF_VIEW));

  function pushReply(entry: Entry, returned: Block[]): void {
    const results = returned.filter((block) => block.type === 'tool_result');
    const content = entry.blocks.flatMap((block): Block[] => {
      if (isThinking(block)) return entry.id > floor && entry.prefix !== null ? [block] : [];
      return block.type === 'tool_use' ? [safeCall(block, usedIds)] : spoken([block]);
    });
    if (content.every(isThinking)) return;
    push('assistant', content);
    const stored = callsOf(entry.blocks);
    const answers = callsOf(content).map(({ id }, position): ToolResult => {
      const result = results.find(({ tool_use_id }) => tool_use_id === stored[position]?.id);
      const text = result ? result.content.toWellFormed() : NO_RESULT;
      return { type: 'tool_result', tool_use_id: id, content: text.trim() ? text : '(no output)', is_error: result?.is_error ?? true };
    });
    // Images follow the results, since not every vendor takes one inside a result.
    push('user', [...answers, ...returned.filter(({ type }) => type === 'media').map(inView)]);
  }

  for (const [index, entry] of entries.entries()) {
    if (entry.id <= window.plainUntil)
      push(entry.role === 'assistant' ? 'assistant' : 'user', spoken(entry.blocks.map((block) => textBlock(plainText(block)))));
    else if (entry.role === 'assistant') pushReply(entry, resultsAfter(entries, index));
    else if (entry.role !== 'tool')
      push(
        'user',
        entry.blocks.flatMap((block) => (block.type === 'media' ? [inView(block)] : spoken([block]))),
      );
  }
  if (messages.at(-1)?.role !== 'user') push('user', [textBlock('[Continue.]')]);
  return messages;
}

/** With the prompt and the entries, which never change, this is enough to rebuild the exact request. */
export interface RequestRefs {
  promptId: string;
  window: Window;
  /** The id of the last entry sent. */
  until: number;
  maxTokens: number;
  effort?: ModelRequest['effort'];
  isCacheLong?: boolean;
  /** Only a call to an OpenAI-compatible endpoint has a dialect. */
  dialect?: Dialect;
}

export function requestOf(prompt: Prompt, entries: Entry[], { window, maxTokens, effort, isCacheLong }: RequestRefs): ModelRequest {
  return {
    system: systemOf(prompt),
    tools: prompt.tools,
    messages: buildMessages(entries, prompt.id, window),
    maxTokens,
    effort,
    cache: true,
    isCacheLong,
  };
}
