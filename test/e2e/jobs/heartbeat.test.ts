import { beforeAll, beforeEach, expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../../core/time.ts';
import { prune } from '../../../features/backup/pruning.ts';
import { cast, settled, spawn } from '../../support/cast.ts';
import { distantWindow, jobsOf } from '../../support/jobs.ts';
import { call } from '../../support/stand-ins/anthropic/replies.ts';
import { useKira } from '../../support/use-kira.ts';
import { until } from '../../support/wait.ts';

const kira = useKira({ config: { timezone: 'UTC' } });
const jobs = jobsOf(kira);
// A bot cannot write first.
beforeAll(() => kira.owner.ask('/help'));
const row = async (name = 'heartbeat') => (await until(() => kira.sql`select * from jobs where name = ${name} and deleted_at is null`))[0];
beforeEach(async () => kira.sql`update jobs set failures = 0, not_before = null where id = ${(await row()).id}`);

const beats = () => kira.model.turns.filter(({ text }) => text.includes('This is a heartbeat'));
const consolidations = async () => (await kira.sql`select from runs where kind = 'consolidation'`).length;
const checklist = () => kira.write('HEARTBEAT.md', '- Is the oven off?\n');

async function beat(...replies) {
  kira.model.script(...replies);
  await jobs.due('heartbeat');
  await until(async () => (await kira.sql`select from inbox where kind = 'heartbeat' and closed_at is null`).length === 0);
  await kira.delivered();
}

test('it is due every 30 minutes, and the starter checklist costs no model call', async () => {
  await beat();
  expect(Math.round(((await row()).nextRun - Date.now()) / MINUTE)).toBe(30);
  expect(kira.model.requests).toEqual([]);
});

test('it sees its files, the recap, its state and pending work, and not the transcript', async () => {
  checklist();
  const hold = kira.model.gate();
  cast(kira, { parent: [{ calls: [spawn('digger')] }, 'On it.'], digger: [{ text: 'Dug.', hold }] });
  await kira.ask(`About the garden. ${'More. '.repeat(100)}The very end.`);
  await hold.reached;
  await until(() => kira.read('memory/context-buffer.md').includes('On it.'));
  await beat(call('heartbeat_checked', { checks: ['oven'] }), 'HEARTBEAT_OK');
  const { lastChecks, lastBeat } = JSON.parse(kira.read('memory/heartbeat-state.json'));
  expect(Date.parse(lastBeat)).toBeGreaterThanOrEqual(Date.parse(lastChecks.oven));
  await beat('HEARTBEAT_OK');
  const { system, text, body, tools } = beats().at(-1);
  for (const part of ['SOUL.md', 'About the garden']) expect(system).toContain(part);
  for (const part of ['Is the oven off?', 'strictly', 'HEARTBEAT_OK', lastChecks.oven, '"digger": running']) expect(text).toContain(part);
  expect(JSON.stringify(body)).not.toContain('The very end');
  expect(tools).not.toContain('collect_agents');
  hold.release();
  await settled(kira);
});

test('an all-clear is never shown, streamed or kept, an alert is delivered and kept, and the chat is left idle', async () => {
  checklist();
  const events = await kira.events();
  await beat({ text: 'All fine, HEARTBEAT_OK, nothing to report.', chunkMs: 60 });
  await beat('The oven is on. HEARTBEAT_OK');
  await events.next('message');
  expect([kira.owner.texts(), events.named('delta')]).toEqual([['The oven is on.'], []]);
  expect(events.named('status').at(-1)).toEqual({ sessionId: 'main', text: 'idle' });
  await kira.ask('Which oven?');
  const { history } = kira.model.turns.at(-1);
  expect(history).toContain('The oven is on.');
  expect(JSON.stringify([history, events.all, await kira.get('/sessions/main/messages')])).not.toMatch(/HEARTBEAT_OK|All fine/);
  events.close();
});

test('it is skipped while the main session is busy, and in quiet hours', async () => {
  checklist();
  const hold = kira.model.gate();
  kira.model.script({ text: 'At last.', hold });
  const sent = await kira.say('Take your time');
  await hold.reached;
  await jobs.due('heartbeat');
  hold.release();
  await sent.reply();
  const { start, end } = distantWindow();
  kira.configure({ heartbeat: { quiet_hours: { start: end, end: start } } });
  await beat();
  expect(beats()).toEqual([]);
  kira.configure({ heartbeat: { quiet_hours: { start, end } } });
  await beat('HEARTBEAT_OK');
  expect(beats()).toHaveLength(1);
});

test('a beat does not come between a conversation and its summary', async () => {
  checklist();
  await kira.ask('Something to sum up');
  await beat('HEARTBEAT_OK');
  await kira.ask('/new');
  await kira.idle();
  await kira.ask('Where were we?');
  expect(kira.model.turns.at(-1).text).toContain('<previous_conversation>');
});

test('after 150,000 tokens of history, beats stay small and do not grow', async () => {
  checklist();
  kira.model.turn = 'word '.repeat(40_000);
  for (const part of [1, 2, 3]) await kira.ask(`Write part ${part}`);
  await until(() => /part 3\n.*word/.test(kira.read('memory/context-buffer.md')));
  kira.model.turn = 'HEARTBEAT_OK';
  for (let count = 0; count < 8; count += 1) await beat();
  const sizes = beats().map(({ body }) => JSON.stringify(body).length);
  expect([sizes.length, new Set(sizes.slice(1)).size]).toEqual([8, 1]);
  expect(sizes.at(-1)).toBeLessThan(25_000);
});

test('a revoked key brings one notice and back-off, until a beat works again', async () => {
  checklist();
  kira.model.turn = { status: 401 };
  const pauses = [];
  for (const failures of [1, 2]) {
    await beat();
    await beat();
    expect(beats()).toHaveLength(failures);
    pauses.push(Math.round(((await row()).notBefore - Date.now()) / HOUR));
    await kira.sql`update jobs set not_before = null`;
  }
  expect([pauses, kira.owner.texts()]).toEqual([[1, 2], [expect.stringContaining('The heartbeat failed')]]);
  await beat('HEARTBEAT_OK');
  expect((await row()).failures).toBe(0);
});

test('every third day it starts consolidation, unless that has a schedule of its own', async () => {
  kira.write('HEARTBEAT.md', '');
  async function after(hours) {
    await kira.idle();
    await kira.sql`update jobs set created_at = created_at - ${hours} * interval '1 h'`;
    await kira.sql`update runs set started_at = started_at - ${hours} * interval '1 h' where kind = 'consolidation'`;
    await beat();
    return consolidations();
  }
  expect([await after(71), await after(2), await after(71), await after(2)]).toEqual([0, 1, 1, 2]);
  kira.configure({ memory: { consolidate: 'every:1d' } });
  await row('consolidation');
  expect(await after(100)).toBe(2);
  await jobs.due('consolidation');
  expect(await consolidations()).toBe(3);
});

test('pruning takes the beats and the job runs that said nothing, and Usage stays as it was', async () => {
  kira.configure();
  checklist();
  await jobs.create('watch');
  const runIds = [];
  for (const reply of ['NO_REPLY', 'The price has dropped.']) {
    kira.model.script(reply);
    runIds.push((await jobs.run('watch')).runId);
  }
  for (const reply of ['HEARTBEAT_OK', 'The oven is on.']) {
    await beat(reply);
    runIds.push((await kira.sql`select id from runs where kind = 'heartbeat' order by started_at desc limit 1`)[0].id);
  }
  await kira.idle();
  const usage = await kira.get('/usage');
  await prune(kira.sql, { events: HOUR, traces: 0, routine_runs: 0 }, new AbortController().signal);
  const statuses = await Promise.all(runIds.map(async (id) => (await kira.api('GET', `/runs/${id}`)).status));
  expect(statuses).toEqual([404, 200, 404, 200]);
  expect(await kira.get('/usage')).toEqual(usage);
  expect((await kira.ask('And now?')).text).toBe('Heard: And now?');
});
