// Asks the first of an agent's models that will answer.

import type { ModelReply, ModelRequest } from '../../core/transcript.ts';
import type { Payer } from '../budgets/budgets.ts';
import type { Context } from '../context.ts';
import { loadShownBlobs } from '../documents/blobs.ts';
import { estimateRequest } from '../models/context-size.ts';
import { ModelFailure } from '../models/failure.ts';
import type { Dialect } from '../models/openai/dialects.ts';
import { costsNothing } from '../models/prices.ts';
import type { StreamOptions } from '../models/vendor.ts';
import { vendorFor } from '../models/vendors.ts';
import { metered } from './meter.ts';

export interface Answer extends ModelReply {
  route: string;
  costUsd: number | null;
  /** The form that an OpenAI-compatible model took the request in. */
  dialect?: Dialect;
  /** The first route, if another had to answer in its place. */
  passedOver?: { route: string; reason: string };
}

export interface AskOptions extends StreamOptions {
  onFallback?(note: string): Promise<void>;
  /** Is called as soon as a model has ended its reply, before the cost is recorded. */
  onReply?(reply: ModelReply): void;
}

/** Stop reasons that leave nothing usable, though the same request may do better next time. */
const UNUSABLE = ['schema_enforcement_failed', 'server_timeout'];

export async function tryRoutes<T>(
  context: Context,
  routes: string[],
  { signal, onFallback }: AskOptions,
  call: (route: string, failures: ModelFailure[]) => Promise<T>,
): Promise<T> {
  const failures: ModelFailure[] = [];
  for (const [index, route] of routes.entries()) {
    try {
      return await call(route, failures);
    } catch (error) {
      if (!(error instanceof ModelFailure) || signal.aborted) throw error;
      if (error.kind === 'budget' && !routes.slice(index + 1).some((next) => costsNothing(context, next))) throw error;
      failures.push(error);
      if (routes[index + 1]) await onFallback?.(`${route} failed (${error.message}); falling back to ${routes[index + 1]}`);
    }
  }
  // Report the failure that Kira can do most about.
  const best = (['overflow', 'passing', 'rejected'] as const)
    .map((kind) => failures.find((failure) => failure.kind === kind))
    .find(Boolean);
  throw best ?? failures[0];
}

export async function askModel(
  context: Context,
  payer: Payer,
  routes: string[],
  request: ModelRequest,
  options: AskOptions,
): Promise<Answer> {
  const media = request.messages.flatMap(({ content }) => content.filter((block) => block.type === 'media'));
  const blobs = await loadShownBlobs(
    context.db,
    media.map(({ id }) => id),
  );
  const atMost = { input: estimateRequest(request), output: request.maxTokens, searches: 0 };
  return tryRoutes(context, routes, options, async (route, [failure]) => {
    async function make(): Promise<ModelReply> {
      const made = await vendorFor(route).ask(context, route, { ...request, blobs }, options);
      options.onReply?.(made);
      return made;
    }
    const reply = await metered(context, payer, { route, atMost, signal: options.signal, make });
    if (UNUSABLE.includes(reply.stopReason)) throw new ModelFailure('passing', `The reply was discarded (${reply.stopReason})`);
    return { ...reply, route, passedOver: failure && { route: routes[0] ?? route, reason: failure.message } };
  });
}
