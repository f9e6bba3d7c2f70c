// Checks a route with real calls: a streamed reply, a tool round, a picture and a structured answer.
import { z } from 'zod';
import { clip, oneLine, parseJson } from '../../core/text.ts';
import { MINUTE } from '../../core/time.ts';
import {
  type Block,
  callsOf,
  type ModelReply,
  type ModelRequest,
  NO_TOKENS,
  type ToolSpec,
  textBlock,
  textOf,
} from '../../core/transcript.ts';
import type { CheckResult } from '../../core/views/health.ts';
import { estimateTokens } from '../models/context-size.ts';
import { ModelFailure } from '../models/failure.ts';
import { chargeFor, costOf, priceIn, UNKNOWN_PRICE } from '../models/prices.ts';
import type { VendorSources } from '../models/vendor.ts';
import { vendorFor } from '../models/vendors.ts';
import { type Detail, runCheck } from './doctor.ts';

const CALLS = 5;
const MAX_TOKENS = 2000;
const USUAL_TOKENS = 100;
const TIMEOUT_MS = 2 * MINUTE;
const SECRET_WORD = 'marzipan';

/** What checking this route will probably cost, and what it can cost if the model thinks for as long as it may. */
export function liveCost(sources: VendorSources, route: string, tools: ToolSpec[]): { likelyUsd: number; mostUsd: number } {
  const input = 2 * estimateTokens(JSON.stringify(tools)) + CALLS * 200;
  const cost = (output: number): number =>
    costOf({ ...NO_TOKENS, input, output: CALLS * output }, priceIn(sources, route) ?? UNKNOWN_PRICE);
  return { likelyUsd: cost(USUAL_TOKENS), mostUsd: cost(MAX_TOKENS) };
}

type Ask = (request: Partial<ModelRequest>, onText?: (text: string) => void) => Promise<ModelReply>;

const from = (role: 'user' | 'assistant', ...content: Block[]): ModelRequest['messages'][number] => ({ role, content });

/** A call that went through shows that the installation works. A wrong answer is the model's doing, so it is only a warning. */
const instead = (expected: string, { blocks, stopReason }: ModelReply): Detail => ({
  warning: `Expected ${expected}, and got "${clip(oneLine(textOf(blocks)), 100)}" (${stopReason}).`,
});

async function streamedReply(ask: Ask): Promise<Detail> {
  let pieces = 0;
  const reply = await ask({ messages: [from('user', textBlock('Count from 1 to 20, with spaces between.'))] }, () => void pieces++);
  return pieces > 0 && textOf(reply.blocks)
    ? `It came in ${pieces === 1 ? 'one piece' : `${pieces} pieces`}.`
    : instead('some text', reply);
}

/** All of Kira's own tools are offered, since a server may refuse any one of their schemas. */
async function toolRound(ask: Ask, tools: ToolSpec[]): Promise<Detail> {
  const question = from('user', textBlock('Use read_file to read word.txt, and tell me the word in it.'));
  const first = await ask({ tools, messages: [question] });
  const calls = callsOf(first.blocks);
  if (calls.length === 0) return instead('a tool call', first);
  const results = calls.map(({ id }): Block => ({ type: 'tool_result', tool_use_id: id, content: SECRET_WORD, is_error: false }));
  const said = first.blocks.filter((block) => block.type !== 'text' || block.text.trim());
  const second = await ask({ tools, messages: [question, from('assistant', ...said), from('user', ...results)] });
  return textOf(second.blocks).toLowerCase().includes(SECRET_WORD)
    ? 'It called a tool and used the result.'
    : instead("the tool's result", second);
}

async function picture(ask: Ask): Promise<Detail> {
  const { default: sharp } = await import('sharp');
  const bytes = await sharp({ create: { width: 64, height: 64, channels: 3, background: '#00b000' } })
    .jpeg()
    .toBuffer();
  const media: Block = { type: 'media', id: 'picture', path: 'picture.jpg', mediaType: 'image/jpeg', size: bytes.length, tokens: 100 };
  const question = from('user', media, textBlock('What colour is this picture? Answer in one English word.'));
  const reply = await ask({ messages: [question], blobs: new Map([[media.id, bytes]]) });
  return /green/i.test(textOf(reply.blocks)) ? 'It named the colour.' : instead('"green" from a model that can see pictures', reply);
}

async function structuredAnswer(ask: Ask): Promise<Detail> {
  const schema = z.object({ sum: z.number() });
  const { $schema: _, ...format } = z.toJSONSchema(schema);
  const reply = await ask({ format, messages: [from('user', textBlock('What is 17 plus 25?'))] });
  return schema.safeParse(parseJson(textOf(reply.blocks))).data?.sum === 42 ? 'It fits the schema.' : instead('{"sum":42}', reply);
}

/** The checks run one after another, so that a local server is not crowded. */
export async function checkRouteLive(
  sources: VendorSources,
  route: string,
  tools: ToolSpec[],
): Promise<{ results: CheckResult[]; usd: number }> {
  let usd = 0;
  const ask: Ask = async (request, onText) => {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const whole: ModelRequest = {
      system: 'Be brief.',
      tools: [],
      messages: [],
      maxTokens: MAX_TOKENS,
      effort: 'low',
      cache: false,
      ...request,
    };
    const reply = await vendorFor(route)
      .ask(sources, route, whole, { signal, onText })
      .catch((error) => {
        if (error instanceof ModelFailure && error.tokens) usd += chargeFor(priceIn(sources, route), error.tokens).chargedUsd;
        throw signal.aborted ? new Error('No answer came in two minutes.') : error;
      });
    usd += chargeFor(priceIn(sources, route), reply.tokens, reply.reportedUsd).chargedUsd;
    return reply;
  };
  const first = await runCheck(`${route}, streamed reply`, () => streamedReply(ask));
  // The others would fail for the same reason.
  if (first.status === 'error') return { results: [first], usd };
  const results = [
    first,
    await runCheck(`${route}, tool round`, () => toolRound(ask, tools)),
    await runCheck(`${route}, picture`, () => picture(ask)),
    await runCheck(`${route}, structured answer`, () => structuredAnswer(ask)),
  ];
  return { results, usd };
}
