// One model call, at OpenAI or any endpoint like it, in the dialect that the model accepts.
import { z } from 'zod';
import { modelOf } from '../../../core/agent.ts';
import { messageOf } from '../../../core/errors.ts';
import { type ModelReply, type ModelRequest, textBlock, textOf } from '../../../core/transcript.ts';
import { BYTES_A_TOKEN, estimateRequest } from '../context-size.ts';
import type { Endpoint } from '../endpoints.ts';
import { ModelFailure, retryAfterMs } from '../failure.ts';
import { type Connection, failOnSilence } from '../silence.ts';
import type { StreamOptions, VendorSources } from '../vendor.ts';
import { chatBody } from './chat/body.ts';
import { chatReader } from './chat/reply.ts';
import { openaiClient, requireEndpoint } from './client.ts';
import { type Dialect, firstDialect, simplerDialect } from './dialects.ts';
import { type Fault, faultOf } from './errors.ts';
import { responsesBody } from './responses/body.ts';
import { responsesReader } from './responses/reply.ts';
import { eventsOf, MAX_CHARACTERS } from './stream.ts';
import { usedBy } from './usage.ts';

/** This holds the dialect that has worked for each model, until Kira restarts. */
const dialects = new Map<string, Dialect>();

function endpointFor(sources: VendorSources, route: string): Endpoint {
  try {
    return requireEndpoint(sources, route);
  } catch (error) {
    throw new ModelFailure('account', messageOf(error));
  }
}

/** OPENAI_BASE_URL may name a server that has only Chat Completions, or only a part of the Responses API. Each says so in its own way. */
function mayLackResponses({ url }: Endpoint, { kind, status = 0, said, isUnreadable }: Fault): boolean {
  if (new URL(url).hostname.endsWith('api.openai.com')) return false;
  if (isUnreadable || (kind !== 'rejected' && [403, 404].includes(status)) || [405, 501].includes(status)) return true;
  return kind === 'rejected' ? !/encrypted|type 'reasoning'|\brs_/i.test(said) : /not (implemented|supported)|unsupported/i.test(said);
}

/** A model that is not held to a schema tends to put its JSON in a fence, or after a sentence. */
const jsonIn = (text: string): string => (/^[^{]*\{.*\}/s.test(text) ? text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1) : text);

/** Resolves only with a reply that arrived whole. */
export async function askOpenai(
  sources: VendorSources,
  route: string,
  request: ModelRequest,
  options: StreamOptions,
): Promise<ModelReply & { dialect: Dialect }> {
  const endpoint = endpointFor(sources, route);
  const name = `${endpoint.url} ${route}`;

  function nextDialect(dialect: Dialect, fault: Fault): Dialect | undefined {
    const { api, ...forChat } = dialect;
    const mayChangeApi = api && mayLackResponses(endpoint, fault);
    return simplerDialect(dialect, request, fault.said) ?? (mayChangeApi ? forChat : undefined);
  }

  async function ask(connection: Connection, dialect: Dialect): Promise<ModelReply & { dialect: Dialect }> {
    const { fetch, signal, timeout } = connection;
    const client = await openaiClient(endpoint, fetch);
    const reader = dialect.api ? responsesReader(route, options) : chatReader(route, request.tools, dialect, options);
    let hasBegun = false;
    function used(): ReturnType<typeof usedBy> {
      const { size, usage } = reader.spent();
      return usedBy(endpoint.vendor, usage, { input: estimateRequest(request), output: Math.ceil(size / BYTES_A_TOKEN) });
    }
    try {
      const sent = dialect.api
        ? client.responses.create(responsesBody(route, request, dialect), { signal, timeout })
        : client.chat.completions.create(chatBody(route, request, dialect), { signal, timeout });
      for await (const event of eventsOf(await sent.asResponse())) {
        hasBegun = true;
        reader.add(event);
        if (reader.spent().size > MAX_CHARACTERS) throw new Error('it is over two million characters long');
      }
      const { learnt, ...reply } = reader.finish();
      dialects.set(name, { ...dialect, ...learnt });
      return { ...reply, ...used(), dialect, ...(request.format && { blocks: [textBlock(jsonIn(textOf(reply.blocks)))] }) };
    } catch (error) {
      const fault = faultOf(error, endpoint, modelOf(route));
      const { size, usage, hasOutput } = reader.spent();
      const next = size === 0 && nextDialect(dialect, fault);
      if (next) return ask(connection, next);
      // A model that was cut off while it thought has read the prompt. One that only reported an error may not have.
      const tokens = size > 0 || usage || hasOutput || (hasBegun && signal.aborted) ? used().tokens : undefined;
      throw Object.assign(new ModelFailure(fault.kind, fault.message), { retryAfterMs: retryAfterMs(fault.headers), tokens });
    }
  }
  return failOnSilence(sources, route, options.signal, (connection) => ask(connection, dialects.get(name) ?? firstDialect(route)));
}

const listing = z.object({ data: z.array(z.object({ id: z.string() })).nullable() });

/** Verifies the routes, which all belong to one vendor, with a call that costs nothing. */
export async function verifyRoutes(sources: VendorSources, routes: string[]): Promise<string> {
  const endpoint = endpointFor(sources, routes[0] ?? '');
  const { vendor, url, key } = endpoint;
  // OpenRouter lists its models to anyone.
  const answer = await (await openaiClient(endpoint))
    .get(vendor === 'openrouter' ? '/key' : '/models', { timeout: 20_000 })
    .catch((error) => {
      const { kind, message, said } = faultOf(error, endpoint, 'list');
      if (kind === 'passing') throw new Error(`${message}. Check that it is running, and its address.`);
      throw new Error(
        /has no model/.test(message) ? `${url} lists no models ("${said}"). Check the address, which usually ends in /v1.` : message,
      );
    });
  // Other servers answer to names that they do not list.
  if (vendor === 'openai' || vendor === 'ollama') {
    const ids = listing.safeParse(answer).data?.data?.map(({ id }) => id) ?? [];
    const absent = routes.map(modelOf).find((model) => model && !ids.includes(model) && !ids.includes(`${model}:latest`));
    if (absent)
      throw new Error(`${vendor} has no model ${absent}. ${vendor === 'ollama' ? `Run "ollama pull ${absent}".` : 'Correct the route.'}`);
  }
  return key ? `${vendor} accepts the key.` : `${vendor} answers at ${url}.`;
}
