// A turn's changes to files: what stops them, and /undo.
import { utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { call } from '../../support/stand-ins/anthropic/replies.ts';
import { useKira } from '../../support/use-kira.ts';
import { until } from '../../support/wait.ts';

// With no events and no scans, only the turn itself can have noted its changes.
const kira = useKira({ config: { exec: { sandbox: 'none', approval: 'never' }, memory: { watch: false, scan_every: '1h' } } });

test("/undo takes back a turn's tools, command and correction, tells the model, and then goes a turn further back", async () => {
  for (const path of ['thesis.md', 'notes.md', 'todo.md']) kira.write(path, `My ${path}`);
  kira.write('MEMORY.md', '- The car is red\n');
  await kira.useTool('write_file', { path: '__first__.md', content: 'First' });
  kira.model.script(
    call('write_file', { path: 'thesis.md', content: 'oops' }),
    call('exec', { command: 'rm notes.md; echo more >> todo.md' }),
    call('memory_correct', { wrong: 'The car is red', right: 'The car is blue' }),
  );
  const { runId } = await kira.owner.ask('Tidy up');
  await kira.owner.ask('What have you done?');
  expect((await kira.get(`/changes?run=${runId}`)).map(({ action }) => action).sort()).toEqual([
    'created',
    'deleted',
    'modified',
    'modified',
    'modified',
  ]);
  kira.write('todo.md', 'Mine');
  expect((await kira.guest.ask('/undo')).text).toContain('nothing in this conversation');

  const { text } = await kira.owner.ask('/undo');
  expect(text).toMatch(
    /"Tidy up".*correction of "The car is red".*Brought back notes\.md.*Left alone:\n- todo\.md has been changed since/s,
  );
  expect(['thesis.md', 'notes.md', 'todo.md', 'MEMORY.md', '__first__.md'].map(kira.read)).toEqual([
    'My thesis.md',
    'My notes.md',
    'Mine',
    '- The car is red\n',
    'First',
  ]);
  await kira.owner.ask('And now?');
  expect(kira.model.turns.at(-1).text).toContain('Restored thesis.md');
  expect((await kira.owner.ask('/undo')).text).toContain('Removed \\_\\_first\\_\\_.md');
});

test("/undo takes back a command's move, but keeps a file that came from where Kira keeps no copy", async () => {
  const paths = ['tax/2025.txt', 'repo/.git/HEAD', 'repo/draft.txt'];
  for (const path of paths) kira.write(path, path);
  for (const path of paths) utimesSync(kira.path(path), new Date(2025, 1), new Date(2025, 1));
  await kira.useTool('exec', { command: 'mv tax/2025.txt tax.txt; mv repo/draft.txt draft.txt' });
  expect((await kira.ask('/undo')).text).toContain('draft.txt was moved or copied there');
  expect(['tax/2025.txt', 'tax.txt', 'draft.txt'].map(kira.read)).toEqual(['tax/2025.txt', undefined, 'repo/draft.txt']);
});

test('/undo waits for a turn that is running', async () => {
  const hold = kira.model.gate();
  kira.model.script(call('write_file', { path: 'draft.md', content: 'Draft' }), { text: 'Done.', hold });
  const { reply } = await kira.say('Write');
  await hold.reached;
  expect((await kira.ask('/undo')).text).toContain('still working');
  hold.release();
  await reply();
  expect(kira.read('draft.md')).toBe('Draft');
});

test('write_file refuses a file that has changed since the run read it, until it is read again', async () => {
  kira.write('report.md', 'Intro\n');
  const [read, write] = [call('read_file', { path: 'report.md' }), (content) => call('write_file', { path: './report.md', content })];
  const saveAndThen = (reply) => () => {
    kira.write('report.md', 'Intro\nMine\n');
    return reply;
  };
  kira.model.script(
    read,
    saveAndThen(call('edit_file', { path: 'report.md', oldText: 'Intro', newText: 'Start' })),
    write('Lost'),
    read,
    write('One'),
    write('Two'),
  );
  const { toolCalls } = await kira.ask('Write');
  expect(toolCalls.map(({ status }) => status[0]).join('')).toBe('ccfccc');
  expect([kira.model.turns[3].results[0].content, kira.read('report.md')]).toEqual([
    expect.stringContaining('changed since you read it'),
    'Two',
  ]);
});

test('move_file, delete_file and search_files work together', async () => {
  await kira.useTool('write_file', { path: 'scan-7.txt', content: 'Lease\nThe deposit is 1,800.' });
  await kira.useTool('move_file', { from: 'scan-7.txt', to: 'home/lease.txt' });
  await until(async () => (await kira.get('/file-search?q=deposit')).some(({ path }) => path === 'home/lease.txt'));
  expect((await kira.useTool('search_files', { query: 'deposit' })).text).toContain('home/lease.txt, line 2: The deposit is 1,800.');
  await kira.useTool('delete_file', { path: 'home' });
  const [{ id, subject }] = await kira.get('/changes?deleted=true');
  expect([subject, (await kira.post(`/changes/${id}/undo`)).status, kira.read('home/lease.txt')]).toEqual([
    'home/lease.txt',
    200,
    expect.stringContaining('deposit'),
  ]);
});
