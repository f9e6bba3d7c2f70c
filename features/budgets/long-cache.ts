// Anthropic keeps a prompt cache for five minutes, or for an hour at a higher price for each write. The ledger says which is cheaper for a chat.

import { vendorOf } from '../../core/agent.ts';
import { HOUR, MINUTE } from '../../core/time.ts';
import { NO_TOKENS } from '../../core/transcript.ts';
import type { Context } from '../context.ts';
import { costOf, priceIn, UNKNOWN_PRICE } from '../models/prices.ts';
import type { Run } from '../runs/runs.ts';
import { payingSession } from './budgets.ts';

const SHORT_CACHE_MS = 5 * MINUTE;
const CALLS_WEIGHED = 100;
// Two pauses are not yet a habit.
const FEWEST_PAUSES = 3;
// The ledger does not show every change of prompt, and each one wastes a write.
const LEAST_SAVING = 0.1;

interface Weighed {
  /** Pauses that only the long cache outlasts. */
  pauses: number;
  /** All input tokens, and those that each cache would have held from the call before. */
  total: number;
  heldByShort: number;
  heldByLong: number;
}

/** Prices the chat's latest calls under both caches, whichever they used, so that the choice does not feed on itself. */
export async function doesLongCachePay(context: Context, run: Run, route: string): Promise<boolean> {
  if (run.kind !== 'chat' || vendorOf(route) !== 'anthropic') return false;
  // After a longer pause the context is shortened, and no cache fits it.
  const longMs = Math.min(HOUR, context.settings.config().context.idle_after);
  const [weighed] = await context.db<Weighed[]>`
    with latest as (
      select created_at, input + cache_read + cache_write as size from usage
      where session_id = ${payingSession(run)} and created_at > now() - interval '14 days' and purpose = 'chat' and route = ${route}
      order by created_at desc limit ${CALLS_WEIGHED}
    ), calls as (
      select size, date_part('epoch', created_at - lag(created_at) over earlier) * 1000 as pause_ms,
        case when size >= lag(size) over earlier then lag(size) over earlier else 0 end as held
      from latest window earlier as (order by created_at))
    select count(*) filter (where pause_ms > ${SHORT_CACHE_MS} and pause_ms <= ${longMs}) as pauses, sum(size) as total,
      coalesce(sum(held) filter (where pause_ms <= ${SHORT_CACHE_MS}), 0) as held_by_short, sum(held) filter (where pause_ms <= ${longMs}) as held_by_long
    from calls`;
  if (!weighed || weighed.pauses < FEWEST_PAUSES) return false;

  const { total, heldByShort, heldByLong } = weighed;
  // These are the sums of many calls, so the rate for one very long prompt does not apply.
  const price = { ...(priceIn(context, route) ?? UNKNOWN_PRICE), above: undefined };
  const short = costOf({ ...NO_TOKENS, cacheRead: heldByShort, cacheWrite: total - heldByShort }, price);
  const long = costOf({ ...NO_TOKENS, cacheRead: heldByLong, cacheWrite: total - heldByLong, longCacheWrite: total - heldByLong }, price);
  return long < short * (1 - LEAST_SAVING);
}
