// Prometheus metrics. All but the process's own are read from Postgres, so every replica reports the same figures.
import { Counter, collectDefaultMetrics, Gauge, Registry } from 'prom-client';
import type { Sql } from '../../store/db.ts';

type Metric = [name: string, help: string, rows: PromiseLike<Record<string, string | number>[]>, labels?: string[]];

/** Each query's rows have a `value`, and a column for each label. */
const metricsOf = (sql: Sql): Metric[] => [
  ['inbox_open', 'Accepted messages that are not yet answered', sql`select count(*) as value from inbox where closed_at is null`],
  ['outbox_open', 'Messages that are not yet sent', sql`select count(*) as value from outbox where closed_at is null`],
  [
    'outbox_oldest_seconds',
    'The age of the oldest unsent message',
    sql`select coalesce(extract(epoch from now() - min(created_at)), 0) as value from outbox where closed_at is null`,
  ],
  ['runs_open', 'Runs that have not ended', sql`select count(*) as value from runs where ended_at is null`],
  ['runs_total', 'Runs that have ended', sql`select kind, status, count as value from run_totals`, ['kind', 'status']],
  ['run_seconds_total', 'The time that ended runs took', sql`select kind, sum(seconds) as value from run_totals group by 1`, ['kind']],
  [
    'tokens_total',
    'Tokens used',
    sql`select route, type, sum(tokens) as value from usage_totals,
      lateral (values ('input', input), ('cache_read', cache_read), ('cache_write', cache_write), ('output', output)) as kinds (type, tokens) group by 1, 2`,
    ['route', 'type'],
  ],
  [
    'cost_usd_total',
    'What counts against the budgets',
    sql`select route, purpose, charged_usd as value from usage_totals`,
    ['route', 'purpose'],
  ],
  ['incidents_open', 'Open incidents', sql`select count(*) as value from incidents where resolved_at is null`],
  [
    'check_status',
    "The monitor's checks: 0 is well, 1 a warning, 2 an error",
    sql`select name, array_position(array['ok', 'warning', 'error'], status) - 1 as value from health where not starts_with(name, 'route ')`,
    ['name'],
  ],
];

const ofProcess = new Registry();
collectDefaultMetrics({ register: ofProcess });

export const CONTENT_TYPE: string = ofProcess.contentType;

export async function readMetrics(sql: Sql): Promise<string> {
  const registers = [new Registry()];
  const metrics = metricsOf(sql);
  const read = await Promise.all(metrics.map(([, , rows]) => rows)).catch(() => undefined);
  new Gauge({ name: 'kira_postgres_up', help: 'Whether Postgres answered', registers }).set(Number(Boolean(read)));
  for (const [index, [name, help, , labels = []]] of metrics.entries()) {
    const metric = new (name.endsWith('_total') ? Counter : Gauge)({ name: `kira_${name}`, help, labelNames: labels, registers });
    for (const { value, ...labelled } of read?.[index] ?? []) metric.inc(labelled, Number(value));
  }
  return Registry.merge([ofProcess, ...registers]).metrics();
}
