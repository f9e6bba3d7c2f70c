// What a model call costs.
import { modelOf, vendorOf } from '../../core/agent.ts';
import { inputOf, type Tokens } from '../../core/transcript.ts';
import { isFree } from './endpoints.ts';
import type { VendorSources } from './vendor.ts';

/** US dollars a million tokens. Cache reads default to a tenth of input, and cache writes to 1.25 times. A write for an hour is twice the input. */
interface Price {
  input: number;
  output: number;
  cache_read?: number;
  cache_write?: number;
  /** A prompt longer than `tokens` multiplies every rate by `times`. */
  above?: { tokens: number; times: number };
}

/** The models that /model offers by name. The first of a line is the one that `/model haiku` and the like choose. */
const PRICES: Record<string, Price> = {
  'claude-fable-5-2': { input: 8, output: 40, cache_read: 0.2 },
  'claude-opus-5-6': { input: 4, output: 20 },
  'claude-sonnet-5-6': { input: 2, output: 10 },
  'claude-haiku-5-5': { input: 0.1, output: 0.5, above: { tokens: 100_000, times: 5 } },
  'claude-haiku-4-5': { input: 1, output: 5 },
};

const each = (price: Price, ...names: string[]): Record<string, Price> => Object.fromEntries(names.map((name) => [name, price]));

// Past these lengths OpenAI and Google double the rates for input, and add half for output. Doubling both errs on the high side.
const above = { tokens: 272_000, times: 2 };
const aboveAtGoogle = { tokens: 200_000, times: 2 };

/** Where a price depends on the hour or on a promotion, this is the higher one. */
const OTHER_PRICES: Record<string, Price> = {
  'claude-fable-5-1': { input: 10, output: 50, cache_read: 0.25 },
  'claude-fable-5': { input: 10, output: 50 },
  'claude-opus-5-5': { input: 4, output: 20, cache_read: 0.2 },
  ...each({ input: 5, output: 25 }, 'claude-opus-5', 'claude-opus-4-8', 'claude-opus-4-7', 'claude-opus-4-6', 'claude-opus-4-5'),
  'claude-sonnet-5-5': { input: 2, output: 10, cache_read: 0.1 },
  'claude-sonnet-5': { input: 2, output: 10 },
  'claude-sonnet-4-6': { input: 3, output: 15 },
  'openai:gpt-6.1-sol': { input: 2, output: 10, cache_read: 0.1, above },
  'openai:gpt-6.1-terra': { input: 1, output: 5, cache_read: 0.05, above },
  'openai:gpt-6-astra': { input: 10, output: 50, above },
  'openai:gpt-6-sol': { input: 2, output: 10, above },
  'openai:gpt-6-luna': { input: 0.1, output: 0.5, above },
  ...each({ input: 5, output: 30, above }, 'openai:gpt-5.6-sol', 'openai:gpt-5.5'),
  'openai:gpt-5.6-terra': { input: 2, output: 12, above },
  'openai:gpt-5.6-luna': { input: 0.2, output: 1.2, above },
  ...each({ input: 30, output: 180, cache_read: 30, above }, 'openai:gpt-5.5-pro', 'openai:gpt-5.4-pro'),
  'openai:text-embedding-3-small': { input: 0.02, output: 0 },
  'openai:text-embedding-3-large': { input: 0.13, output: 0 },
  ...each({ input: 1.5, output: 7.5 }, 'gemini:gemini-3.8-flash', 'gemini:gemini-3.7-flash', 'gemini:gemini-3.6-flash'),
  'gemini:gemini-3.5-flash': { input: 1.5, output: 9 },
  ...each({ input: 0.3, output: 2.5 }, 'gemini:gemini-3.5-flash-lite', 'gemini:gemini-2.5-flash'),
  'gemini:gemini-3.1-pro-preview': { input: 2, output: 12, above: aboveAtGoogle },
  'gemini:gemini-3.1-flash-lite': { input: 0.25, output: 1.5 },
  'gemini:gemini-2.5-pro': { input: 1.25, output: 10, above: aboveAtGoogle },
  ...each({ input: 0.68, output: 2.09 }, 'mistral:mistral-large-4', 'mistral:mistral-large-latest'),
  'mistral:mistral-large-2512': { input: 0.5, output: 1.5 },
  ...each({ input: 1.5, output: 7.5 }, 'mistral:mistral-medium-3-5', 'mistral:mistral-medium-latest'),
  ...each({ input: 0.15, output: 0.6 }, 'mistral:mistral-small-2603', 'mistral:mistral-small-latest'),
  'mistral:magistral-medium-latest': { input: 2, output: 5 },
  ...each({ input: 0.3, output: 1.2, cache_read: 0.006 }, 'deepseek:deepseek-flash', 'deepseek:deepseek-v4-flash'),
  'deepseek:deepseek-v4-pro': { input: 1.32, output: 3.96, cache_read: 0.044 },
};

const USD_PER_SEARCH = 0.01;

export const KNOWN_MODELS = Object.keys(PRICES);

/** The models to choose from in Settings. */
export const OFFERED_ROUTES = [
  ...KNOWN_MODELS.map((model) => `anthropic:${model}`),
  ...Object.entries(OTHER_PRICES).flatMap(([route, { output }]) => (route.includes(':') && output > 0 ? route : [])),
];

/** The budgets count a model with no known price at this one, which is higher than that of all but a few models. */
export const UNKNOWN_PRICE: Price = { input: 15, output: 75 };

function lookUp(prices: Record<string, Price>, route: string): Price | undefined {
  const key = [route, modelOf(route), modelOf(route).replace(/-\d{8}$/, '')].find((name) => Object.hasOwn(prices, name));
  return key ? prices[key] : undefined;
}

/** `overrides` are keyed by route or by model. */
export const priceOf = (route: string, overrides: Record<string, Price> = {}): Price | undefined =>
  lookUp(overrides, route) ?? lookUp(PRICES, route) ?? lookUp(OTHER_PRICES, route);

const FREE: Price = { input: 0, output: 0 };

/** A free vendor's models cost nothing, unless `prices` has the very route. */
export function priceIn(sources: VendorSources, route: string): Price | undefined {
  const { prices } = sources.settings.config();
  return isFree(sources, route) ? (prices[route] ?? FREE) : priceOf(route, prices);
}

/** No budget can block a route that costs nothing. */
export const costsNothing = (sources: VendorSources, route: string): boolean => priceIn(sources, route) === FREE;

/** Says whether the route's calls are counted at UNKNOWN_PRICE. OpenRouter's are not, since it reports each call's cost. */
export const isUnpriced = (sources: VendorSources, route: string): boolean => vendorOf(route) !== 'openrouter' && !priceIn(sources, route);

/** Returns the amounts for the ledger. A cost that the vendor reported wins over any price. */
export function chargeFor(price: Price | undefined, tokens: Tokens, reportedUsd?: number): { costUsd: number | null; chargedUsd: number } {
  const chargedUsd = reportedUsd ?? costOf(tokens, price ?? UNKNOWN_PRICE);
  return { costUsd: price || reportedUsd !== undefined ? chargedUsd : null, chargedUsd };
}

export function costOf(tokens: Tokens, price: Price): number {
  const times = price.above && inputOf(tokens) > price.above.tokens ? price.above.times : 1;
  const { cacheRead, cacheWrite, longCacheWrite = 0 } = tokens;
  const writes = (cacheWrite - longCacheWrite) * (price.cache_write ?? price.input * 1.25) + longCacheWrite * price.input * 2;
  const cache = cacheRead * (price.cache_read ?? price.input / 10) + writes;
  return (times * (tokens.input * price.input + cache + tokens.output * price.output)) / 1e6 + tokens.searches * USD_PER_SEARCH;
}

export const formatUsd = (usd: number): string => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
