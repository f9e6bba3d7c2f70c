// Fills a database with the rows that years of use leave, none of them pruned. They are written under an older schema and then
// migrated, so the totals and indexes of today's come from the upgrade.
import { migrate } from '../../store/migrate.ts';

const WRITTEN_AT_MIGRATION = 25;

/** A job every five minutes, some thirty turns a day, and each day a task, a sub-agent and a reminder. */
export const TEN_YEARS = { days: 3650, jobRuns: 900_000, turns: 100_000, others: 3650 };

/** Enough to fill the first page of each list. */
export const ONE_PAGE = { days: 30, jobRuns: 100, turns: 100, others: 100 };

const SCOPE = `'{"agent":"main","shared":null}'::json`;
const ADDRESS = `'{"channel":"telegram","account":"default","chatId":"1"}'::json`;
const PROGRESS = `'{"status":"completed","runId":null,"step":"","toolCalls":1,"costUsd":0.01,"workedMs":2000,"since":null}'`;

/** `past` has a row for each run. One job run in a hundred says something, and the latest runs and one turn in ten act on something. */
const statementsFor = ({ days, jobRuns, turns, others }) => `
  create temporary table past on commit drop as
  select id, kind, n, at, case when kind = 'chat' then 'main' else kind || ':' || id end as session_id,
    case when kind = 'chat' then 1 + (n - 1) * ${days}::bigint / count else ${days} + 1 + row_number() over (order by at) end as conversation_id,
    kind = 'chat' and (n % 10 = 0 or n > count - 100) as has_acted,
    kind in ('chat', 'task') or kind = 'job' and n % 100 = 0 as has_spoken, repeat(md5(n::text) || ' ', 5) as text
  from (values ('job', ${jobRuns}), ('chat', ${turns}), ('task', ${others}), ('subagent', ${others})) as kinds (kind, count),
    generate_series(1, count) as n, cast(md5(kind || n) as uuid) as id,
    lateral (select now() - interval '1 minute' - (count - n)::float8 / count * ${days} * interval '24 hours' as at) as times
  order by at;

  insert into sessions (id, title, shared, conversation_id) values ('main', 'Main', false, ${days + 1});
  insert into sessions select session_id, 'Watch', false, conversation_id, at from past where kind <> 'chat';
  insert into conversations (id, session_id) overriding system value
    select generate_series(1, ${days + 1}), 'main' union all select conversation_id, session_id from past where kind <> 'chat';
  insert into prompts (id, sections, tools) select distinct at::date::text, '[]'::jsonb, '[]'::jsonb from past;
  insert into jobs (source, space, scope, name, kind, schedule, zone_used, anchor, task, output_channel, catch_up, enabled, last_run, synced_revision, deleted_at)
    select 'chat', 'agents/main', ${SCOPE}, 'Watch', 'task', 'every:5m', 'UTC', now(), 'Watch it', 'dashboard', true, false, now(), 1, null
    union all select 'chat', 'agents/main', ${SCOPE}, 'Reminder ' || n, 'message', 'once:' || to_char(at, 'YYYY-MM-DD"T"HH24:MI:SS"Z"'), 'UTC', at,
      text, 'dashboard', true, false, at, 1, case when n <= ${others} - 90 then at end from past where kind = 'task';

  insert into runs (id, session_id, conversation_id, kind, title, scope, prompt_id, status, workflow_id, workflow_run_id, started_at, ended_at,
      background, origin_session_id, parent_id, label, result, job_id)
    select id, session_id, conversation_id, kind, left(text, 40), ${SCOPE}, at::date::text, 'completed', session_id, id, at, at + interval '2 s',
      kind in ('job', 'subagent'), case when kind <> 'chat' then 'main' end, case when kind = 'subagent' then md5('chat' || n)::uuid end,
      case when kind <> 'chat' then 'Watch' end, case when kind <> 'chat' then 'NO_REPLY' end, case when kind = 'job' then 1 end from past;
  insert into entries (conversation_id, run_id, role, blocks, created_at)
    select conversation_id, id, role, json_build_array(json_build_object('type', 'text', 'text', text)), at
    from past, unnest(array['user', 'assistant']) as role;
  insert into steps (run_id, key, round, kind, name, status, output, result, started_at, ended_at)
    select id, 'think-0', 0, 'model', 'think', 'completed', text, '{"next":"deliver"}', at, at from past;
  insert into usage (id, run_id, root_run_id, job_id, session_id, agent, purpose, route, input, cache_read, cache_write, output, searches, cost_usd, charged_usd, created_at)
    select id, id, id, case when kind = 'job' then 1 end, 'main', 'main', kind, 'anthropic:old', 20, 4000, 100, 50, 0, 0.002, 0.002, at from past;
  insert into job_runs (job_id, run_id, trigger, status, due_at, is_silent, detail, created_at, ended_at)
    select 1, id, 'schedule', 'completed', at, not has_spoken, 'NO_REPLY', at, at from past where kind = 'job';

  insert into messages (session_id, conversation_id, run_id, role, text, channel, indexed, created_at)
    select case when kind = 'job' then 'main' else session_id end, case when kind = 'job' then 1 else conversation_id end,
      id, role, text, 'dashboard', true, at
    from past, unnest(array['user', 'assistant']) as role where has_spoken and (kind <> 'job' or role = 'assistant');
  insert into inbox (key, session_id, conversation_id, kind, text, run_id, sent_at, closed_at)
    select id, session_id, conversation_id, 'message', text, id, at, at from past where kind in ('chat', 'task');
  insert into outbox (session_id, run_id, chat, address, content, created_at, closed_at)
    select 'main', id, 'telegram:default:1', ${ADDRESS}, json_build_object('text', text), at, at from past where has_spoken;
  insert into tasks (id, session_id, space, title, runtime, origin_session_id, job_id, progress, status, created_at)
    select id, session_id, 'agents/main', left(text, 40), 'kira', 'main', case when kind = 'job' then 1 end, ${PROGRESS}, 'completed', at
    from past where kind in ('task', 'job');
  insert into changes (kind, subject, after, author, run_id, message_id, created_at)
    select 'file', 'notes/' || n % 500 || '.txt', json_build_object('hash', md5(text), 'size', 100), 'main', id, 0, at from past where has_acted;
  insert into departures (run_id, step_key, kind, target, basis, message_id, created_at)
    select id, 'act-0-0', 'fetch', 'https://example.com/' || n, 'approved', 0, at from past where has_acted;
  insert into approvals (run_id, step_key, session_id, tool, detail, grantee, status, expires_at, created_at, decided_at)
    select id, 'act-0-0', 'main', 'exec', text, 'agents/main', 'approved', at, at, at from past where has_acted;
  insert into incidents (cause, title, diagnosis, remedy, evidence, opened_at, last_at, resolved_at)
    select 'model', 'The model failed', text, text, '[]', at, at, at from past where kind = 'task';
  select setval(pg_get_serial_sequence('conversations', 'id'), max(id)) from conversations`;

/** `db` must be empty. */
export async function writePast(db, size) {
  await migrate(db, { upTo: WRITTEN_AT_MIGRATION });
  await db.begin(async (sql) => {
    // Checking each reference would take most of the time.
    await sql`set local session_replication_role = replica`;
    await sql.unsafe(statementsFor(size));
  });
}

export async function upgradePast(db) {
  await migrate(db);
  // As autovacuum would have done over the years.
  await db`vacuum analyze`;
}
