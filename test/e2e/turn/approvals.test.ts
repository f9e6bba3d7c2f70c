// Approvals and grants, with no sandbox, so that every command asks.
import { beforeEach, expect, test } from 'vitest';
import { decide, pendingApprovals, subagentUses } from '../../support/cast.ts';
import { useKira } from '../../support/use-kira.ts';
import { until } from '../../support/wait.ts';

const kira = useKira({ config: { exec: { sandbox: 'none' } }, agent: { shared_tools: ['exec'] } });
beforeEach(async () => {
  for (const { id } of await kira.get('/grants')) await kira.api('DELETE', `/grants/${id}`);
});

const exec = (command, person = kira) => person.useTool('exec', { command });
const latest = async () => (await kira.get('/approvals'))[0];
const pressAnswers = (count) =>
  until(() => {
    const answers = kira.telegram.callsOf('answerCallbackQuery').map(({ params }) => params.text);
    return answers.length >= count && answers;
  });

async function decided(decision, using) {
  const approval = await decide(kira, decision);
  return { ...approval, ...(await using) };
}

test("the exact command shows in the owner's chat and on the dashboard, and only the owner's press counts, once", async () => {
  const command = 'echo "*a* <b>" >> pressed.txt';
  const using = exec(command, kira.owner);
  const request = await kira.owner.sees(command);
  expect(request.buttons.map(({ text }) => text)).toEqual(['Approve', 'Deny']);
  const shown = (await kira.get('/sessions/main/messages')).at(-1);
  expect(shown).toMatchObject({ text: expect.stringContaining(command), buttons: { length: 2 } });

  kira.telegram.press(kira.guest, request, 'Approve');
  expect(await pressAnswers(1)).toEqual(['Only the owner can decide this.']);
  expect([(await latest()).status, kira.read('pressed.txt')]).toEqual(['pending', undefined]);
  for (const label of ['Approve', 'Approve', 'Deny']) kira.telegram.press(kira.owner, request, label);
  await using;
  expect((await pressAnswers(4)).slice(1)).toEqual(['Approved.', ...Array(2).fill('That request is already approved.')]);
  expect((await kira.post('/presses', { action: shown.buttons[0].action })).status).toBe(409);
  expect(kira.read('pressed.txt')).toBe('*a* <b>\n');
  expect(await latest()).toMatchObject({ tool: 'exec', detail: command, status: 'approved', decidedBy: 'telegram' });
});

test('a denied command is not run, and the model is told', async () => {
  expect(await decided('deny', exec('touch denied'))).toMatchObject({ isError: true, text: expect.stringContaining('denied') });
  expect(kira.read('denied')).toBeUndefined();
  expect(await latest()).toMatchObject({ status: 'denied', decidedBy: 'dashboard' });
  expect((await kira.post('/approvals/999999', { decision: 'approve' })).status).toBe(404);
});

test('a grant covers its program and subcommand until it is revoked, and each use is in the audit list', async () => {
  await decided('always', exec('echo one two'));
  expect((await exec('echo one three')).text).toBe('one three\n');
  expect(await latest()).toMatchObject({ detail: 'echo one three', status: 'granted' });
  // The card has been rewritten with its outcome since.
  await until(() => kira.telegram.callsOf('sendMessage').some(({ params }) => params.text.includes('Always allow covers')));
  for (const command of ['echo other', 'echo one; touch x', 'echo one $(touch x)'])
    expect((await decided('deny', exec(command))).detail).toBe(command);

  const [{ id }] = await kira.get('/grants');
  expect((await kira.ask('/grants')).text).toContain(`#${id} commands that start with "echo one"`);
  for (const text of ['/grants', `/revoke ${id}`]) expect((await kira.guest.ask(text)).text).toContain('Only the owner');
  await kira.ask(`/revoke ${id}`);
  expect((await decided('deny', exec('echo one two'))).isError).toBe(true);
});

test('Always allow on a line with an operator approves it once and leaves no grant', async () => {
  expect(await decided('always', exec('echo a && echo b'))).toMatchObject({ text: 'a\nb\n', answer: expect.stringContaining('this once') });
  expect(await kira.get('/grants')).toEqual([]);
});

test("the owner's grant covers neither a sub-agent nor a guest", async () => {
  await decided('always', exec('echo one'));
  expect((await decided('deny', subagentUses(kira, 'exec', { command: 'echo one' }))).isError).toBe(true);
  expect((await decided('deny', exec('echo one', kira.guest))).isError).toBe(true);
});

test("a guest's command asks the owner even under approval: never, and the guest hears of the wait but cannot end it", async () => {
  kira.configure({ exec: { sandbox: 'none', approval: 'never' } });
  expect((await exec('echo free')).text).toBe('free\n');
  const using = exec('echo guest', kira.guest);
  await kira.owner.sees('in the chat with Guest');
  expect((await kira.guest.sees('I have asked my owner')).buttons ?? []).toEqual([]);
  const next = kira.guest.say('Hurry up');
  await until(() => kira.sql`select from inbox where text = 'Hurry up'`);
  expect((await decided('approve', using)).text).toBe('guest\n');
  await next.reply();
});

test('an unanswered request expires as a denial, and a late press does nothing', async () => {
  kira.configure({ approvals: { expire_after: '1s' } });
  expect((await exec('touch expired')).text).toContain('It expired, which counts as denied');
  const { id, status } = await latest();
  expect([status, (await kira.post(`/approvals/${id}`, { decision: 'approve' })).status]).toEqual(['expired', 409]);
  expect(kira.read('expired')).toBeUndefined();
});

test("a new message withdraws the turn's request and its later ones, and is then answered", async () => {
  kira.model.script({ calls: ['touch w1', 'touch w2'].map((command) => ({ name: 'exec', input: { command } })) });
  await kira.say('Do it');
  const [{ createdAt, expiresAt }] = await pendingApprovals(kira);
  expect(Math.round((expiresAt - createdAt) / 3_600_000)).toBe(24);
  expect((await kira.ask('/status')).text).toContain('waiting for approval');
  expect((await kira.ask('Never mind')).text).toBe('Heard: Never mind');
  expect(kira.model.turns[1].results.map(({ content }) => content.includes('withdrawn'))).toEqual([true, true]);
  expect([(await latest()).status, kira.read('w1'), kira.read('w2')]).toEqual(['withdrawn', undefined, undefined]);
});

test('/stop cancels a request and takes its buttons away, and the model later reads which calls never ran', async () => {
  const read = { name: 'read_file', input: { path: 'SOUL.md' } };
  kira.model.script({ calls: [read, { name: 'exec', input: { command: 'touch stopped' } }, read] });
  await kira.say('Do it');
  await pendingApprovals(kira);
  await kira.ask('/stop');
  await kira.idle();
  expect((await latest()).status).toBe('cancelled');
  expect((await kira.get('/sessions/main/messages')).flatMap(({ buttons }) => buttons)).toEqual([]);
  await kira.ask('What happened?');
  expect(kira.model.turns.at(-1).history.match(/not run, because the turn ended first|outcome is unknown/g)).toEqual(
    Array(2).fill('not run, because the turn ended first'),
  );
});

test('any tool can be set to ask, and calls that wait side by side are decided one by one', async () => {
  kira.configureAgent({ ask: ['read_file'] });
  kira.model.script({ calls: ['SOUL.md', 'USER.md'].map((path) => ({ name: 'read_file', input: { path } })) });
  const sent = await kira.say('Read both');
  for (const { id, detail } of await pendingApprovals(kira, 2))
    await kira.post(`/approvals/${id}`, { decision: detail.includes('SOUL.md') ? 'always' : 'deny' });
  await sent.reply();
  const { results } = kira.model.turns[1];
  expect(results.map(({ content }) => content.includes('denied'))).toEqual([false, true]);
  expect((await kira.useTool('read_file', { path: 'TOOLS.md' })).isError).toBe(false);
});

test('the owner is told once of a name under ask that is no tool', async () => {
  kira.configureAgent({ ask: ['list_file'] });
  for (const _ of [1, 2]) await kira.owner.useTool('list_files', {});
  expect(kira.owner.texts()).toEqual([expect.stringContaining('lists list_file, but this agent has no such tool'), 'Done.', 'Done.']);
});

test('a request survives a restart, is not shown again, and runs once when approved', async () => {
  const using = exec('echo ran >> restarted.txt', kira.owner);
  const request = await kira.owner.sees('Approval needed');
  await kira.delivered();
  await kira.stop();
  kira.telegram.press(kira.owner, request, 'Approve');
  await kira.start();
  await using;
  expect([kira.read('restarted.txt'), kira.owner.texts().length]).toEqual(['ran\n', 2]);
});

test('a quick read that must be asked for waits, and the read beside it runs once', async () => {
  kira.configureAgent({ ask: ['read_file'] });
  kira.write('asked.txt', 'Guarded');
  kira.model.script({
    calls: [
      { name: 'read_file', input: { path: 'asked.txt' } },
      { name: 'list_files', input: {} },
    ],
  });
  const { tool } = await decided('approve', kira.ask('Read both'));
  kira.configureAgent();
  expect(tool).toBe('read_file');
  expect(kira.model.turns.at(-1).results.map(({ content }) => JSON.stringify(content))).toEqual([
    expect.stringContaining('Guarded'),
    expect.stringContaining('asked.txt'),
  ]);
});
