// What the API derives from a request's prefix: token counts, cache hits and the signatures of thinking.
import { createHash } from 'node:crypto';

export const blocksOf = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []));
export const isThinking = ({ type }) => type === 'thinking' || type === 'redacted_thinking';

const digest = (text) => createHash('sha256').update(text).digest('hex').slice(0, 24);
const unmarked = ({ cache_control: _, ...block }) => block;
const sortKeys = (_key, value) =>
  value && typeof value === 'object' && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

/** Every block in the order that the model reads them: tools, system, messages. */
export function flatten({ tools = [], system, messages }) {
  return [
    ...tools.map((block) => ({ place: 'tools', block })),
    ...blocksOf(system).map((block) => ({ place: 'system', block })),
    ...messages.flatMap(({ role, content }, turn) => blocksOf(content).map((block) => ({ place: role, turn, block }))),
  ];
}

/** About four characters a token. A picture or a PDF counts as a fixed amount, and not by its encoding. */
export const tokensIn = (value) =>
  Math.ceil(JSON.stringify(value, (_key, item) => (item?.type === 'base64' ? 'x'.repeat(6000) : item)).length / 4);
export const promptTokens = (body) => flatten(body).reduce((sum, { block }) => sum + tokensIn(unmarked(block)), 0);

/** A signature covers its own text, all before it except other thinking, and the thinking that it directly followed. */
export function signatureChain() {
  let seen = '';
  let previous = 'none';
  return {
    sign: (thought) => `${digest(seen + thought)}.${previous}`,
    get isFirst() {
      return previous === 'none';
    },
    add({ place, block }) {
      if (isThinking(block)) previous = String(block.signature ?? block.data).split('.')[0];
      else seen = digest(seen + place + JSON.stringify(unmarked(block), sortKeys));
    },
  };
}

export function signThinking(body, thought) {
  const chain = signatureChain();
  for (const item of flatten(body)) chain.add(item);
  return chain.sign(thought);
}

const LOOK_BACK = 20;
const SMALLEST_CACHED = 512;

/** Splits a request's input tokens as the prompt cache would, and adds its breakpoints to `cache`. */
export function accountForCache(cache, body) {
  let key = JSON.stringify([body.model, body.output_config?.effort, body.tool_choice]);
  let tokens = 0;
  const points = flatten(body).map(({ place, block }, index, all) => {
    key = digest(key + place + JSON.stringify(unmarked(block)));
    tokens += tokensIn(unmarked(block));
    return {
      key,
      tokens,
      isLong: block.cache_control?.ttl === '1h',
      isBreak: Boolean(block.cache_control || (body.cache_control && index === all.length - 1)),
    };
  });
  const breaks = points.filter((point) => point.isBreak && point.tokens >= SMALLEST_CACHED);
  const reachable = breaks.flatMap((point) => points.slice(0, points.indexOf(point) + 1).slice(-LOOK_BACK));
  const read = Math.max(0, ...reachable.filter((point) => cache.has(point.key)).map((point) => point.tokens));
  const cached = breaks.at(-1)?.tokens ?? 0;
  for (const point of breaks) cache.add(point.key);
  const long = Math.max(read, breaks.findLast((point) => point.isLong)?.tokens ?? 0);
  return {
    input_tokens: tokens - cached,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: cached - read,
    cache_creation: { ephemeral_1h_input_tokens: long - read, ephemeral_5m_input_tokens: cached - long },
  };
}
