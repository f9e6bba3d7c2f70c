// What each run changed and what it sent out, for the Activity view.
import type { ActivityView } from '../../core/views/guard.ts';
import type { Sql } from '../../store/db.ts';
import { type Change, ofRun } from '../changes/log.ts';
import { changeView } from '../changes/view.ts';
import { type Departure, departureView } from '../guard/departures.ts';
import type { Run } from '../runs/runs.ts';

const SHOWN = 50;
const DEPARTURES_OF_ONE_RUN = 1000;

type Counted<Row> = Row & { total: number };

const firstOfEach = <Row extends object>(sql: Sql, table: string, runIds: string[], shown = SHOWN): Promise<Counted<Row>[]> => sql<
  Counted<Row>[]
>`
  select * from (
    select *, row_number() over (partition by run_id order by id) as place, count(*) over (partition by run_id) as total
    from ${sql(table)} where run_id = any(${runIds}::text[]::uuid[])) as numbered
  where place <= ${shown} order by id`;

export async function listActivity(
  sql: Sql,
  { run, before, limit }: { run?: string; before?: number; limit: number },
): Promise<ActivityView[]> {
  const latestIn = (table: string) => sql`
    select distinct run_started_at, run_id from ${sql(table)} where run_started_at is not null
      ${run ? sql`and ${ofRun(sql, run)}` : sql``} ${before ? sql`and run_started_at < ${new Date(before)}` : sql``}
    order by run_started_at desc, run_id desc limit ${limit}`;
  const runs = await sql<Run[]>`
    select * from runs where id = any(array(select run_id from ((${latestIn('changes')}) union (${latestIn('departures')})) as acted))
    order by started_at desc limit ${limit}`;
  const ids = runs.map(({ id }) => id);
  const [changes, departures] = await Promise.all([
    firstOfEach<Change>(sql, 'changes', ids),
    firstOfEach<Departure>(sql, 'departures', ids, run ? DEPARTURES_OF_ONE_RUN : SHOWN),
  ]);
  return runs.map(({ id, sessionId, scope, kind, label, title, startedAt, endedAt }) => {
    const [changed, departed] = [changes.filter(({ runId }) => runId === id), departures.filter(({ runId }) => runId === id)];
    return {
      run: { id, sessionId, agent: scope.agent, kind, label, title, startedAt: startedAt.getTime(), endedAt: endedAt?.getTime() ?? null },
      changes: changed.map(changeView),
      changeCount: changed[0]?.total ?? 0,
      departures: departed.map(departureView),
      departureCount: departed[0]?.total ?? 0,
    };
  });
}
