// What the proxy must know of each model API: where it is, how it takes its key, and how it reports what a call used.
import { z } from 'zod';
import type { Env } from '../../core/env.ts';
import type { Tokens } from '../../core/transcript.ts';

export interface Vendor {
  /** The first part of a route in the ledger. */
  name: string;
  keyVariable: 'ANTHROPIC_API_KEY' | 'OPENAI_API_KEY';
  urlOf(env: Env): string;
  authorise(key: string, env: Env): Record<string, string>;
  /** The only paths that are passed on. */
  paths: Record<string, 'paid' | 'free'>;
  /** What a whole reply, or one event of a stream, says has been used so far. */
  usageIn(data: unknown): Partial<Tokens> | undefined;
  /** The text, thinking or tool input that one event of a stream adds. */
  writtenIn(event: unknown): string;
  /** Matches the data of the event that ends a whole reply, and reports all that it used. */
  lastEvent: RegExp;
}

const count = z.number().nonnegative().nullish();

const anthropicUsage = z.object({
  usage: z.object({
    input_tokens: count,
    output_tokens: count,
    cache_read_input_tokens: count,
    cache_creation_input_tokens: count,
    cache_creation: z.object({ ephemeral_1h_input_tokens: count }).nullish(),
    server_tool_use: z.object({ web_search_requests: count }).nullish(),
  }),
});
const anthropicEvent = z.union([anthropicUsage, z.object({ message: anthropicUsage }).transform(({ message }) => message)]);

const piece = z.string().default('');
const anthropicDelta = z.object({
  delta: z.object({ text: piece, thinking: piece, partial_json: piece }),
});

export const ANTHROPIC: Vendor = {
  name: 'anthropic',
  keyVariable: 'ANTHROPIC_API_KEY',
  urlOf: (env) => env.ANTHROPIC_BASE_URL,
  authorise: (key, { ANTHROPIC_WORKSPACE_ID: workspace }) => ({
    'x-api-key': key,
    ...(workspace && { 'anthropic-workspace-id': workspace }),
  }),
  paths: { '/v1/messages': 'paid', '/v1/messages/count_tokens': 'free' },
  writtenIn: (event) => Object.values(anthropicDelta.safeParse(event).data?.delta ?? {}).join(''),
  lastEvent: /"type":\s*"message_delta"/,
  usageIn(data) {
    const usage = anthropicEvent.safeParse(data).data?.usage;
    if (!usage) return undefined;
    const tokens = {
      input: usage.input_tokens,
      output: usage.output_tokens,
      cacheRead: usage.cache_read_input_tokens,
      cacheWrite: usage.cache_creation_input_tokens,
      longCacheWrite: usage.cache_creation?.ephemeral_1h_input_tokens,
      searches: usage.server_tool_use?.web_search_requests,
    };
    // The last event may leave out what the first one said.
    return Object.fromEntries(Object.entries(tokens).filter(([, value]) => typeof value === 'number'));
  },
};

const openaiUsage = z.object({
  usage: z.object({
    input_tokens: z.number(),
    output_tokens: z.number(),
    input_tokens_details: z.object({ cached_tokens: count }).nullish(),
  }),
});
const openaiEvent = z.union([openaiUsage, z.object({ response: openaiUsage }).transform(({ response }) => response)]);

const openaiDelta = z.object({ delta: z.string() });

export const OPENAI: Vendor = {
  name: 'openai',
  keyVariable: 'OPENAI_API_KEY',
  urlOf: (env) => env.OPENAI_BASE_URL,
  authorise: (key) => ({ authorization: `Bearer ${key}` }),
  paths: { '/responses': 'paid' },
  writtenIn: (event) => openaiDelta.safeParse(event).data?.delta ?? '',
  lastEvent: /"type":\s*"response\.(completed|incomplete)"/,
  usageIn(data) {
    const usage = openaiEvent.safeParse(data).data?.usage;
    const cacheRead = usage?.input_tokens_details?.cached_tokens ?? 0;
    return usage && { input: usage.input_tokens - cacheRead, cacheRead, output: usage.output_tokens };
  },
};
