// Anthropic's Messages API.

import Anthropic, { APIError, type ClientOptions } from '@anthropic-ai/sdk';
import type { Env } from '../../../core/env.ts';
import { codeOf, messageOf } from '../../../core/errors.ts';
import { clip } from '../../../core/text.ts';
import type { Block, ModelReply, ModelRequest, Tokens } from '../../../core/transcript.ts';
import { estimateTokens } from '../context-size.ts';
import { ModelFailure, retryAfterMs } from '../failure.ts';
import { failOnSilence } from '../silence.ts';
import type { StreamOptions, VendorSources } from '../vendor.ts';
import { anthropicBody } from './body.ts';

/** An error inside a stream has no status, but has the type that goes with one. */
const STATUS_OF_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
};

function accountRemedy(status: number, errorCode: string | null | undefined, said: string, model: string): string | undefined {
  if (status === 401) return 'Anthropic refused the API key. Correct ANTHROPIC_API_KEY under Settings on the dashboard.';
  if (/anthropic-workspace-id|scoped to a workspace/i.test(said))
    return `Anthropic needs to know the key's workspace ("${said}"). Set ANTHROPIC_WORKSPACE_ID to its id, from Workspaces in the Claude Console.`;
  if (status === 400 && /\beffort\b/.test(said)) return `${model} does not take this effort ("${said}"). Change effort in agent.yaml.`;
  if (status === 402 || (status === 400 && /credit balance|billing/i.test(said)))
    return `The Anthropic account has no credit ("${said}"). Add some under Billing in the Claude Console.`;
  const mayBeCap = status === 400 || status === 403 || status === 429;
  if (errorCode?.includes('spend_limit') || (mayBeCap && /spend(ing)? (limit|cap)|usage limits?/i.test(said)))
    return `The Anthropic account has reached its spend limit ("${said}"). Raise it under Limits in the Claude Console.`;
  if (status === 403) return `This API key may not use ${model} ("${said}"). Check the key's permissions, or change routes in agent.yaml.`;
  if (status === 404) return `Anthropic has no model ${model} ("${said}"). Correct routes in agent.yaml, or ANTHROPIC_BASE_URL.`;
  return undefined;
}

function failureOf(error: unknown, model: string): ModelFailure {
  if (!(error instanceof APIError)) return new ModelFailure('passing', `The stream broke off (${clip(messageOf(error), 200)})`);
  const said = clip(error.apiMessage ?? error.message, 400);
  const status = error.status ?? STATUS_OF_TYPE[error.type ?? ''];
  if (status === undefined) return new ModelFailure('passing', `${said}${codeOf(error) ? ` (${codeOf(error)})` : ''}`);

  const remedy = accountRemedy(status, error.errorCode, said, model);
  if (remedy) return new ModelFailure('account', remedy);
  if (status === 413 || /prompt is too long|exceed.* context (limit|window)/i.test(said)) return new ModelFailure('overflow', said);
  if (status < 500 && ![408, 409, 429].includes(status)) return new ModelFailure('rejected', said);
  return Object.assign(new ModelFailure('passing', `${status} ${said}`), { retryAfterMs: retryAfterMs(error.headers) });
}

function anthropicClient(env: Env, options: ClientOptions = {}): Anthropic {
  if (!env.ANTHROPIC_API_KEY)
    throw new ModelFailure('account', 'Kira has no model key yet. Enter one under Settings on the dashboard, or set ANTHROPIC_API_KEY.');
  // Temporal does the retrying, where it shows in the run and survives a crash.
  return new Anthropic({
    apiKey: env.ANTHROPIC_API_KEY,
    authToken: null,
    baseURL: env.ANTHROPIC_BASE_URL,
    defaultHeaders: { 'anthropic-workspace-id': env.ANTHROPIC_WORKSPACE_ID },
    maxRetries: 0,
    logLevel: 'off',
    ...options,
  });
}

export function tokensOf(usage: Anthropic.Usage): Tokens {
  const longCacheWrite = usage.cache_creation?.ephemeral_1h_input_tokens;
  return {
    input: usage.input_tokens ?? 0,
    cacheRead: usage.cache_read_input_tokens ?? 0,
    cacheWrite: usage.cache_creation_input_tokens ?? 0,
    ...(longCacheWrite ? { longCacheWrite } : {}),
    output: usage.output_tokens ?? 0,
    searches: usage.server_tool_use?.web_search_requests ?? 0,
  };
}

/** Anthropic reports output and searches only at a stream's end. Before that, they are estimated from what has arrived. */
function usedSoFar({ usage, stop_reason, content }: Anthropic.Message, written: string, maxTokens: number): Tokens {
  const reported = tokensOf(usage);
  if (stop_reason) return reported;
  return {
    ...reported,
    output: Math.max(reported.output, Math.min(estimateTokens(written), maxTokens)),
    searches: content.filter((block) => block.type === 'web_search_tool_result' && Array.isArray(block.content)).length,
  };
}

function writtenIn(delta: Anthropic.RawContentBlockDelta): string {
  if (delta.type === 'text_delta') return delta.text;
  if (delta.type === 'thinking_delta') return delta.thinking;
  return delta.type === 'input_json_delta' ? delta.partial_json : '';
}

/** Resolves only with a message that arrived whole. */
export function streamMessage(
  sources: VendorSources,
  body: Anthropic.MessageStreamParams,
  options: StreamOptions,
): Promise<Anthropic.Message> {
  return failOnSilence(sources, `anthropic:${body.model}`, options.signal, async ({ fetch, signal, timeout }) => {
    const stream = anthropicClient(sources.env, { fetch, timeout, streamIdleTimeout: null }).messages.stream(body, { signal });
    let started: Anthropic.Message | undefined;
    let written = '';
    stream.on('streamEvent', (event, snapshot) => {
      started = snapshot;
      if (event.type !== 'content_block_delta') return;
      written += writtenIn(event.delta);
      if (event.delta.type === 'text_delta') options.onText?.(event.delta.text);
    });
    try {
      return await stream.finalMessage();
    } catch (error) {
      const format = stream.response?.headers.get('content-type');
      if (!started && !signal.aborted && format && /html|json/.test(format))
        throw new ModelFailure(
          'account',
          `The model's API answered in a format that Kira cannot read (${format}). Check ANTHROPIC_BASE_URL.`,
        );
      throw Object.assign(failureOf(error, body.model), { tokens: started && usedSoFar(started, written, body.max_tokens) });
    }
  });
}

function blockOf(block: Anthropic.ContentBlock): Block[] {
  if (block.type === 'text') return [{ type: 'text', text: block.text }];
  if (block.type === 'tool_use') return [{ type: 'tool_use', id: block.id, name: block.name, input: block.input }];
  if (block.type === 'redacted_thinking') return [{ type: 'redacted_thinking', data: block.data }];
  if (block.type === 'thinking' && block.signature) return [{ type: 'thinking', thinking: block.thinking, signature: block.signature }];
  return [];
}

export async function askAnthropic(
  sources: VendorSources,
  model: string,
  request: ModelRequest,
  options: StreamOptions,
): Promise<ModelReply> {
  const { content, stop_reason, stop_details, usage } = await streamMessage(sources, anthropicBody(model, request), options);
  return {
    blocks: content.flatMap(blockOf),
    stopReason: stop_reason ?? 'end_turn',
    stopDetail: stop_details?.explanation ?? undefined,
    tokens: tokensOf(usage),
  };
}

/** Verifies the key with a call that costs nothing. */
export async function verifyKey(env: Env): Promise<string> {
  await anthropicClient(env)
    .models.list({ limit: 1 }, { timeout: 20_000 })
    .catch((error) => {
      const failure = failureOf(error, 'list');
      throw failure.kind === 'passing'
        ? new Error(`Could not reach Anthropic: ${failure.message}. Check the network, and ANTHROPIC_BASE_URL.`)
        : failure;
    });
  return 'Anthropic accepts the key.';
}
