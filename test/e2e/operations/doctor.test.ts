// The monitor, incidents, repairs, `kira doctor`, /doctor, metrics and logs.
import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { prune } from '../../../features/backup/pruning.ts';
import { resolveRecovered } from '../../../features/incidents/incidents.ts';
import { reportHealth, routeHealthName } from '../../../features/incidents/status.ts';
import { transact } from '../../../store/db.ts';
import { connectTemporal } from '../../../worker/waker.ts';
import { jobsOf } from '../../support/jobs.ts';
import { unusedPort } from '../../support/processes.ts';
import { call } from '../../support/stand-ins/anthropic/replies.ts';
import { useKira } from '../../support/use-kira.ts';
import { until } from '../../support/wait.ts';

const metricsPort = await unusedPort();
const health = { every: '250ms', stuck_after: '1h', report_after: '1h' };
const kira = useKira({
  config: { health, cron: { retry_waits: [] }, exec: { approval: 'never' } },
  env: { KIRA_METRICS_PORT: String(metricsPort) },
});
const jobs = jobsOf(kira);
beforeAll(() => kira.owner.ask('Hello'));

const incident = (cause, status) =>
  until(async () => (await kira.get(`/incidents?status=${status}`)).find((found) => found.cause.startsWith(cause)), `${cause} ${status}`);
const check = async (name) => (await kira.get('/health')).checks.find((found) => found.name === name);
const told = (pattern) => kira.owner.texts().filter((text) => pattern.test(text));
const impatient = (more = {}) => kira.configure({ health: { ...health, stuck_after: '2s', ...more } });

/** Takes a workflow's id with one that no worker will ever run, as a broken workflow would. */
async function wedge(workflowId) {
  const client = connectTemporal({ address: kira.temporalAddress(), namespace: 'default' });
  await client.workflow.start('session', { workflowId, taskQueue: 'nobody', workflowIdConflictPolicy: 'TERMINATE_EXISTING' });
  await client.connection.close();
}

test('every part is watched, and is well', async () => {
  const wanted = ['postgres', 'temporal', 'workers', 'telegram', 'model', 'disk', 'outbox', 'runs', 'schedules', 'index'];
  await until(async () => (await Promise.all(wanted.map(check))).every((found) => found?.status === 'ok'));
  expect(await kira.get('/incidents')).toEqual([]);
});

test('a failing job is one incident with its evidence, reported once on the fault and once on recovery', async () => {
  jobs.script('flaky.sh', 'test -e ok || made-up-program');
  await jobs.create('flaky', { kind: 'script', task: 'flaky.sh' });
  await jobs.run('flaky');
  const { runId } = await jobs.run('flaky');
  const open = await incident('job:', 'open');
  expect(open).toMatchObject({ count: 2, diagnosis: 'A program or a file is missing.' });
  expect(open.evidence.at(-1)).toMatchObject({ runId, text: expect.stringContaining('made-up-program') });
  jobs.script('flaky.sh', 'true');
  await jobs.run('flaky');
  await jobs.run('flaky');
  expect(kira.owner.texts()).toEqual([expect.stringContaining('"flaky" failed'), 'The job "flaky" is working again.']);
  expect(await kira.get('/incidents')).toMatchObject([{ id: open.id, status: 'resolved' }]);
});

test('a rare job that fails for two causes keeps its incidents past a week, and recovers in one report', async () => {
  jobs.script('rare.sh', 'false');
  const { id } = await jobs.create('rare', { kind: 'script', task: 'rare.sh', schedule: '0 0 29 2 *' });
  await jobs.run('rare');
  await incident('job:', 'open');
  await kira.sql`
    insert into incidents (cause, title, diagnosis, remedy, evidence, job_ids, reported_by)
    values ('budget', '', '', '', '[]', array[${id}::bigint], 'doctor')`;
  await kira.sql`update incidents set last_at = now() - interval '8 days' where resolved_at is null`;
  await transact(kira.sql, (tx) => resolveRecovered({ channels: [] }, tx));
  expect(await kira.get('/incidents?status=open')).toHaveLength(2);
  jobs.script('rare.sh', 'true');
  await jobs.run('rare');
  await kira.owner.sees('is working again');
  await kira.idle();
  expect(told(/working again/)).toEqual(['The job "rare" is working again.']);
});

test('the incident of a bridge that has been removed ends without a word', async () => {
  await kira.sql`insert into health (name, status, detail) values ('discord', 'error', 'Refused'), ('discord sending', 'error', 'Refused')`;
  await kira.sql`insert into incidents (cause, title, diagnosis, remedy, evidence) values ('discord', 'discord is down', '', '', '[]')`;
  await incident('discord', 'resolved');
  expect(await kira.sql`select from health where starts_with(name, 'discord')`).toHaveLength(0);
  expect(await kira.sql`select from messages where text like '%discord is down%'`).toHaveLength(0);
});

test('jobs and a task that fail for one cause are one incident and one report', async () => {
  const refused = { status: 401, message: 'invalid x-api-key' };
  kira.model.script(refused, refused, refused);
  for (const name of ['first', 'second']) await jobs.create(name).then(() => jobs.run(name));
  await kira.ask('/task Look into it');
  await until(async () => (await incident('model', 'open')).evidence.some(({ text }) => text.startsWith('Task')));
  expect(await kira.get('/incidents')).toMatchObject([{ cause: 'model', diagnosis: 'A key or login is missing or refused.' }]);
  await until(async () => (await check('model')).status === 'error');
  await kira.ask('Better now?');
  await kira.owner.sees('Recovered');
  expect(told(/failed|Recovered/)).toHaveLength(2);
  expect((await check('model')).status).toBe('ok');

  const stillOpen = async () => (await kira.get('/incidents?status=open')).map(({ title }) => title).sort();
  expect(await stillOpen()).toEqual(['The job "first" is failing', 'The job "second" is failing']);
  await jobs.run('first');
  expect(await stillOpen()).toEqual(['The job "second" is failing']);
});

test("another agent's failing model is only a warning, and a model's incident that is resolved by hand stays so", async () => {
  kira.configureAgent({ routes: ['anthropic:claude-haiku-5-5'] }, 'rare');
  const fail = (route) => reportHealth(kira.sql, { name: routeHealthName(route), status: 'error', detail: 'Overloaded' });
  await fail('anthropic:claude-haiku-5-5');
  await until(async () => (await check('model')).status === 'warning');
  expect(await kira.get('/incidents')).toEqual([]);
  await fail((await kira.get('/agents'))[0].routes[0]);
  await kira.post(`/incidents/${(await incident('model', 'open')).id}/resolve`);
  await until(async () => (await check('model')).status === 'ok');
  expect(await kira.get('/incidents')).toMatchObject([{ status: 'resolved' }]);
});

test("a budget's incident ends when the limit is raised, or the day turns", async () => {
  await kira.ask('Spend a little');
  await jobs.create('costly');
  const raise = () => kira.configure({ budget: { daily_usd: 5 } });
  const turnTheDay = () => kira.sql`update usage set created_at = created_at - interval '1 day'`;
  for (const relieve of [raise, turnTheDay]) {
    kira.configure({ budget: { daily_usd: 0.000001 } });
    await jobs.run('costly');
    const { id } = await incident('budget', 'open');
    for (const _ of [1, 2]) {
      const [{ tickedAt }] = await kira.sql`select ticked_at from monitor`;
      await until(() => kira.sql`select from monitor where ticked_at > ${tickedAt}::timestamptz + interval '1 ms'`);
    }
    expect(await kira.get('/incidents?status=open')).toMatchObject([{ id }]);
    await relieve();
    await until(async () => (await kira.get('/incidents?status=open')).length === 0);
  }
});

test('a backup that fails opens an incident, and the next that works ends it', async () => {
  writeFileSync(join(kira.home, 'taken'), '');
  await kira.launch(['backup', join(kira.home, 'taken/backups/')]).exited;
  expect((await incident('backup', 'open')).evidence[0].text).toContain('Could not write');
  await kira.launch(['backup']).exited;
  await incident('backup', 'resolved');
  expect((await check('backup')).status).toBe('ok');
});

test("a task that fails is an incident with its trace's evidence, until it is resumed", async () => {
  kira.configure({ tasks: { max_steps: 1 } });
  kira.model.script(call('read_file', { path: 'absent.txt' }));
  await kira.ask('/task Read it');
  expect((await incident('task:', 'open')).evidence[0].text).toMatch(/read_file: .*absent.txt/);
  const [task] = await kira.get('/tasks');
  await kira.ask(`/resume ${task.id.slice(0, 8)}`);
  await incident('task:', 'resolved');
});

test('a stranded session is found, started afresh and answered once, and the owner is told', async () => {
  await wedge('session:main');
  kira.owner.say('Anyone there?');
  impatient();
  await kira.owner.sees('Heard: Anyone there?');
  await kira.owner.sees(/Recovered .* A run is stuck. I started 1 workflow afresh/);
  expect(kira.model.turns).toHaveLength(1);
});

test('a run that waits for approval, or runs a long command, is not stuck', async () => {
  kira.configure({ health: { ...health, stuck_after: '3s' }, exec: { approval: 'always' } });
  kira.model.script(call('exec', { command: 'until test -e go; do sleep 0.1; done' }), 'Done.');
  const said = await kira.say('Wait for it');
  async function looks(count) {
    const seen = new Set();
    await until(async () => seen.add(String((await kira.sql`select ticked_at::text from monitor`)[0].tickedAt)).size > count);
  }
  const [approval] = await until(() => kira.sql`select id from approvals where status = 'pending'`);
  await looks(16);
  expect((await kira.post(`/approvals/${approval.id}`, { decision: 'approve' })).status).toBeLessThan(300);
  await until(() => kira.sql`select from steps where name = 'exec' and status = 'running'`);
  await looks(16);
  kira.write('go', '');
  await said.reply();
  expect(await kira.get('/incidents')).toEqual([]);
});

test('a job whose alarm does nothing has its schedule rebuilt, and fires', async () => {
  const { id } = await jobs.create('late', {
    kind: 'message',
    schedule: '0 0 29 2 *',
    task: 'Rang',
    catchUp: true,
    outputChannel: `telegram:${kira.owner.id}`,
  });
  await until(() => kira.sql`select from jobs where id = ${id} and synced_revision = revision`);
  await wedge(`alarm:${id}`);
  await kira.sql`update jobs set next_run = now() - interval '1 min' where id = ${id}`;
  impatient();
  await kira.owner.sees('Rang');
  expect((await incident('schedules', 'resolved')).repairs[0].text).toBe('I rebuilt 1 schedule.');
});

test('a search index that has lost a file is rebuilt', async () => {
  await kira.useTool('memory_save', { text: 'The spare key is under the gnome.', longTerm: true });
  await kira.sql`delete from passages where document = 'file:MEMORY.md'`;
  await incident('index', 'resolved');
  expect((await kira.get('/memory/search?q=gnome')).map(({ source }) => source)).toContain('MEMORY.md');
});

test('a bridge that cannot receive is reconnected', async () => {
  const holders = async () =>
    (
      await kira.sql`select pid from pg_locks where locktype = 'advisory' and objid::bigint = hashtext('listen:telegram:default')::bigint & 4294967295`
    )[0]?.pid;
  const before = await holders();
  await kira.sql`update health set status = 'error', detail = 'It has gone quiet.' where name = 'telegram'`;
  impatient();
  expect((await incident('telegram', 'resolved')).repairs[0].text).toBe('I reconnected to telegram.');
  expect(await holders()).not.toBe(before);
  expect((await kira.owner.ask('Hello')).text).toBe('Heard: Hello');
});

test('a sender that hangs is restarted, and the reply goes out', async () => {
  const hold = kira.telegram.gate();
  kira.telegram.fail('sendMessage', { hold });
  kira.owner.say('Hang on');
  impatient();
  await kira.owner.sees('possibly repeated');
  hold.release();
  expect((await incident('outbox', 'resolved')).repairs[0].text).toBe('I restarted the sender.');
});

test.each(['temporal', 'postgres'])(
  'losing %s delays a message and loses none, and is one incident, with one word of recovery',
  async (server) => {
    kira.configure({ health: { ...health, report_after: '1ms' } });
    await kira.owner.ask('Before');
    await kira.kill(server);
    kira.owner.say('During');
    // Kira starts it again within a second, so it is kept down until the monitor has seen that.
    const isSeen = async () =>
      server === 'postgres' ? kira.log().includes('Postgres: Out of reach') : told(/^Temporal is out of reach/).length > 0;
    await until(async () => (await isSeen()) || void (kira.pidOf(server) && (await kira.kill(server))));
    await kira.owner.sees('Heard: During');
    await incident(server, 'resolved');
    await kira.owner.sees(new RegExp(`Recovered.*${server}`, 'i'));
    expect(told(new RegExp(`^${server} is out of reach`, 'i'))).toHaveLength(server === 'temporal' ? 1 : 0);
    expect(told(/Heard: During/)).toHaveLength(1);
    expect((await kira.get('/incidents')).filter(({ cause }) => cause === server)).toHaveLength(1);
  },
);

test('/doctor checks keys, the sandbox, the settings and versions for the owner alone', async () => {
  kira.owner.say('/doctor');
  const { text } = await kira.owner.sees('versions');
  for (const line of ['✓ model key', '✓ telegram token', 'sandbox', '✓ configuration']) expect(text).toContain(line);
  expect((await kira.guest.ask('/doctor')).text).toContain('Only the owner');
  expect(kira.model.turns).toEqual([]);
});

test('kira doctor gives the remedy for each finding, and shows no secret', async () => {
  await until(async () => (await kira.get('/health')).status !== 'error');
  expect(await kira.launch(['doctor']).exited).toMatchObject({ code: 0 });
  writeFileSync(join(kira.home, '.env'), '');
  chmodSync(join(kira.home, '.env'), 0o644);
  kira.configure({ exec: { sandbox: 'none', env: ['ABSENT_LOGIN'] } });
  const env = { ANTHROPIC_API_KEY: 'made-up-wrong-key', TELEGRAM_BOT_TOKEN: '1:made-up-wrong-token' };
  const { code, output } = await kira.launch(['doctor'], { env }).exited;
  expect(code).toBe(1);
  for (const remedy of [
    /✗ model key.*under Settings/,
    /✗ telegram token.*@BotFather/,
    /! sandbox.*Install bubblewrap/,
    /ABSENT_LOGIN.*chmod 600/,
  ])
    expect(output).toMatch(remedy);
  expect(output).not.toContain('made-up-wrong');
  kira.configure('timezone: Mars');
  expect(await kira.launch(['doctor']).exited).toMatchObject({ code: 1, output: expect.stringMatching(/✗ configuration.*IANA/s) });
});

test("metrics need the token on the edge's port and none on their own, and log lines carry the run's id", async () => {
  const { runId } = await kira.ask('Count me');
  expect((await fetch(`${kira.url}/metrics`)).status).toBe(401);
  expect((await fetch(`${kira.url}/metrics`, { headers: { authorization: `Bearer ${kira.token}` } })).status).toBe(200);
  const metrics = await (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text();
  for (const line of [
    /^kira_runs_total\{kind="chat",status="completed"\} [1-9]/m,
    /^kira_postgres_up 1/m,
    /^kira_check_status\{name="disk"\} 0/m,
  ])
    expect(metrics).toMatch(line);
  expect((await fetch(`http://127.0.0.1:${metricsPort}/readyz`)).status).toBe(200);
  const line = await until(() =>
    kira
      .log()
      .split('\n')
      .find((text) => text.includes(runId)),
  );
  expect(JSON.parse(line)).toMatchObject({ level: 'info', runId, status: 'completed' });
});

test('pruning takes old events and traces, and leaves transcripts, memory and usage', async () => {
  const { runId } = await kira.useTool('memory_save', { text: 'Kept for good.' });
  await kira.idle();
  const count = async (table) => (await kira.sql`select from ${kira.sql(table)}`).length;
  const counts = (tables) => Promise.all(tables.map(count));
  const [lasting, fleeting] = [
    ['messages', 'entries', 'file_versions', 'usage', 'runs', 'approvals'],
    ['steps', 'outbox', 'inbox'],
  ];
  const before = await counts([...lasting, 'steps']);
  const { signal } = new AbortController();
  await prune(kira.sql, { events: 1e9, traces: 1e9 }, signal);
  expect(await counts([...lasting, 'steps'])).toEqual(before);
  await prune(kira.sql, { events: 0, traces: 0 }, signal);
  expect(await counts([...lasting, ...fleeting])).toEqual([...before.slice(0, -1), 0, 0, 0]);
  expect(await count('events')).toBeLessThan(5);
  expect(await kira.runOf({ runId })).toMatchObject({ status: 'completed', steps: [] });
  expect((await kira.ask('And now?')).text).toBe('Heard: And now?');
});
