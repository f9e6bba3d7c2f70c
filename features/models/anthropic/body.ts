// A request in the form that Anthropic's API takes. The worker sends it, and the edge rebuilds it for the dashboard.
import type Anthropic from '@anthropic-ai/sdk';
import type { Block, ModelRequest, Reasoning } from '../../../core/transcript.ts';
import { plainText } from '../request.ts';

type WireMessage = { role: 'user' | 'assistant'; content: Anthropic.ContentBlockParam[] };

function wireBlock(block: Exclude<Block, Reasoning>, blobs: ModelRequest['blobs']): Anthropic.ContentBlockParam {
  if (block.type !== 'media') return block;
  const bytes = blobs?.get(block.id);
  if (!bytes) return { type: 'text', text: plainText(block) };
  const source = { type: 'base64', data: Buffer.from(bytes).toString('base64') } as const;
  return block.mediaType === 'application/pdf'
    ? { type: 'document', source: { ...source, media_type: block.mediaType } }
    : { type: 'image', source: { ...source, media_type: block.mediaType } };
}

/** Marks the last two user turns: the newest to write the cache, the one before so that a long round still finds it. */
function withBreakpoints(messages: WireMessage[], breakpoint: Anthropic.CacheControlEphemeral): Anthropic.MessageParam[] {
  const marked = messages.flatMap(({ role }, index) => (role === 'user' ? [index] : [])).slice(-2);
  return messages.map((message, index) => {
    const last = message.content.at(-1);
    return marked.includes(index) && last
      ? { ...message, content: [...message.content.slice(0, -1), { ...last, cache_control: breakpoint }] }
      : message;
  });
}

/** Older models take fewer levels of effort, or none. */
function effortFor(model: string, effort: ModelRequest['effort']): ModelRequest['effort'] {
  if (/haiku-4/.test(model)) return undefined;
  return (effort === 'xhigh' && /-4-[56]/.test(model)) || (effort === 'max' && /-4-5/.test(model)) ? 'high' : effort;
}

/** The body exactly as it is sent. */
export function anthropicBody(
  model: string,
  { system, tools, blobs, maxTokens, format, cache, isCacheLong, ...request }: ModelRequest,
): Anthropic.MessageStreamParams {
  const effort = effortFor(model, request.effort);
  const breakpoint: Anthropic.CacheControlEphemeral = { type: 'ephemeral', ...(isCacheLong && { ttl: '1h' }) };
  const messages = request.messages.map(({ role, content }) => ({
    role,
    content: content.flatMap((block) => (block.type === 'reasoning' ? [] : [wireBlock(block, blobs)])),
  }));
  return {
    model,
    max_tokens: maxTokens,
    ...(tools.length > 0 && { tools }),
    ...(system.trim() && { system: [{ type: 'text', text: system, ...(cache && { cache_control: breakpoint }) }] }),
    messages: cache ? withBreakpoints(messages, breakpoint) : messages,
    ...((effort || format) && {
      output_config: { ...(effort && { effort }), ...(format && { format: { type: 'json_schema', schema: format } }) },
    }),
  };
}
