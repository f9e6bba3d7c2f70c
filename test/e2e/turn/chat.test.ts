// A turn from end to end: the prompt, the queue, what is stored, and the commands.

import { expect, test } from 'vitest';
import { call } from '../../support/stand-ins/anthropic/replies.ts';
import { useKira } from '../../support/use-kira.ts';
import { until } from '../../support/wait.ts';

const kira = useKira({ config: { timezone: 'Asia/Tokyo' } });

test('a Telegram message is answered in Telegram, and both show on the dashboard', async () => {
  await kira.owner.ask('Hello there');
  expect(kira.owner.texts()).toEqual(['Heard: Hello there']);
  expect((await kira.get('/sessions/main/messages')).slice(-2)).toMatchObject([
    { role: 'user', text: 'Hello there', author: 'Owner', channel: 'telegram' },
    { role: 'assistant', text: 'Heard: Hello there', notice: false },
  ]);
});

test("the dashboard shares the owner's conversation, and its replies stay out of Telegram", async () => {
  await kira.owner.ask('From the phone');
  expect((await kira.ask('From the desk')).text).toBe('Heard: From the desk');
  await kira.delivered();
  expect(kira.model.turns[1].history).toContain('From the phone');
  expect(kira.owner.texts()).toEqual(['Heard: From the phone']);
});

test('the prompt holds the four persona files, and the first one asks for a name and a tone', async () => {
  await kira.ask('Hi');
  const { system } = kira.model.turns[0];
  for (const name of ['AGENTS.md', 'SOUL.md', 'USER.md', 'TOOLS.md']) expect(system).toContain(kira.read(name).trim());
  expect(system).toMatch(/what to call them\s+and what tone/);
});

test("a message carries its time in the owner's zone, its sender and its channel", async () => {
  await kira.owner.ask('When is it?', { date: Date.parse('2027-03-27T23:30Z') / 1000 });
  expect(kira.model.turns[0].text).toContain('[Sun 2027-03-28 08:30 Owner via telegram]\nWhen is it?');
});

test('an edit to its own files applies from the next turn, and drops the thinking made before it', async () => {
  kira.model.script(call('write_file', { path: 'SOUL.md', content: 'Speak like a lighthouse keeper.' }), 'Changed.');
  await kira.ask('Change your tone');
  await kira.ask('And now?');
  const [first, second, third] = kira.model.turns;
  expect(second.system).toBe(first.system);
  expect(second.history).toContain('signature');
  expect(third.system).toContain('lighthouse keeper');
  expect(third.history).not.toContain('signature');
});

test('each request reads all of the one before from the prompt cache', async () => {
  kira.model.script('One.', call('list_files'), 'Two.');
  await kira.ask('First');
  await kira.ask('Second');
  const usages = kira.model.turns.map(({ usage }) => usage);
  expect(usages).toHaveLength(3);
  for (const [index, usage] of usages.slice(1).entries()) {
    expect(usage.cache_read_input_tokens).toBeGreaterThan(0);
    expect(usage.cache_read_input_tokens).toBe(usages[index].cache_read_input_tokens + usages[index].cache_creation_input_tokens);
  }
});

test('a run is stored with its steps, and each paid call with its tokens and cost', async () => {
  const usage = { input_tokens: 1000, cache_read_input_tokens: 10_000, cache_creation_input_tokens: 2000, output_tokens: 500 };
  kira.model.script(call('list_files', {}, { text: 'Looking.', usage }), { text: 'Found.', usage });
  const reply = await kira.ask('Look around');
  expect(reply).toMatchObject({ text: 'Looking.\n\nFound.', toolCalls: [{ name: 'list_files', status: 'completed' }] });
  const run = await kira.runOf(reply);
  expect(run).toMatchObject({ status: 'completed', title: 'Look around', tokens: 27_000, costUsd: expect.closeTo(0.028, 6) });
  expect(run.steps.map(({ name }) => name)).toEqual(['think', 'list_files', 'think']);
  const row = { input: 1000, cacheRead: 10_000, cacheWrite: 2000, output: 500, costUsd: expect.closeTo(0.014, 6) };
  expect([...(await kira.sql`select * from usage where run_id = ${run.id}`)]).toMatchObject([row, row]);
});

/** Replaces the ledger with calls of the owner's chat that were these minutes apart. */
async function fillLedger(pauses) {
  const first = await kira.runOf(await kira.ask('Hi'));
  await kira.sql`delete from usage`;
  let minutes = 0;
  for (const pause of [0, ...pauses]) {
    minutes += pause;
    await kira.sql`
      insert into usage (id, session_id, agent, purpose, route, input, cache_read, cache_write, output, searches, charged_usd, created_at)
      values (gen_random_uuid(), ${first.sessionId}, 'main', 'chat', ${first.steps[0].summary}, 0, 0, 9000, 0, 0, 0, now() - ${minutes}::int * interval '1 minute')`;
  }
}

test.each([
  ['for an hour in a chat with pauses of twenty minutes', Array(12).fill(20), '1h'],
  ['for five minutes in one with no pauses', Array(12).fill(1), undefined],
  ['for five minutes in one whose pauses last hours', Array(4).fill([1, 1, 180]).flat(), undefined],
  ['for five minutes after only two pauses', [20, 20], undefined],
  ['for five minutes where a few short pauses do not pay for many long ones', [20, 20, 20, ...Array(12).fill(180)], undefined],
])('the prompt cache is kept %s', async (_when, pauses, ttl) => {
  await fillLedger(pauses);
  const [{ tokens, costUsd }] = (await kira.runOf(await kira.ask(`Hi again after ${pauses}`))).steps;
  const { system, messages } = kira.model.turns.at(-1).body;
  expect([system[0], messages.at(-1).content.at(-1)].map((block) => block.cache_control.ttl)).toEqual([ttl, ttl]);
  expect(tokens.cacheWrite).toBeGreaterThan(0);
  const others = tokens.input * 2 + tokens.cacheRead * 0.2 + tokens.output * 10;
  expect(costUsd * 1e6).toBeCloseTo(others + tokens.cacheWrite * (ttl ? 4 : 2.5));
  await kira.sql`delete from usage`;
});

test('a call whose one-hour cache is refused is made again without it, and the history stays as it is', async () => {
  await fillLedger(Array(12).fill(20));
  kira.model.script({ status: 400, message: 'system.0.cache_control.ttl: Extra inputs are not permitted' }, 'Here.');
  expect((await kira.ask('Hi again')).text).toBe('Here.');
  const [refused, accepted] = kira.model.turns.slice(-2).map(({ body }) => JSON.stringify(body));
  expect(refused).toContain('"ttl":"1h"');
  expect(accepted).toBe(refused.replaceAll(',"ttl":"1h"', ''));
  await kira.sql`delete from usage`;
});

test('a turn whose one-hour cache was refused does not ask for it again', async () => {
  await fillLedger(Array(12).fill(20));
  kira.model.script({ status: 400, message: 'cache_control.ttl: Extra inputs are not permitted' }, call('list_files', {}), 'Here.');
  expect((await kira.ask('What is there?')).text).toBe('Here.');
  expect(kira.model.turns.slice(-3).map(({ body }) => body.system[0].cache_control.ttl)).toEqual(['1h', undefined, undefined]);
  await kira.sql`delete from usage`;
});

test("a reply's quick reads begin in the commit that stores it, and each is a step with its own events", async () => {
  const [{ from }] = await kira.sql`select coalesce(max(seq), 0) as from from events`;
  kira.model.script({ calls: ['AGENTS.md', 'SOUL.md'].map((path) => ({ name: 'read_file', input: { path } })) }, 'Read.');
  const { runId } = await kira.ask('Read both');
  const events = await kira.sql`
    select concat(data ->> 'key', ' ', data ->> 'status') as step, xmin::text as commit from events
    where seq > ${from} and name = 'step' and data ->> 'runId' = ${runId} order by seq`;
  const { commit } = events.find(({ step }) => step === 'think-0 completed');
  const withReply = events.filter((event) => event.commit === commit).map(({ step }) => step);
  expect(withReply).toEqual(['think-0 completed', 'act-0-0 running', 'act-0-1 running']);
  expect(events.flatMap(({ step }) => step.match(/^act-.* completed/) ?? []).sort()).toEqual(['act-0-0 completed', 'act-0-1 completed']);
});

test('the cost of a model with no known price is null, and not zero', async () => {
  kira.configureAgent({ routes: ['anthropic:claude-mythos-5-2'] });
  expect((await kira.runOf(await kira.ask('Hi'))).costUsd).toBeNull();
  expect(await kira.get('/usage')).toContainEqual(
    expect.objectContaining({ route: 'anthropic:claude-mythos-5-2', calls: 1, costUsd: null }),
  );
});

test('a run links to its workflow in a Temporal UI that knows it', async () => {
  const run = await kira.runOf(await kira.ask('Hi'));
  expect((await kira.api('GET', run.temporalLink.replace('/api', ''))).headers.get('location')).toBe(run.temporalUrl);
  const [, ui, workflow, runId] = run.temporalUrl.match(/^(.+?)(\/namespaces\/.+)\/(.+)\/timeline$/);
  const described = await (await fetch(`${ui}/api/v1${workflow}?execution.runId=${runId}`)).json();
  expect(described.workflowExecutionInfo.execution).toEqual({ workflowId: 'session:main', runId });
});

test('messages that come while it is busy wait their turn, in order', async () => {
  const hold = kira.model.gate();
  kira.model.script({ text: 'Heard: one', hold });
  await kira.say('one');
  await hold.reached;
  await kira.say('two');
  const last = await kira.say('three');
  expect(kira.model.turns).toHaveLength(1);
  hold.release();
  await last.reply();
  expect((await kira.get('/sessions/main/messages')).slice(-3).map(({ text }) => text)).toEqual([
    'Heard: one',
    'Heard: two',
    'Heard: three',
  ]);
});

test('a busy session does not hold up another', async () => {
  const hold = kira.model.gate();
  kira.model.script({ text: 'Late.', hold });
  await kira.say('Slow');
  await hold.reached;
  expect((await kira.guest.ask('Quick')).text).toBe('Heard: Quick');
});

test('/status and /help answer mid-turn, without the model and without disturbing the turn', async () => {
  const hold = kira.model.gate();
  kira.model.script({ text: 'Finished.', hold });
  const slow = await kira.say('Slow');
  await hold.reached;
  await kira.say('Next');
  expect((await kira.ask('/status')).text).toMatch(/Working.*thinking[\s\S]*Waiting: 1 message/);
  expect((await kira.ask('/help')).text).toMatch(/\/stop[\s\S]*\/new[\s\S]*\/status/);
  expect(kira.model.turns).toHaveLength(1);
  hold.release();
  expect((await slow.reply()).text).toBe('Finished.');
});

test('/stop hangs up on the model, and the message behind it is still answered', async () => {
  const holdEnd = kira.model.gate();
  kira.model.script({ text: 'Never finished', holdEnd });
  const slow = await kira.say('Slow');
  await holdEnd.reached;
  const next = await kira.say('Next');
  expect((await kira.ask('/stop')).text).toBe('Stopped. Next up: 1 waiting message.');
  await until(() => kira.model.turns[0].aborted);
  expect((await kira.runOf(await slow.reply())).status).toBe('cancelled');
  expect((await next.reply()).text).toBe('Heard: Next');
  expect((await kira.ask('/stop')).text).toBe('Nothing is running.');
});

test('/new mid-turn stops the turn, and the next one starts with no history', async () => {
  const hold = kira.model.gate();
  kira.model.script({ text: 'Never sent', hold });
  await kira.say('The old subject');
  await hold.reached;
  expect((await kira.ask('/new')).text).toMatch(/^Stopped.*new conversation/);
  await kira.ask('Fresh');
  expect(kira.model.turns.at(-1).body.messages).toHaveLength(1);
  expect(JSON.stringify(await kira.get('/sessions/main/messages'))).not.toContain('Never sent');
});

test('text after /new is the first message of the new conversation', async () => {
  await kira.ask('The old subject');
  expect((await kira.ask('/new Plan a trip')).text).toBe('Heard: Plan a trip');
  expect(kira.model.turns.at(-1).body.messages).toHaveLength(1);
});

test('NUL, half an emoji and SQL in a message or a reply harm neither this turn nor the next', async () => {
  kira.model.script('odd \0 reply \ud83d');
  expect((await kira.ask("a\0b \ud83d '); drop table runs; --")).text).toBe('odd  reply \ufffd');
  expect((await kira.ask('Still there?')).text).toBe('Heard: Still there?');
  expect(kira.model.turns[1].history).toContain("ab \ufffd '); drop table runs; --");
});

test('an invalid edit while running keeps the last good settings, and is reported until it is put right', async () => {
  kira.configureAgent({ routes: ['anthropic:claude-opus-5-6'] });
  await kira.ask('Hi');
  kira.configure('timezone: Mars/Olympus');
  kira.configureAgent('routes: [');
  await kira.ask('Hi again');
  expect(kira.model.turns[1]).toMatchObject({ body: { model: 'claude-opus-5-6' }, system: expect.stringContaining('Asia/Tokyo') });
  expect((await kira.ask('/status')).text).toMatch(/config\.yaml: timezone is "Mars\/Olympus": use an IANA/);
  const problems = async () => (await kira.get('/health')).checks.filter(({ name, status }) => name === 'settings' && status === 'error');
  expect(await problems()).toHaveLength(2);
  kira.configure();
  kira.configureAgent();
  expect(await problems()).toEqual([]);
});
