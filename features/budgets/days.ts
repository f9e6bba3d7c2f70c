// The ledger's sums by the owner's day. Triggers keep them current, and a change of time zone has them made afresh.
import { MINUTE } from '../../core/time.ts';
import type { Loop } from '../../core/wakeup.ts';
import type { Database, Sql } from '../../store/db.ts';
import type { Context } from '../context.ts';

/** The columns of usage_days, from the rows of the ledger. */
const ledgerByDay = (sql: Sql, zone: string) => sql`
  select (created_at at time zone ${zone})::date as day, route, agent, purpose, sum(calls) as calls,
    sum(calls * (cost_usd is not null)::int) as priced_calls, sum(input) as input, sum(cache_read) as cache_read, sum(cache_write) as cache_write,
    sum(output) as output, sum(searches) as searches, coalesce(sum(cost_usd::numeric), 0) as cost_usd, sum(charged_usd::numeric) as charged_usd
  from usage`;

const isSummedIn = (sql: Sql, zone: string) => sql`exists (select from usage_zone where zone = ${zone})`;

/**
 * A subquery for the rows of usage_days since the start of this day or month, or of the day `daysBefore` that.
 * While the stored days are another zone's, it adds the ledger up instead, so it is right at every moment.
 */
export function daysSince(sql: Sql, period: 'day' | 'month', zone: string, daysBefore = 0) {
  const first = sql`(date_trunc(${period}, now() at time zone ${zone})::date - ${daysBefore}::int)`;
  // The upper bound tells the planner that these are few rows.
  return sql`(
    select * from usage_days where day between ${first} and ${first} + ${daysBefore}::int + 32 and calls > 0 and ${isSummedIn(sql, zone)}
    union all ${ledgerByDay(sql, zone)} where created_at >= (select ${first}::timestamp at time zone ${zone}) and not ${isSummedIn(sql, zone)}
    group by 1, 2, 3, 4)`;
}

export async function sumDaysIn(db: Database, zone: string): Promise<void> {
  if ((await db`select where ${isSummedIn(db, zone)}`).length > 0) return;
  await db.begin(async (sql) => {
    // A call that ends meanwhile waits to be recorded, and is then added to the new days.
    await sql`lock table usage in share row exclusive mode`;
    await sql`delete from usage_days`;
    await sql`insert into usage_days ${ledgerByDay(sql, zone)} group by 1, 2, 3, 4`;
    await sql`insert into usage_zone (zone) values (${zone}) on conflict (only_row) do update set zone = excluded.zone`;
  });
}

export const usageDaysLoop = ({ db, settings }: Context): Loop => ({
  purpose: 'add up the usage by day',
  everyMs: (hasFailed) => (hasFailed ? MINUTE : Number.POSITIVE_INFINITY),
  listen: (wake) => [settings.onChange(wake)],
  work: () => sumDaysIn(db, settings.config().timezone),
});
