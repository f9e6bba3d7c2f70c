import { expect, test } from 'vitest';
import { costOf, KNOWN_MODELS, priceOf, UNKNOWN_PRICE } from '../../../features/models/prices.ts';

const tokens = (some) => ({ input: 0, cacheRead: 0, cacheWrite: 0, output: 0, searches: 0, ...some });

test('each kind of token has its own rate, and a search its fee', () => {
  const used = tokens({ input: 1e6, cacheRead: 1e6, cacheWrite: 1e6, output: 1e6, searches: 2 });
  expect(costOf(used, { input: 2, output: 10 })).toBeCloseTo(2 + 0.2 + 2.5 + 10 + 0.02);
  expect(costOf(tokens({ cacheWrite: 3e6, longCacheWrite: 1e6 }), { input: 2, output: 10 })).toBeCloseTo(2 * 2.5 + 4);
});

test('a long prompt costs more where the price says so', () => {
  const price = { input: 1, output: 1, above: { tokens: 100_000, times: 5 } };
  expect([100_000, 200_000].map((input) => costOf(tokens({ input }), price))).toEqual([0.1, 1]);
});

test('a dated model has the price of its family, and an override wins by model or by route', () => {
  const own = { input: 7, output: 7 };
  expect(priceOf('anthropic:claude-haiku-4-5-20251001')).toEqual({ input: 1, output: 5 });
  for (const key of ['claude-haiku-4-5', 'anthropic:claude-haiku-4-5'])
    expect(priceOf('anthropic:claude-haiku-4-5', { [key]: own })).toBe(own);
  for (const key of ['gpt-6-sol', 'openai:gpt-6-sol']) expect(priceOf('openai:gpt-6-sol', { [key]: own })).toBe(own);
  expect(priceOf('anthropic:constructor')).toBeUndefined();
});

test('an unknown model counts at more than any known one', () => {
  const used = tokens({ input: 200_000, output: 1000 });
  for (const model of KNOWN_MODELS) expect(costOf(used, UNKNOWN_PRICE)).toBeGreaterThan(costOf(used, priceOf(`anthropic:${model}`)));
});
