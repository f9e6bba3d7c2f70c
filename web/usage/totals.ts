// Sums of the ledger's rows, for the charts.
import type { UsageView } from '../../core/views/runs.ts';
import type { ChartSchema } from '../../core/widgets/definition.ts';
import { count, roughly, totalTokens } from '../lib/format.ts';

export interface Measure {
  of(rows: UsageView[]): number;
  format(amount: number): string;
}

export type Grouping = (row: UsageView) => string;

export const dollars = (usd: number): string => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;

export const COST: Measure = { of: (rows) => rows.reduce((sum, { chargedUsd }) => sum + chargedUsd, 0), format: dollars };
export const TOKENS: Measure = { of: totalTokens, format: count };

/** Whether some of a row's calls had no price. The margin is for rounding in the two sums. */
export const isEstimate = ({ costUsd, chargedUsd }: UsageView): boolean => costUsd === null || chargedUsd > costUsd + 1e-9;

export const figureOf = (rows: UsageView[], measure: Measure): string =>
  roughly(measure.format(measure.of(rows)), measure === COST && rows.some(isEstimate));

/** The ledger's purposes whose names do not explain themselves. */
const PURPOSES: Record<string, string> = {
  subagent: 'sub-agent',
  runtime: 'Claude Code or Codex',
  summary: 'summing up chats',
  extraction: 'finding facts to remember',
  consolidation: 'tidying MEMORY.md',
  embedding: 'search by meaning',
  routing: 'choosing the model',
  transcription: 'transcribing speech',
  web_search: 'web search',
};

export const GROUPINGS = {
  model: ({ route }) => route.replace(/^anthropic:/, ''),
  agent: ({ agent }) => agent,
  purpose: ({ purpose }) => PURPOSES[purpose] ?? purpose,
} satisfies Record<string, Grouping>;

/** The largest first. */
export function groupsOf(rows: UsageView[], nameOf: Grouping, measure: Measure): { name: string; rows: UsageView[]; amount: number }[] {
  return [...new Set(rows.map(nameOf))]
    .map((name) => ({ name, rows: rows.filter((row) => nameOf(row) === name) }))
    .map((group) => ({ ...group, amount: measure.of(group.rows) }))
    .sort((a, b) => b.amount - a.amount);
}

/** The last `days` dates in a zone, with today at the end. */
export function lastDays(days: number, timeZone: string, now: number): string[] {
  const today = Date.parse(new Date(now).toLocaleDateString('sv', { timeZone }));
  return Array.from({ length: days }, (_, index) => new Date(today - (days - 1 - index) * 86_400_000).toISOString().slice(0, 10));
}

export const byDay = (rows: UsageView[], days: string[], nameOf: Grouping, measure: Measure): ChartSchema => ({
  chartType: 'bar',
  labels: days.map((day) => new Date(day).toLocaleDateString(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' })),
  datasets: groupsOf(rows, nameOf, measure).map((group) => ({
    label: group.name,
    data: days.map((day) => measure.of(group.rows.filter((row) => row.day === day))),
  })),
});
