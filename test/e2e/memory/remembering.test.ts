// What reaches the prompt, what is saved, and who may see it.
import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { answerSide, extracted, noonZone, noteOf, search } from '../../support/auxiliary-calls.ts';
import { call } from '../../support/stand-ins/anthropic/replies.ts';
import { useKira } from '../../support/use-kira.ts';
import { until } from '../../support/wait.ts';

// Only events can bring an edit in here.
const kira = useKira({ config: { timezone: noonZone(), memory: { scan_every: '1h' } } });
const last = () => kira.model.turns.at(-1);

test('the prompt is rebuilt from its files in order, and a section says when it was cut', async () => {
  for (const name of ['AGENTS', 'SOUL', 'USER', 'TOOLS']) kira.write(`${name}.md`, `mark-${name}`);
  kira.write('MEMORY.md', `mark-MEMORY ${'x'.repeat(30_000)}`);
  kira.write('users/owner/facts/pet.md', '---\ndescription: mark-fact\n---\nmark-hidden');
  kira.write('.agents/commands/greet.md', '---\ndescription: mark-command\n---\nGreet $1 warmly');
  kira.write('skills/tides/SKILL.md', '---\ndescription: mark-skill\n---\nmark-hidden: run {baseDir}/go.sh');
  expect((await kira.ask('/greet Ana')).text).toBe('Heard: Greet Ana warmly');
  const marks = last().system.match(/(?<=mark-)\w+|Cut at|Today is/g);
  expect(marks).toEqual(['AGENTS', 'SOUL', 'USER', 'fact', 'TOOLS', 'MEMORY', 'Cut at', 'command', 'skill', 'Today is']);
  kira.write('MEMORY.md', 'mark-edited');
  expect((await kira.useTool('skill_read', { name: 'tides' })).text).toContain('run skills/tides/go.sh');
  expect(last().system).toContain('mark-edited');
});

test("yesterday's and today's notes stand before the message, each once", async () => {
  for (const [daysAgo, text] of ['from today', 'from yesterday', 'from before'].entries()) kira.write(noteOf(daysAgo), `- ${text}\n`);
  await kira.ask('First');
  await kira.useTool('memory_save', { text: 'from\nthe tool' });
  await kira.ask('Last');
  expect(kira.read(noteOf())).toMatch(/^- from today\n- \d\d:\d\d from the tool\n$/);
  expect(last().history.match(/from (today|yesterday|before|the tool)/g)).toEqual(['from yesterday', 'from today', 'from the tool']);
  expect(last().text).toMatch(/from the tool\n<\/notes>\n\[.*\]\nLast$/);
  await until(() => kira.read('memory/context-buffer.md').includes('Owner: Last'));
});

test('each user fact has a file of its own, and forgetting one removes its history and its index entries', async () => {
  for (const name of ['C++', 'C#']) await kira.useTool('user_memory_save', { name, description: `Writes ${name}`, body: 'At Quuxcorp' });
  const [{ source }, other] = await search(kira, 'quuxcorp');
  await kira.useTool('user_memory_forget', { name: source.slice('users/owner/facts/'.length, -3) });
  expect([kira.read(source), await kira.get(`/memory/versions?path=${source}`)]).toEqual([undefined, []]);
  expect(await search(kira, 'quuxcorp')).toMatchObject([{ source: other.source }]);
  expect((await kira.useTool('user_memory_save', { name: '../x', description: 'x', body: 'x' })).isError).toBe(true);
});

test("an editor's change is copied with its author, and any version can be restored", async () => {
  const versions = () => kira.get('/memory/versions?path=MEMORY.md');
  kira.write('MEMORY.md', 'By hand.\n');
  const { id } = await until(async () => (await versions()).find(({ size }) => size === 9));
  await kira.useTool('memory_save', { text: 'By the agent', longTerm: true });
  await kira.post(`/memory/versions/${id}/restore`);
  expect(kira.read('MEMORY.md')).toBe('By hand.\n');
  expect((await versions()).slice(0, 3).map(({ author }) => author)).toEqual(['restore', 'agent:main', 'editor']);
});

test('Chinese, Hangul and accented words are found in notes, facts and transcripts alike', async () => {
  const text = `我下周去北京出差, 서울에서 만나요, ${'Café São'.normalize('NFD')}`;
  answerSide(kira, { extraction: extracted([`Fact ${text}`]) });
  kira.write('memory/2020-01-01.md', `- Note ${text}`);
  for (const message of [text, '/new']) await kira.ask(message);
  await kira.idle();
  const kinds = async (query) => [...new Set((await search(kira, query)).map(({ source }) => source.split(/[:/]/)[0]))].sort();
  await until(async () => (await kinds('北京')).length === 3);
  for (const query of ['北京', '서울', 'cafe', 'SÃO']) expect(await kinds(query)).toEqual(['chat', 'fact', 'memory']);
});

test('a guest gets nothing private by prompt, search or tool, and keeps notes of their own', async () => {
  const files = ['MEMORY.md', 'USER.md', 'users/owner/facts/pin.md', noteOf()];
  for (const path of files) kira.write(path, `- vault zebra9 in ${path}\n`);
  answerSide(kira, { summary: 'vault zebra9 summary', extraction: extracted(['vault zebra9 fact']) });
  for (const text of ['vault zebra9 chat', '/new']) await kira.ask(text);
  await kira.idle();
  await until(async () => (await search(kira, 'zebra9')).filter(({ text }) => text.includes('zebra9')).length >= 7);
  rmSync(kira.path('TOOLS.md'));
  symlinkSync('MEMORY.md', kira.path('TOOLS.md'));
  kira.model.reset();

  kira.configureAgent({ shared_tools: ['memory_save', 'memory_search', 'read_file', 'skill_read', 'user_memory_forget'] });
  await kira.guest.useTool('memory_save', { text: 'vault of the guest, okapi' });
  expect((await kira.guest.useTool('memory_search', { query: 'vault' })).text).toContain('okapi');
  for (const path of [...files, 'memory/context-buffer.md']) expect((await kira.guest.useTool('read_file', { path })).isError).toBe(true);
  expect((await kira.guest.useTool('skill_read', { name: 'tides', file: '../../MEMORY.md' })).isError).toBe(true);
  for (const text of ['/compact', '/new', 'Hello']) await kira.guest.ask(text);
  await kira.idle();
  expect(last().tools).not.toContain('user_memory_forget');
  expect(JSON.stringify(kira.model.requests)).not.toContain('zebra9');
  expect(await search(kira, 'okapi')).toEqual([]);
  rmSync(kira.path('TOOLS.md'));
});

test('a thousand skills do not swamp the prompt, one left out comes with a message that it matches, and a broken one is named', async () => {
  for (let index = 0; index < 1000; index += 1)
    kira.write(`skills/s${index}/SKILL.md`, `---\ndescription: topic${index} ${'words '.repeat(60)}\n---\nBody`);
  kira.write('skills/broken/SKILL.md', '');
  expect((await kira.useTool('skill_read', { name: 'topic999' })).text).toContain('- s999:');
  const [index] = last().system.match(/<skills.*<\/skills>/s);
  expect(index.length).toBeLessThan(8500);
  expect(index).toMatch(/Cut: \d+ more/);
  expect((await kira.ask('/status')).text).toContain('The skill broken');
  expect([index.includes('- s999:'), index.includes('- s0:')]).toEqual([true, false]);
  const { system } = last();
  for (const text of ['Help me with topic500', 'More on topic500']) await kira.ask(text);
  expect([last().system, last().history.split('- s500: topic500').length - 1]).toEqual([system, 1]);
});

test("past chat is read back by day or round a hit, and only in the reader's scope", async () => {
  const date = noteOf().slice('memory/'.length, -'.md'.length);
  for (const text of ['The plumber comes at four', 'He needs the side door open']) await kira.ask(text);
  await kira.guest.ask('A guest asks about gutters');
  await kira.ask('/new');
  const [{ source }] = await until(async () => {
    const hits = await search(kira, 'plumber');
    return hits.length > 0 && hits;
  });
  const day = (await kira.useTool('history_read', { date })).text;
  expect([/Owner: The plumber comes at four/.test(day), day.includes('gutters')]).toEqual([true, false]);
  expect((await kira.useTool('history_read', { around: source })).text).toContain('side door');
  expect((await kira.guest.useTool('history_read', { date })).text.match(/gutters|plumber/g)).toEqual(['gutters', 'gutters']);
  expect((await kira.guest.useTool('history_read', { around: source })).isError).toBe(true);
});

test.each([
  ['was answered', {}],
  ['was cut short', { max_steps: 1 }],
])(
  "a tool's result is read back after its turn has left the context, and only in the reader's scope, if the turn %s",
  async (how, agent) => {
    const [date, path] = [noteOf().slice('memory/'.length, -'.md'.length), `meter that ${how}.txt`];
    kira.write(path, 'The meter reads 4711.');
    kira.configureAgent(agent);
    kira.model.script(call('read_file', { path }));
    await kira.ask('What does the meter read?');
    kira.configureAgent();
    kira.write(path, 'The meter has been replaced.');
    await kira.ask('/new');

    const day = (await kira.useTool('history_read', { date })).text;
    const [, around] = [...day.matchAll(/\[Used read_file\. Read around (\d+) /g)].at(-1);
    const turn = (await kira.useTool('history_read', { around })).text;
    const result = Number(turn.match(new RegExp(`\\[Result (\\d+): read_file {"path":"${path}"}]`))[1]);
    expect((await kira.useTool('history_read', { result })).text).toContain('4711');
    expect((await kira.guest.useTool('history_read', { result })).text).toContain(`there is no result ${result}`);
  },
);

test('a search keeps to a range of dates', async () => {
  for (const day of ['01', '02', '03']) kira.write(`memory/2026-02-${day}.md`, `- Watered the quince on ${day}\n`);
  await until(async () => (await search(kira, 'quince')).length === 3);
  const { text } = await kira.useTool('memory_search', { query: 'quince', from: '2026-02-02', to: '2026-02-02' });
  expect(text.match(/quince on \d+/g)).toEqual(['quince on 02']);
});

test("a command's edit of a persona file names the agent and the run", async () => {
  kira.configure({ exec: { sandbox: 'none', approval: 'never' } });
  const { runId } = await kira.useTool('exec', { command: 'echo Be brief. >> AGENTS.md' });
  const newest = async () => (await kira.get('/memory/versions?path=AGENTS.md'))[0];
  await until(async () => (await kira.get(`/memory/versions/${(await newest()).id}`)).text.includes('Be brief.'));
  expect(await newest()).toMatchObject({ author: 'agent:main', runId });
});

test('without events the periodic scan notices edits, and refills a workspace that was emptied', async () => {
  await kira.stop();
  kira.configure({ memory: { watch: false, scan_every: '1s' } });
  await kira.start();
  for (const word of ['narwhal', 'pangolin']) {
    kira.write('memory/2020-02-02.md', word);
    await until(() => search(kira, word));
  }
  renameSync(kira.path(), `${kira.home}/lost`);
  await until(() => kira.read('memory/2020-02-02.md') === 'pangolin' && kira.read('SOUL.md') === 'mark-SOUL');
});
