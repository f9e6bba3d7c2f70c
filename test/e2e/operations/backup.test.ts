// `kira backup`, `kira restore`, `kira export`, and the copy that is made before an upgrade.
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startPostgres } from '../../../cli/servers/postgres.ts';
import { entryOf, MANIFEST, writeArchive } from '../../../features/backup/archive.ts';
import { checkArchive } from '../../../features/backup/restore.ts';
import { migrate, readMigrations } from '../../../store/migrate.ts';
import { folderWith } from '../../support/folder.ts';
import { silentLog } from '../../support/postgres.ts';
import { baseEnv } from '../../support/processes.ts';
import { call } from '../../support/stand-ins/anthropic/replies.ts';
import { ownKira, useKira } from '../../support/use-kira.ts';
import { until } from '../../support/wait.ts';

const config = { exec: { approval: 'never' } };
const kira = useKira({ fromScratch: true, config });

async function backUp(...args) {
  const { code, output } = await kira.launch(['backup', ...args]).exited;
  expect(code, output).toBe(0);
  return output.trim();
}

test('a backup made mid-turn comes back whole in a new home: jobs fire, and what was in flight is reported and not replayed', async () => {
  const awkward = 'Tab\there, back\\slash, \\N, \\.\nnew line, 🦊';
  await kira.owner.ask(awkward);
  await kira.useTool('memory_save', { text: 'The boiler was serviced in March.' });
  await kira.post('/jobs', {
    name: 'tick',
    schedule: 'every:2s',
    kind: 'message',
    task: 'Tock',
    outputChannel: `telegram:${kira.owner.id}`,
  });
  const large = Buffer.from(Array.from({ length: 700_000 }, (_, index) => index % 251));
  const deep = `${'é'.repeat(100)}/${'long'.repeat(40)}.bin`;
  kira.write(deep, large);
  kira.write('empty', '');
  kira.write('run.sh', 'true');
  chmodSync(kira.path('run.sh'), 0o750);
  symlinkSync('run.sh', kira.path('link'));
  writeFileSync(join(kira.home, '.env'), 'MY_LOGIN=made-up\n', { mode: 0o600 });
  writeFileSync(join(kira.home, 'scripts/report.sh'), 'echo hello');
  await kira.sql`insert into blobs (id, bytes) select gen_random_uuid(), ${large} from generate_series(1, 8)`;
  kira.model.script(call('exec', { command: 'echo ran >> ran.txt; sleep 600' }));
  kira.owner.say('Run the long one');
  await until(() => kira.read('ran.txt'));
  kira.owner.say('And then this');
  await until(() => kira.sql`select from inbox where text = 'And then this'`);
  const archive = await backUp();
  expect(statSync(archive).mode & 0o777).toBe(0o600);
  await kira.api('DELETE', '/jobs/tick');
  await kira.ask('/stop');

  const copy = await ownKira({ config });
  copy.telegram.chats.set(kira.owner.id, kira.telegram.chats.get(kira.owner.id));
  const { code, output } = await copy.launch(['restore', archive]).exited;
  expect(code, output).toBe(0);
  expect(output).toContain('reported as interrupted');
  await copy.start();
  await copy.owner.sees('This was interrupted');
  await copy.owner.sees('"And then this" was interrupted');
  await until(() => copy.owner.texts().filter((text) => text.includes('Tock')).length >= 2);
  expect(copy.model.requests).toEqual([]);
  expect(copy.read('ran.txt')).toBe('ran\n');

  expect((await copy.get('/sessions/main/messages')).map(({ text }) => text)).toContain(awkward);
  expect((await copy.get('/memory/search?q=boiler'))[0].text).toContain('serviced in March');
  expect(readFileSync(copy.path(deep)).equals(large)).toBe(true);
  expect([copy.read('empty'), statSync(copy.path('run.sh')).mode & 0o777, readlinkSync(copy.path('link'))]).toEqual(['', 0o750, 'run.sh']);
  expect(readFileSync(join(copy.home, '.env'), 'utf8')).toBe('MY_LOGIN=made-up\n');
  expect(existsSync(join(copy.home, 'scripts/report.sh'))).toBe(true);
  expect(await copy.sql`select from blobs where bytes = ${large}`).toHaveLength(8);
  const [sums] = await copy.sql`
    select (select sum(output) from usage) as ledger, (select sum(output)::int from usage_totals) as total,
      (select sum(output)::int from usage_days) as by_day`;
  expect([sums.ledger > 0, sums.total, sums.byDay]).toEqual([true, sums.ledger, sums.ledger]);
  expect((await copy.ask('Still there?')).text).toBe('Heard: Still there?');

  expect((await copy.launch(['restore', archive]).exited).output).toContain('Kira is running');
  await copy.stop();
  expect(await copy.launch(['restore', archive]).exited).toMatchObject({ code: 1, output: expect.stringContaining('holds conversations') });
  expect((await copy.launch(['backup']).exited).code).toBe(0);
  expect(copy.pidOf('postgres')).toBeUndefined();
});

test("a restore leaves someone's files alone, takes a home that was started and never used, and keeps that home's settings", async () => {
  await kira.ask('Remember me');
  const archive = await backUp();
  const copy = await ownKira({ config: { timezone: 'Asia/Tokyo' } });
  await copy.start();
  await copy.stop();
  const starter = copy.read('SOUL.md');
  copy.write('SOUL.md', 'My own words');
  expect((await copy.launch(['restore', archive]).exited).output).toMatch(/holds .*SOUL.md already/);
  expect(copy.read('SOUL.md')).toBe('My own words');
  copy.write('SOUL.md', starter);
  expect(await copy.launch(['restore', archive]).exited).toMatchObject({
    code: 0,
    output: expect.stringContaining('config.yaml was there already'),
  });
  expect(readFileSync(join(copy.home, 'config.yaml'), 'utf8')).toContain('Asia/Tokyo');
  expect((await copy.launch(['export']).exited).output).toContain('Remember me');
  writeFileSync(join(copy.home, 'state/restoring'), '');
  expect((await copy.launch(['start']).exited).output).toContain('did not finish');
  expect((await copy.launch(['restore', archive]).exited).code).toBe(0);
});

test('an archive that is cut short, damaged, foreign, too new or reaches outside the home is refused before anything is changed', async () => {
  const archive = await backUp();
  const [whole, { manifest }] = [readFileSync(archive), await checkArchive(archive)];
  const flipped = Buffer.from(whole).fill(0, whole.length - 8, whole.length - 4);
  const folder = folderWith({ cut: whole.subarray(0, whole.length >> 1), flipped, text: 'hello' });
  for (const name of ['cut', 'flipped', 'text']) await expect(checkArchive(join(folder, name)), name).rejects.toThrow('damaged');
  await expect(checkArchive(join(folder, 'absent'))).rejects.toThrow('There is no file');

  async function made(changes, ...headers) {
    await writeArchive(join(folder, 'made'), async (add) => {
      await add(entryOf(MANIFEST, Buffer.from(JSON.stringify({ ...manifest, ...changes }))));
      for (const header of headers) await add({ header, content: [] });
    });
    return checkArchive(join(folder, 'made'));
  }
  await expect(made({ migration: 999 })).rejects.toThrow('newer Kira');
  for (const name of ['workspace/../../escaped', '/absolute', 'state/postgres/x'])
    await expect(made({}, { name })).rejects.toThrow('no backup');
  await expect(made({}, { name: 'workspace/a', type: 'symlink', linkname: folder }, { name: 'workspace/a/b' })).rejects.toThrow(
    'no backup',
  );
});

test('--keep deletes only older backups, and a backup never goes over a file or into the workspace', async () => {
  const folder = folderWith({ 'kira-20200101T000000000Z.tar.gz': '', 'kira-20210101T000000000Z.tar.gz': '', 'mine.tar.gz': '' });
  const newest = await backUp(folder, '--keep', '2');
  expect(readdirSync(folder).map((name) => join(folder, name))).toEqual([
    join(folder, 'kira-20210101T000000000Z.tar.gz'),
    newest,
    join(folder, 'mine.tar.gz'),
  ]);
  expect((await kira.launch(['backup', newest]).exited).output).toContain('exists already');
  expect((await kira.launch(['backup', kira.path('b.tar.gz')]).exited).output).toContain('cannot go in the workspace');
});

test('a file that cannot be read is named and stops nothing, but without a setting no older backup is deleted', async () => {
  const folder = folderWith({ 'kira-20200101T000000000Z.tar.gz': '' });
  const backUpOne = () => kira.launch(['backup', folder, '--keep', '1']).exited;
  // A link to itself is unreadable even for root.
  const [script, settings] = ['scripts/loop.sh', 'config.yaml'].map((name) => join(kira.home, name));
  symlinkSync(script, script);
  expect(await backUpOne()).toMatchObject({ code: 0, output: expect.stringContaining('scripts/loop.sh: ELOOP') });
  expect(readdirSync(folder)).toEqual([expect.not.stringContaining('kira-2020')]);
  for (const path of [script, settings]) rmSync(path);
  symlinkSync(settings, settings);
  const outcome = await backUpOne();
  kira.configure();
  expect(outcome).toMatchObject({ code: 1, output: expect.stringMatching(/config.yaml: ELOOP.*no older backup was deleted/s) });
  expect(readdirSync(folder)).toHaveLength(2);
});

test('a backup clears away what a killed one left, and not one that is being written', async () => {
  const [killed, running] = ['kira-20200101T000000000Z.tar.gz.partial', 'kira-20210101T000000000Z.tar.gz.partial'];
  const folder = folderWith({ [killed]: '', [running]: '', 'mine.partial': '' });
  for (const name of [killed, 'mine.partial']) utimesSync(join(folder, name), 1, 1);
  await backUp(folder);
  expect(readdirSync(folder).filter((name) => name.endsWith('.partial'))).toEqual([running, 'mine.partial']);
});

test('a session exports as JSON Lines, with what people saw and what the model saw', async () => {
  await kira.useTool('list_files', {});
  const { body, headers } = await kira.api('GET', '/sessions/main/export');
  const lines = body
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(headers.get('content-disposition')).toContain('main.jsonl');
  expect(lines[0]).toMatchObject({ type: 'session', id: 'main' });
  expect(lines).toContainEqual(expect.objectContaining({ type: 'message', role: 'user', text: 'Use list_files.' }));
  expect(lines.some(({ blocks }) => blocks?.some(({ name }) => name === 'list_files'))).toBe(true);
  expect((await kira.api('GET', '/sessions/nobody/export')).status).toBe(404);
});

test('the embedded database is backed up before it is migrated, and that copy restores through the later migrations', async () => {
  const old = await ownKira();
  const state = join(old.home, 'state');
  mkdirSync(state, { recursive: true });
  const server = await startPostgres(state, old.sockets, baseEnv(), silentLog, new AbortController().signal);
  const before = (await readMigrations()).at(-2).version;
  await migrate(old.sql, { upTo: before });
  await old.sql`insert into people (channel, user_id, role, name) values ('telegram', '7', 'guest', 'Kept')`;
  await server.stop();
  await old.start();
  const [name] = readdirSync(join(state, 'backups'));
  expect((await checkArchive(join(state, 'backups', name))).manifest).toMatchObject({ migration: before, hasFiles: false });

  const copy = await ownKira();
  expect((await copy.launch(['restore', join(state, 'backups', name)]).exited).code).toBe(0);
  await copy.start();
  expect(await copy.sql`select from people where name = 'Kept'`).toHaveLength(1);
});
