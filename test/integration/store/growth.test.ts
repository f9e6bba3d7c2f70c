// A database with years of rows in it: what a question reads, that the sums are right, and what pruning takes.
import { randomUUID } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { DAY } from '../../../core/time.ts';
import { listActivity } from '../../../features/activity/activity.ts';
import { prune, rotateLogs } from '../../../features/backup/pruning.ts';
import { reserve } from '../../../features/budgets/budgets.ts';
import { sumDaysIn } from '../../../features/budgets/days.ts';
import { doesLongCachePay } from '../../../features/budgets/long-cache.ts';
import { recordUsage, spentSince, usageByDay } from '../../../features/budgets/usage.ts';
import { browseChanges } from '../../../features/changes/log.ts';
import { chatsWithUnsent } from '../../../features/chat/outbox.ts';
import { ownersAddresses } from '../../../features/chat/owner.ts';
import { hasSessionIn, listSessions } from '../../../features/chat/sessions.ts';
import { addBlob, loadShownBlobs, removeBlob } from '../../../features/documents/blobs.ts';
import { listApprovals } from '../../../features/guard/approvals.ts';
import { approvedIn } from '../../../features/guard/departures.ts';
import { listGrants } from '../../../features/guard/grants.ts';
import { readMetrics } from '../../../features/health/metrics.ts';
import { idleWork } from '../../../features/health/queries.ts';
import { currentRuns, lastResults, listJobRuns } from '../../../features/jobs/history.ts';
import { listJobs, overdueAlarms, unsyncedJobs } from '../../../features/jobs/jobs.ts';
import { backgroundWork, outstandingSubagents } from '../../../features/runs/background.ts';
import { openWork, overdueRuns } from '../../../features/runs/control.ts';
import { isExtractionDue } from '../../../features/runs/maintenance.ts';
import { closeRun, listRuns, loadRun, openRunIn, runsBeingAwaited } from '../../../features/runs/runs.ts';
import { configSchema } from '../../../features/settings/schemas.ts';
import { listTasks } from '../../../features/tasks/tasks.ts';
import { hasSharedChats } from '../../../features/workspace/chats.ts';
import { type Database, transact } from '../../../store/db.ts';
import { usePostgres } from '../../support/postgres.ts';
import { upgradePast, writePast } from '../../support/years.ts';

const postgres = usePostgres({ migrated: false });
const SIZE = { days: 400, jobRuns: 3000, turns: 3000, others: 800 };
const [ZONE, PAGE] = ['Asia/Kathmandu', { limit: 20 }];
const { signal } = new AbortController();
let db: Database;

beforeAll(async () => {
  ({ db } = postgres);
  await writePast(db, SIZE);
  await upgradePast(db);
  await sumDaysIn(db, ZONE);
  await db`analyze usage_days`;
});

const idOf = async (kind, n) => (await db`select md5(${kind + n})::uuid as id`)[0].id;
const count = async (table) => (await db`select count(*) from ${db(table)}`)[0].count;

async function admit(sql) {
  const run = await loadRun(sql, await idOf('job', SIZE.jobRuns));
  const payer = { run: { ...run, scope: { ...run.scope, shared: 'main' } }, stepKey: 'think-0' };
  const batching = Object.assign((...query) => sql(...query), sql, { batch: (queries) => Promise.all(queries) });
  return reserve(batching, configSchema.parse({ timezone: ZONE }), payer, 0.1);
}

const QUESTIONS = {
  'the sweep': (sql) => Promise.all([openWork(sql), overdueRuns(sql, 0), overdueAlarms(sql)]),
  'the other loops': (sql) => Promise.all([idleWork, runsBeingAwaited, chatsWithUnsent, unsyncedJobs].map((query) => query(sql))),
  "a model call's budgets": admit,
  'the choice of a prompt cache': (sql) => {
    const context = { db: sql, settings: { config: () => configSchema.parse({}) } };
    return doesLongCachePay(context, { kind: 'chat', sessionId: 'main', scope: {} }, 'anthropic:old');
  },
  'a turn': (sql) =>
    Promise.all([
      openRunIn(sql, 'session:main'),
      isExtractionDue(sql, { sessionId: 'main', conversationId: SIZE.days }),
      ownersAddresses({ channels: [] }, sql),
      outstandingSubagents(sql, 'main'),
      approvedIn(sql, SIZE.days),
      backgroundWork(sql),
      hasSharedChats(sql),
      hasSessionIn(sql, 'telegram:default:2'),
    ]),
  "a job's brief": (sql) => lastResults(sql, 1, 'main', { sent: 10, silent: 3 }),
  '/metrics': async (sql) => expect(await readMetrics(sql)).toContain('kira_postgres_up 1'),
  Chats: listSessions,
  Runs: (sql) => Promise.all([listRuns(sql, PAGE), listRuns(sql, { ...PAGE, open: true })]),
  Usage: (sql) => Promise.all([usageByDay(sql, ZONE, 30), spentSince(sql, 'month', ZONE, null)]),
  Activity: (sql) => Promise.all([listActivity(sql, PAGE), browseChanges(sql, PAGE), listGrants(sql)]),
  Approvals: (sql) => Promise.all([listApprovals(sql, PAGE), listApprovals(sql, { ...PAGE, status: 'pending' })]),
  Jobs: (sql) => Promise.all([listJobs(sql), currentRuns(sql, [1, 2, 3]), listJobRuns(sql, 1, PAGE)]),
  "a task's page": async (sql) => {
    const id = await idOf('task', 1);
    for (const idPrefix of [id, id.slice(0, 11), id.slice(0, 6)])
      expect(await listTasks(sql, { idPrefix, limit: 2 })).toMatchObject([{ id }]);
    expect(await listTasks(sql, { idPrefix: `x${id}`, limit: 2 })).toHaveLength(0);
  },
  Tasks: (sql) =>
    Promise.all([{}, { withJobs: false }, { status: 'running' }, { status: 'failed' }].map((only) => listTasks(sql, { ...PAGE, ...only }))),
};

test.each(Object.keys(QUESTIONS))('%s reads fewer rows than any growing table has', async (name) => {
  const rowsRead = async (sql) =>
    (await sql`select sum(pg_stat_get_xact_tuples_returned(oid))::int as rows from pg_class where relnamespace = 'public'::regnamespace`)[0]
      .rows;
  const read = await db.begin(async (sql) => {
    // As on a large table, where Postgres uses any index that fits. A query that has none still reads every row.
    await sql`set local enable_seqscan = off`;
    const before = await rowsRead(sql);
    await QUESTIONS[name](sql);
    return (await rowsRead(sql)) - before;
  });
  expect(read).toBeLessThan(390);
});

const ledgerIn = (zone) => db`
  select to_char(created_at at time zone ${zone}, 'YYYY-MM-DD') as day, route, agent, purpose, sum(calls) as calls, sum(cost_usd::numeric)::float8 as cost_usd,
    sum(charged_usd::numeric)::float8 as charged_usd, sum(input) as input, sum(cache_read) as cache_read, sum(cache_write) as cache_write,
    sum(output) as output, sum(searches) as searches
  from usage where (created_at at time zone ${zone})::date > (now() at time zone ${zone})::date - 366 group by 1, 2, 3, 4 order by 1 desc, 2, 3, 4`;
const expectTheLedger = async (zone) => expect([...(await usageByDay(db, zone, 366))]).toEqual([...(await ledgerIn(zone))]);
const counters = async () => (await readMetrics(db)).match(/^kira_\w+_total\{.*/gm).sort();

test('the upgrade adds up what was there, and a run that ends is counted once', async () => {
  expect(await counters()).toEqual(
    expect.arrayContaining([
      'kira_runs_total{kind="job",status="completed"} 3000',
      'kira_run_seconds_total{kind="task"} 1600',
      'kira_cost_usd_total{route="anthropic:old",purpose="chat"} 6',
      'kira_tokens_total{route="anthropic:old",type="output"} 380000',
    ]),
  );
  const id = await idOf('chat', SIZE.turns);
  await db`update runs set ended_at = null where id = ${id}`;
  for (const _ of [1, 2]) await transact(db, (tx) => closeRun(tx, id, 'failed'));
  expect(await counters()).toContain('kira_runs_total{kind="chat",status="failed"} 1');
});

test('the days equal the ledger after any change to it, in any time zone, before and after they are made afresh', async () => {
  const tokens = { input: 1, cacheRead: 2, cacheWrite: 3, output: 4, searches: 5 };
  const payer = { runId: null, rootRunId: null, jobId: null, sessionId: 'main', agent: 'coder', purpose: 'chat', route: 'local:new' };
  const unpriced = { id: randomUUID(), ...payer, tokens, costUsd: null, chargedUsd: 0.3 };
  const priced = { ...unpriced, id: randomUUID(), costUsd: 0.1 };
  for (const call of [unpriced, unpriced, priced]) await recordUsage(db, call);
  await expectTheLedger(ZONE);
  await db`update usage set created_at = created_at - interval '2 days' where id = ${priced.id}`;
  await expectTheLedger(ZONE);
  await db`delete from usage where id = ${priced.id}`;
  for (const zone of ['America/New_York', ZONE]) {
    await expectTheLedger(zone);
    await sumDaysIn(db, zone);
    await expectTheLedger(zone);
  }
});

test('Activity pages through the runs that acted, newest first', async () => {
  const expected = await db`select id, started_at from runs where id in (select run_id from changes) order by started_at desc limit 40`;
  const first = await listActivity(db, PAGE);
  const second = await listActivity(db, { ...PAGE, before: first.at(-1).run.startedAt });
  expect([...first, ...second].map(({ run }) => run.id)).toEqual(expected.map(({ id }) => id));
});

test('a picture is read once for all the model calls that show it, and not after it has been removed', async () => {
  const id = randomUUID();
  await addBlob(db, id, Buffer.from('picture'));
  await loadShownBlobs(db, [id]);
  expect(String((await loadShownBlobs(() => expect.unreachable(), [id])).get(id))).toBe('picture');
  await removeBlob(db, id);
  expect((await loadShownBlobs(db, [id])).size).toBe(0);
});

async function addOldBlob(place) {
  const id = randomUUID();
  await db`insert into blobs values (${id}, 'bytes', now() - interval '1 year')`;
  await place?.(id);
  return id;
}
const shownIn = (conversationId) => (id) =>
  db`insert into entries (conversation_id, role, blocks) values (${conversationId}, 'user', ${[{ type: 'media', id, path: 'a.png' }]})`;

test('pruning takes the spare copies, and the routine runs only if asked to, and changes no total, chat or run that left something', async () => {
  const [routine, failed, long, spoken, approved, recent, kept] = await Promise.all([1, 2, 3, 100, 4, 2999, 7].map((n) => idOf('job', n)));
  // These runs are from before the upgrade, which keeps them all.
  await db`update runs set is_prunable = true where id <> ${kept}`;
  await db`update runs set status = 'failed' where id = ${failed}`;
  await db`update runs set result = repeat('Findings. ', 300) where id = ${long}`;
  await db`update approvals set run_id = ${approved} where id = 1`;
  await db`update usage set cache_read = 2e9 where run_id in (${routine}, ${await idOf('job', 5)})`;
  const [heartbeat, alert] = await Promise.all([6, 100 * 2].map((n) => idOf('job', n)));
  await db`
    with beats as (update runs set kind = 'heartbeat', session_id = 'main' where id in (${heartbeat}, ${alert}) returning conversation_id)
    update conversations set session_id = 'main', scope = '{"heartbeat": true}' where id in (select conversation_id from beats)`;
  await db`update prompts set created_at = id::date`;
  await db`update jobs set deleted_at = null, failures = id % 2 where name in ('Reminder 1', 'Reminder 2')`;
  await db`insert into notices_given select unnest(array['brief offer', 'unattended 2020-01-01']), '2020-01-01'`;
  const unsent = (blob) => db`insert into outbox (session_id, chat, address, content) values ('main', 'chat', '{}', ${{ blob }})`;
  const neededBlobs = [await addOldBlob(shownIn(SIZE.days)), await addOldBlob(unsent)];
  await Promise.all([addOldBlob(shownIn(2)), addOldBlob()]);

  const lasting = async () => [
    await counters(),
    [...(await usageByDay(db, ZONE, 366))],
    await Promise.all(['messages', 'approvals'].map(count)),
    [...(await db`select count(*) from tasks where job_id is null`)],
    [...(await db`select count(*) from entries left join runs on runs.id = run_id where coalesce(kind, '') not in ('job', 'heartbeat')`)],
  ];
  const [before, ledgerRows] = [await lasting(), await count('usage')];
  const records = () => Promise.all(['runs', 'entries', 'conversations', 'sessions', 'tasks', 'usage'].map(count));
  const whole = await records();
  await prune(db, { events: DAY, traces: 90 * DAY }, signal);
  expect(await records()).toEqual(whole);
  await prune(db, { events: DAY, traces: 90 * DAY, routine_runs: DAY }, signal);

  expect(await lasting()).toEqual(before);
  await expectTheLedger(ZONE);
  expect(await count('usage')).toBeLessThan(ledgerRows - 1900);
  const left = await db`select id from runs where id in ${db([routine, heartbeat, failed, long, spoken, approved, recent, alert, kept])}`;
  expect(left.map(({ id }) => id).sort()).toEqual([failed, long, spoken, approved, recent, alert, kept].sort());
  expect(await db`select from sessions where id = ${`job:${routine}`}`).toHaveLength(0);
  expect((await db`select id from blobs`).map(({ id }) => id).sort()).toEqual(neededBlobs.sort());
  expect(await db`select from prompts where id::date < now() - interval '92 days'`).toHaveLength(0);
  expect(await db`select from runs where prompt_id is null and ended_at > now() - interval '89 days'`).toHaveLength(0);
  expect((await listJobs(db)).filter(({ name }) => /^Reminder [12]$/.test(name))).toMatchObject([{ failures: 1 }]);
  expect((await db`select key from notices_given where created_at < '2021-01-01'`).map(({ key }) => key)).toEqual(['brief offer']);
});

test('a long log is moved aside, and a short one is left', async () => {
  const [long, short] = ['service.log', 'temporal.log'].map((name) => join(postgres.state, name));
  writeFileSync(long, Buffer.alloc(11 * 2 ** 20));
  writeFileSync(short, 'A line');
  await rotateLogs(postgres);
  expect([statSync(long).size, statSync(`${long}.old`).size, readFileSync(short, 'utf8')]).toEqual([0, 11 * 2 ** 20, 'A line']);
});
