// The geometry of a timeline: one axis that all lanes share, and each step as spans along it.

import { isAllowed } from '../../core/approvals.ts';
import type { ApprovalView, StepView } from '../../core/views/runs.ts';

export interface Axis {
  start: number;
  /** In milliseconds. */
  length: number;
  ticks: { at: number; label: string }[];
}

export interface Span {
  from: number;
  to: number;
  kind: 'work' | 'failed' | 'wait';
}

const MAX_TICKS = 6;
const UNITS = [
  { name: 'ms', ms: 1, steps: [10, 20, 50, 100, 200] },
  { name: 's', ms: 1000, steps: [0.5, 1, 2, 5, 10, 15, 30] },
  { name: 'm', ms: 60_000, steps: [1, 2, 5, 10, 15, 30] },
  { name: 'h', ms: 3_600_000, steps: [1, 2, 6, 12] },
];
const INTERVALS = UNITS.flatMap(({ steps, ...unit }) => steps.map((step) => ({ ...unit, step })));
const DAY_MS = 86_400_000;

export function axisOf(start: number, end: number): Axis {
  const length = Math.max(end - start, 10);
  const days = { name: 'd', ms: DAY_MS, step: Math.ceil(length / DAY_MS / MAX_TICKS) };
  const { name, ms, step } = INTERVALS.find(({ ms, step }) => ms * step * MAX_TICKS >= length) ?? days;
  const ticks = Array.from({ length: Math.ceil(length / (ms * step)) }, (_, index) => ({
    at: start + index * step * ms,
    label: index === 0 ? '0' : `${index * step} ${name}`,
  }));
  return { start, length, ticks };
}

/** Where a time falls on the axis, from 0 to 100. */
export const percentAt = ({ start, length }: Axis, at: number): number => Math.min(100, Math.max(0, (100 * (at - start)) / length));

/** The wait for an approval, each failed try, the wait after it, and the last try, end to end. `now` ends a step that is still open. */
export function spansOf({ startedAt, endedAt, status, isStopped, retries }: StepView, now: number, approval?: ApprovalView): Span[] {
  const end = Math.max(startedAt, endedAt ?? now);
  const spans: Span[] = [];
  const extend = (until: number, kind: Span['kind']): void => {
    const from = spans.at(-1)?.to ?? startedAt;
    const to = Math.min(until, end);
    if (to > from) spans.push({ from, to, kind });
  };
  if (approval && approval.status !== 'granted') extend(approval.decidedAt ?? end, 'wait');
  for (const { at, waitMs } of retries) {
    extend(at, 'failed');
    extend(at + waitMs, 'wait');
  }
  const isHeld = approval && !isAllowed(approval.status);
  const last = isHeld || status === 'waiting' || status === 'retrying' ? 'wait' : status === 'failed' && !isStopped ? 'failed' : 'work';
  extend(end, last);
  return spans.length > 0 ? spans : [{ from: startedAt, to: end, kind: last }];
}
