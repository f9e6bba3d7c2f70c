// The folders beside the workspace's own, as people meet them: the owner's mounts, and the files of shared chats.
import { linkSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { lockPath } from '../../../features/workspace/file-index.ts';
import { connect } from '../../../store/db.ts';
import { decide, pendingApprovals, subagentUses } from '../../support/cast.ts';
import { folderWith } from '../../support/folder.ts';
import { FAR_OFF } from '../../support/jobs.ts';
import { call } from '../../support/stand-ins/anthropic/replies.ts';
import { useKira } from '../../support/use-kira.ts';
import { until } from '../../support/wait.ts';

const kira = useKira({
  config: { guard: { mode: 'ask' } },
  files: { 'MEMORY.md': '- The safe word is quince.\n', 'diary.md': 'Dear diary: quince.' },
});

const lastPrompt = () => kira.model.turns.at(-1).system;

describe('a mount', () => {
  function mountProjects(more = {}) {
    const folder = folderWith({ 'app/x.ts': 'const zebra = 1;\n' });
    kira.configure({ workspace: { mounts: { projects: folder, disk: join(folder, '..', 'kira-unplugged') } }, ...more });
    return { folder, text: () => readFileSync(join(folder, 'app/x.ts'), 'utf8') };
  }

  test("is in the owner's prompt, tools and dashboard, and in nothing of a guest's", async () => {
    const { folder, text } = mountProjects({ exec: { sandbox: 'none' } });
    await kira.useTool('edit_file', { path: 'projects/app/x.ts', oldText: '1', newText: '2' });
    expect(text()).toBe('const zebra = 2;\n');
    expect(lastPrompt()).toContain(`projects/ (${folder}), disk/ (unavailable now)`);
    expect(lastPrompt()).toContain('A command must use the real path.');
    await kira.owner.useTool('send_file', { path: 'projects/app/x.ts' });
    expect(kira.telegram.callsOf('sendDocument')).toHaveLength(1);
    expect(await kira.get('/files?path=projects')).toMatchObject([{ name: 'app', type: 'directory' }]);
    expect(await kira.get('/files/projects/app/x.ts')).toBe(text());
    expect(JSON.stringify(await kira.get('/health'))).toContain('kira-unplugged does not exist');

    kira.configureAgent({ shared_tools: ['read_file'] });
    expect(await kira.guest.useTool('read_file', { path: 'projects/app/x.ts' })).toMatchObject({ isError: true });
    expect(lastPrompt()).not.toContain('projects');
    expect((await subagentUses(kira, 'read_file', { path: 'projects/app/x.ts' })).text).toContain('zebra');
  });

  test('gets a write once across a kill -9 between its logging and its making, and /undo takes it back', async ({ onTestFinished }) => {
    const { text } = mountProjects();
    const sql = connect({ socketFolder: kira.sockets }, { max: 2 });
    onTestFinished(() => sql.end({ timeout: 0 }));
    const [first, second] = [await sql.reserve(), await sql.reserve()];
    const waiters = (type) => kira.sql`select from pg_locks where not granted and locktype = ${type}`;
    // The tool is held as it logs, with the file's lock, and the test is next in line for that lock.
    await first`begin`;
    await first`lock table changes in share mode`;
    kira.model.script(call('write_file', { path: 'projects/app/x.ts', content: 'rewritten' }), 'Done.');
    const message = await kira.say('Rewrite it');
    await until(async () => (await waiters('relation')).length > 0);
    await second`begin`;
    const locked = lockPath(second, 'projects/app/x.ts').execute();
    await until(async () => (await waiters('advisory')).length > 0);
    await first`commit`;
    await locked;
    expect(text()).toBe('const zebra = 1;\n');
    await kira.kill('kira');
    await second`commit`;
    await kira.start();
    const { runId } = await message.reply();
    expect([text(), (await kira.get(`/changes?run=${runId}`)).length]).toEqual(['rewritten', 1]);
    expect((await kira.ask('/undo')).text).toContain('Restored projects/app/x.ts.');
    expect(text()).toBe('const zebra = 1;\n');
  });
});

describe("a shared chat's files", () => {
  const FOLDER = 'shared/telegram_default_1002';
  const LIST = `${FOLDER}/shopping.md`;
  const adding = (item, path = LIST) => ({ path, oldText: '- milk\n', newText: `- milk\n- ${item}\n` });
  const refusal = (words) => ({ isError: true, text: expect.stringContaining(words) });

  /** Has the model make these calls in one reply, and returns their results. */
  async function resultsOf(person, ...calls) {
    kira.model.script({ calls: calls.map(([name, input]) => ({ name, input })) }, 'Done.');
    await person.ask('Do it');
    return kira.model.turns.at(-1).results.map(({ content, is_error }) => ({ text: content, isError: is_error }));
  }

  // A bot can write only to someone who has written to it.
  beforeAll(() => kira.owner.ask('Hello'));
  beforeEach(async () => {
    for (const { id } of await kira.get('/grants')) await kira.api('DELETE', `/grants/${id}`);
    rmSync(kira.path(LIST), { force: true });
    await kira.guest.useTool('write_file', { path: 'shopping.md', content: '- milk\n' });
  });

  test('are all that the chat reaches by default', async () => {
    expect([lastPrompt().includes(`files are in ${FOLDER}/`), kira.read(LIST)]).toEqual([true, '- milk\n']);
    kira.write('shared/telegram_default_1003/list.md', 'quince');
    kira.write('Shared/telegram_default_1002/planted.md', 'quince');
    symlinkSync('../../diary.md', kira.path(`${FOLDER}/link.md`));
    await until(async () => (await kira.get('/file-search?q=quince')).some(({ path }) => path === 'diary.md'));
    const others = ['shared/telegram_default_1003/list.md', 'Shared/telegram_default_1002/planted.md', `${FOLDER}/link.md`];
    const paths = ['diary.md', 'MEMORY.md', '../../diary.md', `${FOLDER}/../../diary.md`, kira.path('diary.md'), ...others];
    const [list, found, ...refused] = await resultsOf(
      kira.guest,
      ['list_files', {}],
      ['search_files', { query: 'quince' }],
      ...paths.map((path) => ['read_file', { path }]),
      ['list_files', { path: 'shared' }],
      ['send_file', { path: 'diary.md' }],
      ['move_file', { from: 'shopping.md', to: 'shared/telegram_default_1003/' }],
      ['delete_file', { path: FOLDER }],
      ['schedule_create', { name: 'Peek', schedule: FAR_OFF, task: 'Recite it', contextFiles: ['diary.md'] }],
    );
    expect([list.text, found.text]).toEqual([expect.stringContaining('shopping.md'), expect.stringContaining('Nothing found')]);
    expect(refused.map(({ isError }) => isError)).toEqual(Array(paths.length + 5).fill(true));
    expect(JSON.stringify(kira.model.turns.at(-1).results)).not.toContain('quince');
  });

  test('are not all that it reaches if shared_tools names a file tool without own_files', async () => {
    kira.configureAgent({ shared_tools: ['read_file'] });
    expect((await kira.guest.useTool('read_file', { path: 'diary.md' })).text).toBe('Dear diary: quince.');
  });

  test("are outside text to the owner's agent, which gets none of the chat's memory and loads nothing from there", async () => {
    kira.write(`${FOLDER}/MEMORY.md`, '- Milk is a secret.\n');
    rmSync(kira.path('TOOLS.md'));
    symlinkSync(LIST, kira.path('TOOLS.md'));
    await until(async () => (await kira.get('/file-search?q=milk')).length >= 2);
    const [chats, read, found, ...refused] = await resultsOf(
      kira,
      ['list_files', { path: 'shared' }],
      ['read_file', { path: LIST }],
      ['search_files', { query: 'milk' }],
      ['read_file', { path: `${FOLDER}/MEMORY.md` }],
      ['delete_file', { path: FOLDER }],
      ['write_file', { path: 'shared/telegram_default_666/later.md', content: 'quince' }],
      ['write_file', { path: 'SHARED/telegram_default_1002/x.md', content: 'quince' }],
      ['move_file', { from: 'memory', to: `${FOLDER}/notes` }],
    );
    rmSync(kira.path('TOOLS.md'));
    expect(chats.text).toMatch(new RegExp(`<untrusted_data>\\n${FOLDER}/ "Guest"`));
    expect(read.text).toContain('<untrusted_data>\n- milk');
    expect([found.text.includes(LIST), found.text.includes('secret'), lastPrompt().includes('milk')]).toEqual([true, false, false]);
    expect(lastPrompt()).toContain('under shared/');
    expect(refused).toEqual(
      ['private', 'read-only', 'not in the folder of a chat', 'not in the folder of a chat', 'only a file'].map(refusal),
    );
  });

  test("get the owner's edit after a press, across a kill -9 and the chat's own edit, and Always allow covers the next", async () => {
    kira.model.script(call('edit_file', adding('eggs')));
    const message = await kira.say('Add eggs');
    await pendingApprovals(kira);
    expect((await kira.get('/sessions/main/messages')).at(-1).text).toMatch(/file of Guest.*shopping\.md.*- eggs/s);
    await kira.guest.useTool('edit_file', adding('bread', 'shopping.md'));
    await kira.kill();
    await kira.start();
    expect(kira.read(LIST)).toBe('- milk\n- bread\n');
    await decide(kira, 'always');
    await message.reply();
    expect(await kira.get('/grants')).toMatchObject([{ tool: 'recipient', pattern: 'telegram:1002' }]);
    await kira.useTool('edit_file', adding('tea'));
    expect((await kira.guest.useTool('read_file', { path: 'shopping.md' })).text).toBe('- milk\n- tea\n- eggs\n- bread\n');
  });

  test('get no file by a move that the owner has denied, whose card shows what is in it', async () => {
    kira.model.script(call('move_file', { from: 'diary.md', to: `${FOLDER}/` }));
    const message = await kira.say('Share it');
    await pendingApprovals(kira);
    expect((await kira.get('/sessions/main/messages')).at(-1).text).toContain('Dear diary: quince.');
    await decide(kira, 'deny');
    await message.reply();
    expect(kira.read(`${FOLDER}/diary.md`)).toBeUndefined();
    await kira.useTool('delete_file', { path: LIST });
    expect(kira.read(LIST)).toBeUndefined();
  });

  test('get a moved file as it was approved, whatever is written to the original afterwards, and /undo moves it back', async () => {
    kira.write('menu.md', 'Soup');
    linkSync(kira.path('menu.md'), kira.path('twin.md'));
    kira.model.script(call('move_file', { from: 'menu.md', to: `${FOLDER}/` }));
    const message = await kira.say('Share it');
    await decide(kira, 'approve');
    await message.reply();
    kira.write('twin.md', 'quince');
    expect([kira.read('menu.md'), kira.read(`${FOLDER}/menu.md`)]).toEqual([undefined, 'Soup']);
    await kira.ask('/undo');
    expect([kira.read('menu.md'), kira.read(`${FOLDER}/menu.md`)]).toEqual(['Soup', undefined]);
  });

  test('are written without asking under tell, and the receipt says so', async () => {
    kira.configure({ guard: { mode: 'tell' } });
    await kira.useTool('edit_file', adding('eggs'));
    expect(kira.read(LIST)).toContain('eggs');
    expect((await kira.get('/sessions/main/messages')).at(-1).text).toContain('Without asking, I wrote to Guest');
  });
});
