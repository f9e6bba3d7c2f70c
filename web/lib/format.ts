// Figures, times and names, short enough for a column.
import { inputOf, type Tokens } from '../../core/transcript.ts';

const NONE = '–';

export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  return `${Math.floor(seconds / 3600)}h ${Math.floor(seconds / 60) % 60}m`;
}

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

export const count = (amount: number): string => (amount < 10_000 ? amount.toLocaleString('en') : compact.format(amount));

export function cost(usd: number | null): string {
  if (usd === null) return 'unknown';
  return usd > 0 && usd < 0.0001 ? '<$0.0001' : `$${usd.toFixed(usd > 0 && usd < 1 ? 4 : 2)}`;
}

/** A model with no known price is charged to the budgets at an estimate. Every view shows that same figure, and marks it. */
export const roughly = (figure: string, isEstimate = false): string => (isEstimate ? `~${figure}` : figure);

export const costOfRun = ({ costUsd, chargedUsd }: { costUsd: number | null; chargedUsd: number }): string =>
  costUsd === null && chargedUsd > 0 ? roughly(cost(chargedUsd), true) : cost(costUsd);

const sum = (amounts: number[]): number => amounts.reduce((total, amount) => total + amount, 0);

export const totalTokens = (calls: Tokens[]): number => sum(calls.map((tokens) => inputOf(tokens) + tokens.output));

/** How much of the input was read from the cache. */
export function cachedShare(calls: Tokens[]): string {
  const input = sum(calls.map(inputOf));
  return input > 0 ? `${Math.round((100 * sum(calls.map(({ cacheRead }) => cacheRead))) / input)}%` : NONE;
}

export function ago(at: number, now: number): string {
  const minutes = Math.floor((now - at) / 60_000);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes}m ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)}h ago`;
  return new Date(at).toLocaleDateString(undefined, { month: 'short', day: 'numeric' });
}

export const timeOfDay = (at: number): string => new Date(at).toLocaleTimeString(undefined, { timeStyle: 'short' });
export const day = (at: number): string => new Date(at).toLocaleDateString(undefined, { dateStyle: 'full' });
export const moment = (at: number): string => new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export function bytes(size: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(size, 1)) / 3));
  return `${Number((size / 1000 ** power).toFixed(1))} ${['B', 'kB', 'MB', 'GB'][power]}`;
}

/** A route without its vendor. */
export const modelOf = (route: string): string => route.slice(route.indexOf(':') + 1);
export const vendorOf = (route: string): string => route.slice(0, route.indexOf(':'));

const AUTHORS: Record<string, string> = {
  editor: 'Changed outside Kira',
  dashboard: 'Changed in the dashboard',
  starter: 'Starter text',
  restore: 'Restored',
  move: 'Moved',
  undo: 'Undone',
  forgetting: 'Something was forgotten',
  consolidation: 'Consolidated',
};

export const authorOf = ({ author }: { author: string }): string => AUTHORS[author] ?? `By ${author.replace(':', ' ')}`;
