// The database's part of a backup. It needs no pg_dump, and moves between versions of Postgres.
import { pipeline } from 'node:stream/promises';
import { UserError } from '../../core/errors.ts';
import type { Sql } from '../../store/db.ts';
import { appliedMigrations } from '../../store/migrate.ts';
import { type Entry, entryOf, type Manifest } from './archive.ts';

const PIECE_BYTES = 4 * 2 ** 20;

/** The backup has the files themselves, from which these are made again. Their earlier versions would double its size. */
const FILE_HISTORY = ['changes', 'tracked_files', 'file_contents', 'file_parts', 'file_reads'];

/** These are made again from the ledger. */
const USAGE_SUMS = ['usage_totals', 'usage_days', 'usage_zone'];

/** These tables describe only the running installation. A restored Discord cursor would make Kira answer later messages again. */
const LEFT_OUT = [
  'events',
  'api_requests',
  'files',
  'health',
  'monitor',
  'checkups',
  'mcp_sign_ins',
  'account_sign_ins',
  'chat_cursors',
  'previews',
  'forgettings',
  'processes',
  ...FILE_HISTORY,
  ...USAGE_SUMS,
];

export const tableOf = (entryName: string): string | undefined => entryName.match(/^database\/(\w+)\.\d+\.tsv$/)?.[1];

export async function describeDatabase(sql: Sql): Promise<Pick<Manifest, 'migration' | 'tables' | 'sequences'>> {
  const applied = await appliedMigrations(sql);
  const migration = applied.at(-1)?.version;
  if (!migration)
    throw new UserError('There is nothing to back up: Kira has never run on this database. Check KIRA_HOME and DATABASE_URL.');
  const own = applied.flatMap(({ tables }) => tables);
  const columns = await sql<{ table: string; names: string[] }[]>`
    select name as table, array_agg(attname::text order by attnum) as names from unnest(${own}::text[]) as name
    join pg_attribute on attrelid = to_regclass(name) and attnum > 0 and not attisdropped and attgenerated = '' group by name`;
  const sequences = await sql<{ name: string; value: number }[]>`
    select relname as name, pg_sequence_last_value(pg_class.oid) as value from pg_class join pg_depend on objid = pg_class.oid
    where relkind = 'S' and refobjid in (select to_regclass(name) from unnest(${own}::text[]) as name)`;
  return {
    migration,
    tables: Object.fromEntries(columns.filter(({ table }) => !LEFT_OUT.includes(table)).map(({ table, names }) => [table, names])),
    sequences: Object.fromEntries(sequences.filter(({ value }) => value !== null).map(({ name, value }) => [name, value])),
  };
}

/** A table is written in pieces of whole rows, because tar needs an entry's size before its bytes. */
export async function* dumpTable(sql: Sql, table: string, columns: string[]): AsyncGenerator<Entry> {
  let [held, size, count]: [Buffer[], number, number] = [[], 0, 0];
  for await (const chunk of await sql`copy ${sql(table)} (${sql(columns)}) to stdout`.readable()) {
    held.push(chunk);
    size += chunk.length;
    if (size < PIECE_BYTES || chunk.at(-1) !== 0x0a) continue;
    yield entryOf(`database/${table}.${count++}.tsv`, Buffer.concat(held));
    [held, size] = [[], 0];
  }
  if (size > 0) yield entryOf(`database/${table}.${count}.tsv`, Buffer.concat(held));
}

export async function loadPiece(sql: Sql, table: string, columns: string[], rows: AsyncIterable<Buffer>): Promise<void> {
  await pipeline(rows, await sql`copy ${sql(table)} (${sql(columns)}) from stdin`.writable());
}

export async function dropTables(sql: Sql): Promise<void> {
  const applied = await appliedMigrations(sql);
  // No migration makes the vectors' table. Left in place, its rows would pass for those of the restored passages.
  for (const table of ['passage_vectors', ...applied.flatMap(({ tables }) => tables), 'migrations'])
    await sql`drop table if exists ${sql(table)} cascade`;
}

/** Lets rows be loaded in any order. Their references are checked once `load` is done. */
export async function withoutReferences(sql: Sql, tables: string[], load: () => Promise<void>): Promise<void> {
  const keys = await sql<{ table: string; name: string; definition: string }[]>`
    select name as table, conname as name, pg_get_constraintdef(oid) as definition
    from unnest(${tables}::text[]) as name join pg_constraint on conrelid = to_regclass(name) and contype = 'f'`;
  for (const { table, name } of keys) await sql`alter table ${sql(table)} drop constraint ${sql(name)}`;
  await load();
  for (const { table, name, definition } of keys)
    await sql`alter table ${sql(table)} add constraint ${sql(name)} ${sql.unsafe(definition)}`;
}
