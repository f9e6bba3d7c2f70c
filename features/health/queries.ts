// What the monitor asks Postgres.
import type { Address } from '../../core/message.ts';
import type { Sql } from '../../store/db.ts';
import { openWork } from '../runs/control.ts';

/**
 * Claims the monitor's work for this process, and returns whether it has it. A claim lapses unless it is renewed within `lapseMs`,
 * counted from the end of the rest that its holder is about to take.
 */
export async function claimMonitor(sql: Sql, holder: string, lapseMs: number, restMs: number): Promise<boolean> {
  const { count } = await sql`
    insert into monitor (holder, ticked_at) values (${holder}, now() + ${restMs}::bigint * interval '1 ms')
    on conflict (only_row) do update set holder = excluded.holder, ticked_at = excluded.ticked_at
    where monitor.holder = excluded.holder or monitor.ticked_at < now() - ${lapseMs}::bigint * interval '1 ms'`;
  return count > 0;
}

export async function releaseMonitor(sql: Sql, holder: string): Promise<void> {
  await sql`delete from monitor where holder = ${holder}`;
}

/** Something that should be moving. `mark` changes whenever it does. */
export interface Pending {
  id: string;
  mark: string;
}

/** Workflows that have work, and are neither at a step nor waiting for anything. */
export async function idleWork(sql: Sql): Promise<Pending[]> {
  const ids = (await openWork(sql)).map(({ workflowId }) => workflowId);
  if (ids.length === 0) return [];
  return sql<Pending[]>`
    select wanted as id, concat(runs.id, (select concat(count(*), max(lease_until)) from steps where run_id = runs.id)) as mark
    from unnest(${ids}::text[]) as wanted left join runs on workflow_id = wanted and ended_at is null
    where runs.id is null or not (status = 'queued' and kind = 'subagent' and not poked and ending is null) and not exists (
      select from steps where run_id = runs.id and result is null and (lease_id is not null and lease_until > now()
        or steps.status = 'waiting' and steps.kind <> 'model' and not poked and ending is null
        or steps.status = 'retrying' and (retries -> -1 ->> 'at')::numeric + (retries -> -1 ->> 'waitMs')::numeric > extract(epoch from now()) * 1000))`;
}

interface UnsentRow extends Pending {
  address: Address;
  createdAt: Date;
  /** Whether the row waits on purpose, because its platform asked for a pause or its sender is backing off. */
  isHeld: boolean;
}

/** The first unsent row of each chat. */
export const firstUnsentRows = (sql: Sql): Promise<UnsentRow[]> => sql<UnsentRow[]>`
  select distinct on (chat) chat as id, concat_ws(' ', id, json_array_length(results), failures) as mark, created_at,
    address, coalesce(not_before > now(), false) as is_held
  from outbox where closed_at is null order by chat, outbox.id`;

export const overdueJobs = (sql: Sql): Promise<(Pending & { name: string })[]> =>
  sql`select id::text, name, next_run::text as mark from jobs where deleted_at is null and next_run < now()`;

export const unindexedMessages = (sql: Sql): Promise<Pending[]> =>
  sql<Pending[]>`select 'messages' as id, id::text as mark from messages where not indexed order by messages.id limit 1`;

/** The models that have failed, and have given no whole answer since. */
export async function failingRoutes(sql: Sql): Promise<{ route: string; detail: string; updatedAt: Date }[]> {
  return sql`select substr(name, 7) as route, detail, updated_at from health where starts_with(name, 'route ')`;
}

/** Whether the owner's own chat has told them that the model is failing. */
export async function hasChatToldOfModel(sql: Sql, since: Date): Promise<boolean> {
  const rows = await sql`
    select from runs where session_id = 'main' and kind = 'chat' and (ended_at is null or ended_at > ${since}::timestamptz - interval '1 min')
      and (outage_stage > 0 or ending ->> 'cause' = 'model') limit 1`;
  return rows.length > 0;
}

export const jobsAmong = (sql: Sql, ids: number[]): Promise<{ id: number; name: string; agent: string; isFailing: boolean }[]> =>
  sql`select id, name, scope ->> 'agent' as agent, failures > 0 and deleted_at is null as is_failing from jobs where id = any(${ids}::bigint[])`;

export async function wasResolvedSince(sql: Sql, cause: string, since: Date): Promise<boolean> {
  return (await sql`select from incidents where cause = ${cause} and resolved_at >= ${since} limit 1`).length > 0;
}
