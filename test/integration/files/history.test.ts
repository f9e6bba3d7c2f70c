// What is kept of each file, whoever changes it, and how that is taken back.
import { existsSync, rmSync, symlinkSync, truncateSync } from 'node:fs';
import { beforeEach, expect, test } from 'vitest';
import { OWNER_RULES, rulesOf } from '../../../core/scope.ts';
import { changeAnyFile, deletePath } from '../../../features/files/change.ts';
import { contentOf, pruneContents } from '../../../features/files/contents.ts';
import { movePath } from '../../../features/files/move.ts';
import { catchUp } from '../../../features/files/tracking.ts';
import { forget } from '../../../features/forgetting/forget.ts';
import { restoreFile } from '../../../features/undo/files.ts';
import { undoChanges } from '../../../features/undo/undo.ts';
import { transact } from '../../../store/db.ts';
import { useMemory } from '../../support/memory.ts';

const { context, at, read, write } = useMemory();
const AGENT = { author: 'agent:main', rules: OWNER_RULES };
const GUEST = { author: 'agent:main', rules: rulesOf({ agent: 'main', shared: 'guest' }) };
const DAY = 86_400_000;

// The starter skills would be among the files that are kept.
beforeEach(() => rmSync(at('skills'), { recursive: true }));

const save = (path, content, actor = AGENT) => changeAnyFile(context, actor, path, () => content);
const changesBy = (author) => context.db`select * from changes where author = ${author} order by id`;
const undoAgent = async () => undoChanges(context, await changesBy('agent:main'));

async function edit(files) {
  for (const [path, text] of Object.entries(files)) text === null ? rmSync(at(path), { recursive: true }) : write(path, text);
  await catchUp(context);
}

beforeEach(() => edit({ 'docs/thesis.md': 'Four years', 'docs/photo.bin': Buffer.from([0, 255, 1]) }));

test("what was there at the start is no change, and an editor's changes are logged with what they replaced", async () => {
  expect(await changesBy('editor')).toEqual([]);
  await edit({ 'docs/thesis.md': 'Five years' });
  await edit({ docs: null });
  const [changed, ...deleted] = await changesBy('editor');
  for (const change of deleted) await restoreFile(context, change);
  expect([read('docs/thesis.md'), read('docs/photo.bin').length]).toEqual(['Five years', 3]);
  await restoreFile(context, changed);
  expect(read('docs/thesis.md')).toBe('Four years');
});

test('an undo restores, brings back and removes, in memory too, and a second does nothing', async () => {
  await edit({ 'MEMORY.md': '- Old\n' });
  for (const text of ['oops', 'worse']) await save('docs/thesis.md', text);
  await save('MEMORY.md', '- New\n');
  await save('new/deep/plan.md', 'A plan');
  await deletePath(context, AGENT, 'docs/photo.bin');
  expect(await undoAgent()).toEqual({
    undone: ['Removed new/deep/plan.md, which was new.', 'Restored docs/thesis.md.', 'Restored MEMORY.md.', 'Brought back docs/photo.bin.'],
    left: [],
  });
  expect([read('docs/thesis.md'), read('MEMORY.md'), existsSync(at('new'))]).toEqual(['Four years', '- Old\n', false]);
  expect(await undoAgent()).toEqual({ undone: [], left: [] });
});

test.each([
  ['two files', () => save('a.md', 'New').then(() => save('b.md', 'New')), ['Removed b.md, which was new.', 'Restored a.md.']],
  ['a move', () => movePath(context, AGENT, 'a.md', 'b.md').then(() => save('b.md', 'New')), []],
  ['a file before its move', () => save('a.md', 'New').then(() => movePath(context, AGENT, 'a.md', 'b.md')), ['Restored a.md.']],
])('an undo of %s whose request is lost in a crash is still open, and its repeat does no harm', async (_what, change, undone) => {
  await edit({ 'a.md': 'Old' });
  await change();
  const undoIn = async (tx) => undoChanges(context, await changesBy('agent:main'), tx);
  const open = async () => (await changesBy('agent:main')).filter(({ status }) => status !== 'undone');
  await expect(transact(context.db, (tx) => undoIn(tx).then(() => Promise.reject(new Error('Crashed'))))).rejects.toThrow('Crashed');
  expect(await open()).not.toEqual([]);
  expect(await transact(context.db, undoIn)).toEqual({ undone, left: [] });
  expect([read('a.md'), read('b.md'), await open()]).toEqual(['Old', undefined, []]);
});

test('an undo leaves what was changed since, even unseen, and stops at an edit that came in between', async () => {
  await save('a.md', 'By the agent');
  await save('docs/thesis.md', 'First');
  write('docs/thesis.md', 'First, and mine');
  await save('docs/thesis.md', 'Second');
  write('a.md', 'By me');
  expect((await undoAgent()).left).toEqual(['a.md has been changed since.']);
  expect([read('a.md'), read('docs/thesis.md')]).toEqual(['By me', 'First, and mine']);
});

test('a move replaces nothing, and is undone', async () => {
  await expect(movePath(context, AGENT, 'docs/thesis.md', 'docs/photo.bin')).rejects.toThrow('exists already');
  await expect(movePath(context, AGENT, 'docs', 'docs/inner')).rejects.toThrow('into itself');
  await movePath(context, AGENT, 'docs', 'archive/2026');
  expect([read('archive/2026/thesis.md'), read('docs/thesis.md')]).toEqual(['Four years', undefined]);
  await undoAgent();
  expect([existsSync(at('archive')), read('docs/thesis.md')]).toEqual([false, 'Four years']);
});

test('a move is one change, even while files are being noted, and is taken back in its place among the others', async () => {
  await edit({
    ...Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`docs/${index}.txt`, `${index}`])),
    'docs/repo/.git/HEAD': '',
  });
  await context.db`delete from changes`;
  await save('docs/thesis.md', 'Before the move');
  await Promise.all([movePath(context, AGENT, 'docs', 'papers/'), catchUp(context), catchUp(context)]);
  await catchUp(context);
  await save('papers/docs/thesis.md', 'After the move');
  expect(await changesBy('editor')).toEqual([]);
  expect((await undoAgent()).left).toEqual([]);
  expect([read('docs/thesis.md'), read('docs/39.txt'), read('docs/repo/.git/HEAD')]).toEqual(['Four years', '39', '']);
});

test('a file whose old place is taken stays where it was moved', async () => {
  await movePath(context, AGENT, 'docs/thesis.md', 'old.md');
  write('docs/thesis.md', 'A new start');
  expect((await undoAgent()).left).toHaveLength(1);
  expect([read('old.md'), read('docs/thesis.md')]).toEqual(['Four years', 'A new start']);
});

test('an undo follows no link that has taken the place of a file', async () => {
  await deletePath(context, AGENT, 'docs/thesis.md');
  symlinkSync('../skills/planted.md', at('docs/thesis.md'));
  expect([(await undoAgent()).left, read('skills/planted.md')]).toEqual([[expect.stringContaining('link')], undefined]);
});

test.each([
  ['MEMORY.md', 'taken.md'],
  ['docs/thesis.md', 'skills/thesis.md'],
  ['docs', 'agents'],
  ['shared', 'mine'],
  ['.', 'elsewhere'],
  ['docs', '../outside'],
])('a guest cannot move %s to %s', async (from, to) => {
  await edit({ 'MEMORY.md': 'Private', 'shared/other/MEMORY.md': 'Private' });
  await expect(movePath(context, GUEST, from, to)).rejects.toMatchObject({ name: 'UserError' });
  expect([read('MEMORY.md'), read('docs/thesis.md'), read('shared/other/MEMORY.md')]).toEqual(['Private', 'Four years', 'Private']);
});

test('deleting a link leaves what it points to', async () => {
  symlinkSync(at('docs'), at('shortcut'));
  symlinkSync(context.home.root, at('way-out'));
  for (const link of ['shortcut', 'way-out']) await deletePath(context, AGENT, link);
  expect([existsSync(at('shortcut')), read('docs/thesis.md')]).toEqual([false, 'Four years']);
});

test('an agent destroys nothing of which no copy is kept', async () => {
  await edit({ 'big/film.mp4': '', 'repo/.git/HEAD': 'main', 'repo/a.ts': 'Code' });
  truncateSync(at('big/film.mp4'), 21 * 2 ** 20);
  await expect(save('big/film.mp4', 'oops')).rejects.toThrow('over 20 MB');
  await expect(deletePath(context, AGENT, 'big')).rejects.toThrow('over 20 MB');
  write('app/node_modules/x/patched.js', 'Mine');
  for (const path of ['repo', 'repo/.git', 'app']) await expect(deletePath(context, AGENT, path)).rejects.toThrow('keeps no copy');
});

test("a repository is not copied, but a tool's change in it is", async () => {
  await edit({ 'repo/.git/HEAD': 'main', 'repo/a.ts': 'Code', 'node_modules/x/index.js': 'Code' });
  expect(await context.db`select from tracked_files where path ~ '^(repo|node_modules)'`).toHaveLength(0);
  await save('repo/a.ts', 'oops');
  await catchUp(context);
  await undoAgent();
  expect([read('repo/a.ts'), await changesBy('editor')]).toEqual(['Code', []]);
});

test('old versions go after their time, and a busy file gives way first when space is short', async () => {
  await edit({ 'docs/thesis.md': 'Five years' });
  for (const letter of 'abcde') await edit({ 'busy.log': letter.repeat(300_000) });
  const keptOf = async (path) => {
    const changes = (await changesBy('editor')).filter(({ subject, before }) => subject === path && before);
    return Promise.all(changes.map(async ({ before }) => (await contentOf(context.db, before))?.toString()[0]));
  };
  await context.db`update file_contents set used_at = now() - interval '1 hour'`;
  await pruneContents(context.db, { files: 30 * DAY, files_mb: 1 });
  expect([await keptOf('docs/thesis.md'), await keptOf('busy.log')]).toEqual([['F'], [undefined, undefined, 'c', 'd']]);

  await context.db`update changes set created_at = now() - interval '31 days'`;
  await pruneContents(context.db, { files: 30 * DAY, files_mb: 1 });
  expect((await context.db`select size from file_contents order by size`).map(({ size }) => size)).toEqual([3, 10, 300_000]);
});

test('what is forgotten is in no earlier version', async () => {
  await edit({ 'docs/thesis.md': 'Thanks to Quintela.' });
  await edit({ 'docs/thesis.md': 'Thanks.', 'bills.csv': 'Quintela,80' });
  await forget(context, 'key', ['Quintela']);
  await deletePath(context, AGENT, 'bills.csv');
  expect((await context.db`select bytes from file_contents`).filter(({ bytes }) => bytes?.includes('Quintela'))).toEqual([]);
});
