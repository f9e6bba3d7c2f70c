// What the store promises when several processes use one Postgres.

import { once } from 'node:events';
import { cpSync, readdirSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { withDatabase } from '../../../cli/database.ts';
import { UserError } from '../../../core/errors.ts';
import { transact, unlessRefused } from '../../../store/db.ts';
import { eventsAfter, latestEventSeq } from '../../../store/events.ts';
import { lead } from '../../../store/leader.ts';
import { migrate, readMigrations } from '../../../store/migrate.ts';
import { packagePath } from '../../../store/package.ts';
import { folderWith } from '../../support/folder.ts';
import { silentLog, usePostgres } from '../../support/postgres.ts';
import { unusedPort } from '../../support/processes.ts';
import { until } from '../../support/wait.ts';

const postgres = usePostgres({ migrated: false });
const MIGRATIONS = packagePath('store/migrations');

test('when several processes migrate at once, each migration is applied exactly once', async () => {
  const applied = await Promise.all([1, 2, 3, 4].map(() => migrate(postgres.db)));
  expect(applied.flat()).toEqual(readdirSync(MIGRATIONS).sort());
});

test('no two migrations have the same number', () => {
  const numbers = readdirSync(MIGRATIONS).map((name) => Number.parseInt(name, 10));
  expect(numbers).toEqual([...new Set(numbers)]);
});

test('a migration that fails leaves the database as it was', async () => {
  const folder = folderWith({
    '998-good.sql': '-- needs: 0.1.0\ncreate table half_done (id int);',
    '999-bad.sql': '-- needs: 0.1.0\nnot sql;',
  });
  cpSync(MIGRATIONS, folder, { recursive: true });
  await expect(migrate(postgres.db, { folder })).rejects.toThrow('syntax error');
  expect(await postgres.db`select from pg_tables where tablename = 'half_done'`).toHaveLength(0);
});

test('migrations only expand, so the release before can run beside the one after', async () => {
  const contracts =
    /\bdrop (table|column|view)|\brename\b|\balter column (?!\w+ set default)|\btruncate\b|\bdelete from|add column (?![^,;]*default)[^,;]*not null/i;
  for (const bad of [
    'alter table a drop column b',
    'alter table a rename to b',
    'alter table a alter column b set not null',
    'alter table a add column b int not null',
  ])
    expect(bad).toMatch(contracts);
  for (const { name, source } of await readMigrations()) expect(source.replace(/--.*/g, ''), name).not.toMatch(contracts);
});

test('every table is named by its migration, which is how a backup finds it', async () => {
  await migrate(postgres.db);
  const tables = await postgres.db`select tablename from pg_tables where schemaname = 'public' and tablename <> 'migrations'`;
  expect((await readMigrations()).flatMap(({ tables }) => tables).sort()).toEqual(tables.map(({ tablename }) => tablename).sort());
});

test('a database from a later release is used if it says that it can be, and otherwise refused with the release that it needs', async () => {
  const { db } = postgres;
  await db`insert into migrations (version, name, needs, tables) values (900, 'later', '0.1.0', '{}')`;
  expect(await migrate(db)).toEqual([]);
  await db`update migrations set needs = '0.10.0' where version = 900`;
  await expect(migrate(db)).rejects.toThrow('needs Kira 0.10.0 or later');
  await db`delete from migrations where version = 900`;
});

test('a reader that follows the events skips none, however their transactions overlap', async () => {
  const { db } = postgres;
  await migrate(db);
  const seen = [{ seq: await latestEventSeq(db) }];
  const write = (index) =>
    transact(db, async ({ sql, emit }) => {
      emit('status', { sessionId: 'main', text: String(index) });
      await sql`select pg_sleep(${(index % 3) / 200})`;
    });
  async function writer(first) {
    for (let index = first; index < 120; index += 4) await write(index);
  }
  const writes = { isDone: false };
  const writing = Promise.all([0, 1, 2, 3].map(writer)).finally(() => Object.assign(writes, { isDone: true }));
  while (!writes.isDone) seen.push(...(await eventsAfter(db, seen.at(-1).seq)));
  await writing;
  seen.push(...(await eventsAfter(db, seen.at(-1).seq)));
  expect(new Set(seen.slice(1).map(({ data }) => data.text)).size).toBe(120);
});

test('one process leads at a time, and one that loses its connection stops and is replaced', async () => {
  const stopping = new AbortController();
  const terms = [];
  const job = (signal) => new Promise((resolve) => terms.push(signal) && signal.addEventListener('abort', resolve));
  const contenders = [1, 2].map(() => lead(postgres.target, 'the job', silentLog, stopping.signal, job));
  const asked = () =>
    postgres.db`select from pg_stat_activity where application_name = 'kira-leader' and state = 'idle' and query like 'select%'`;
  await until(async () => terms.length > 0 && (await asked()).length === 2);
  expect(terms).toHaveLength(1);
  await postgres.db`select pg_terminate_backend(pid) from pg_locks where locktype = 'advisory' and granted`;
  await until(() => terms.length === 2 && terms[0].aborted);
  expect(terms[1].aborted).toBe(false);
  stopping.abort();
  await Promise.all(contenders);
});

test('a refused part of a transaction leaves neither its writes nor its events, and the rest commits', async () => {
  const { db } = postgres;
  await db`create table parts (name text)`;
  const from = await latestEventSeq(db);
  const part = (name, refusal) => async (tx) => {
    await tx.sql`insert into parts values (${name})`;
    tx.emit('status', { sessionId: 'main', text: name });
    if (refusal) throw refusal;
  };
  const refusal = new UserError('No.');
  await transact(db, async (tx) => {
    await unlessRefused(tx, part('kept'));
    expect(await unlessRefused(tx, part('undone', refusal))).toBe(refusal);
  });
  expect([...(await db`select name from parts`)]).toEqual([{ name: 'kept' }]);
  expect([...(await db`select data ->> 'text' as text from events where seq > ${from}`)]).toEqual([{ text: 'kept' }]);
});

test('if its events cannot be stored, a transaction fails with that cause and writes nothing', async () => {
  const { db } = postgres;
  await db`alter table events add constraint no_settings check (name <> 'settings') not valid`;
  const writing = transact(db, async ({ sql, emit }) => {
    await sql`insert into notices_given (key) values ('unannounced')`;
    emit('settings', {});
  });
  await expect(writing).rejects.toThrow('no_settings');
  await db`alter table events drop constraint no_settings`;
  expect(await db`select from notices_given where key = 'unannounced'`).toHaveLength(0);
});

test('unattended work waits for a Postgres that turns it away at first, and other work does not', async () => {
  let refusals = 0;
  const gate = createServer((client) => {
    if (refusals-- > 0) return client.resetAndDestroy();
    pipeline(client, connect(join(postgres.target.socketFolder, '.s.PGSQL.5432')), client, () => client.destroy());
  });
  const port = await unusedPort();
  const host = { env: { DATABASE_URL: `postgres://kira@127.0.0.1:${port}/postgres` }, log: silentLog };
  const ask = (options) => withDatabase(host, async (db) => (await db`select 1 as one`)[0].one, options);
  await expect(ask()).rejects.toThrow('Cannot reach Postgres');
  await once(gate.listen(port, '127.0.0.1'), 'listening');
  onTestFinished(() => gate.close());
  refusals = 3;
  expect(await ask({ waits: true })).toBe(1);
});
