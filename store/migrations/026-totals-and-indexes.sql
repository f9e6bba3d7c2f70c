-- needs: 0.2.0
-- What keeps a reply, the sweep, the metrics and the lists as quick after years as on the first day.
-- A restore drops the tables and leaves the functions, so those are made with `or replace`.

-- The calls of pruned runs are added up into one row a day.
alter table usage add column calls int not null default 1;

-- The ledger's sums, over all time and by the day. Triggers keep them equal to it, so no backup holds them.
-- They are numeric, so that taking a row out again leaves no remainder.
create table usage_totals (
  route text not null,
  purpose text not null,
  input bigint not null,
  cache_read bigint not null,
  cache_write bigint not null,
  output bigint not null,
  charged_usd numeric not null,
  primary key (route, purpose)
);
insert into usage_totals
select route, purpose, sum(input), sum(cache_read), sum(cache_write), sum(output), sum(charged_usd::numeric) from usage group by 1, 2;

-- The zone in which usage_days counts its days. Until Kira has set it, that table is empty and the ledger itself is read.
create table usage_zone (
  only_row boolean primary key default true,
  zone text not null
);

create table usage_days (
  day date not null,
  route text not null,
  agent text not null,
  purpose text not null,
  calls bigint not null,
  priced_calls bigint not null,
  input bigint not null,
  cache_read bigint not null,
  cache_write bigint not null,
  output bigint not null,
  searches bigint not null,
  cost_usd numeric not null,
  charged_usd numeric not null,
  primary key (day, route, agent, purpose)
);

-- Adds the rows in `changed` to the sums, or with an argument of -1 takes them out.
create or replace function kira_sum_usage() returns trigger language plpgsql as $$
declare
  sign int := tg_argv[0];
begin
  insert into usage_totals as sums
  select route, purpose, sign * sum(input), sign * sum(cache_read), sign * sum(cache_write), sign * sum(output), sign * sum(charged_usd::numeric)
  from changed group by 1, 2 order by 1, 2
  on conflict (route, purpose) do update set input = sums.input + excluded.input, cache_read = sums.cache_read + excluded.cache_read,
    cache_write = sums.cache_write + excluded.cache_write, output = sums.output + excluded.output, charged_usd = sums.charged_usd + excluded.charged_usd;

  insert into usage_days as sums
  select (created_at at time zone zone)::date, route, agent, purpose, sign * sum(calls), sign * sum(calls * (cost_usd is not null)::int),
    sign * sum(input), sign * sum(cache_read), sign * sum(cache_write), sign * sum(output), sign * sum(searches),
    sign * coalesce(sum(cost_usd::numeric), 0), sign * sum(charged_usd::numeric)
  from changed, usage_zone group by 1, 2, 3, 4 order by 1, 2, 3, 4
  on conflict (day, route, agent, purpose) do update set calls = sums.calls + excluded.calls, priced_calls = sums.priced_calls + excluded.priced_calls,
    input = sums.input + excluded.input, cache_read = sums.cache_read + excluded.cache_read, cache_write = sums.cache_write + excluded.cache_write,
    output = sums.output + excluded.output, searches = sums.searches + excluded.searches,
    cost_usd = sums.cost_usd + excluded.cost_usd, charged_usd = sums.charged_usd + excluded.charged_usd;
  return null;
end $$;
create trigger sum_inserted after insert on usage referencing new table as changed execute function kira_sum_usage('1');
create trigger sum_deleted after delete on usage referencing old table as changed execute function kira_sum_usage('-1');
create trigger sum_updated_from after update on usage referencing old table as changed execute function kira_sum_usage('-1');
create trigger sum_updated_to after update on usage referencing new table as changed execute function kira_sum_usage('1');

create index on usage (job_id, created_at) where job_id is not null;
create index on usage (session_id, created_at);
create index usage_of_chats on usage (session_id, route, created_at) where purpose = 'chat';

-- Every run that has ever ended, pruned or not.
create table run_totals (
  kind text not null,
  status text not null,
  count bigint not null,
  seconds numeric not null,
  primary key (kind, status)
);
insert into run_totals
select kind, status, count(*), sum(extract(epoch from ended_at - started_at)) from runs where ended_at is not null group by 1, 2;

create or replace function kira_count_run() returns trigger language plpgsql as $$
begin
  insert into run_totals values (new.kind, new.status, 1, extract(epoch from new.ended_at - new.started_at))
  on conflict (kind, status) do update set count = run_totals.count + 1, seconds = run_totals.seconds + excluded.seconds;
  return null;
end $$;
-- It fires at the commit, so that runs which end together do not wait for each other's row here.
create constraint trigger count_ended after update on runs initially deferred
for each row when (old.ended_at is null and new.ended_at is not null) execute function kira_count_run();

-- The Activity view lists runs by their start, and finds them from these two tables.
alter table changes add column run_started_at timestamptz;
alter table departures add column run_started_at timestamptz;
update changes set run_started_at = started_at from runs where runs.id = run_id;
update departures set run_started_at = started_at from runs where runs.id = run_id;
create index on changes (run_started_at, run_id) where run_started_at is not null;
create index on departures (run_started_at, run_id) where run_started_at is not null;

create or replace function kira_note_run_start() returns trigger language plpgsql as $$
begin
  new.run_started_at := (select started_at from runs where id = new.run_id);
  return new;
end $$;
create trigger note_run_start before insert on changes
for each row when (new.run_id is not null and new.run_started_at is null) execute function kira_note_run_start();
create trigger note_run_start before insert on departures
for each row when (new.run_started_at is null) execute function kira_note_run_start();

create index runs_open on runs (started_at) where ended_at is null;
create index runs_extractions on runs (session_id, started_at) where kind = 'extraction';
create index sessions_of_chats on sessions (id) where id !~ '^(subagent|job|task):';
create index messages_from_platforms on messages (session_id, id) where role = 'user' and channel <> 'dashboard';
create index job_runs_completed on job_runs (job_id, is_silent, id) where status = 'completed';
create index jobs_retrying on jobs (retry_at) where retry_at is not null;
create index jobs_unsynced on jobs (id) where synced_revision <> revision;
create index on jobs (synced_until) where synced_until is not null;
create index tasks_of_people on tasks (created_at) where job_id is null;
create index on tasks (origin_session_id, created_at);
create index on changes (created_at);
create index on incidents (resolved_at);

-- Deleting a run, with its conversation and its session, looks in each table that refers to them.
create index on runs (conversation_id);
create index on runs (prompt_id) where prompt_id is not null;
create index on messages (run_id) where run_id is not null;
create index on inbox (session_id, id);
create index on inbox (conversation_id);
create index on summaries (conversation_id);
create index on processes (run_id);

-- These two are pruned by their age from now on.
alter table prompts add column created_at timestamptz not null default now();
alter table calendar_events add column seen_at timestamptz not null default now();

-- It is written at each of the monitor's ticks, and means nothing after a crash.
alter table monitor set unlogged;

-- One job or one chat can own nearly all the rows. Postgres would then expect that of each, and look for another's last row by
-- walking back through the whole table.
alter table job_runs alter job_id set (n_distinct = 1000);
alter table messages alter session_id set (n_distinct = 1000);
analyze job_runs, messages;
