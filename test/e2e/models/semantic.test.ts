// The mechanics of semantic search, on real pgvector. The stand-in knows a few synonyms, so nothing here measures quality.

import { delimiter } from 'node:path';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { withDatabase } from '../../../cli/database.ts';
import { describeDatabase, dropTables } from '../../../features/backup/tables.ts';
import { hasVectors } from '../../../features/memory/search/vectors.ts';
import { openHome } from '../../../features/settings/home.ts';
import { search } from '../../support/auxiliary-calls.ts';
import { findPgvector } from '../../support/pgvector.ts';
import { silentLog } from '../../support/postgres.ts';
import { startCompatible } from '../../support/stand-ins/compatible/server.ts';
import { createGate } from '../../support/stand-ins/gate.ts';
import { useKira } from '../../support/use-kira.ts';
import { until } from '../../support/wait.ts';

const KEY = 'made-up-openai-key';
const api = await startCompatible('openai', ['text-embedding-3-small', 'text-embedding-3-large'], KEY);
const embeddings = { route: 'openai:text-embedding-3-small', min_similarity: 0.4, timeout: '30s' };
const kira = useKira({
  // The prepared database may belong to another version of Postgres than the one that has pgvector.
  fromScratch: true,
  config: { embeddings, memory: { scan_every: '500ms' } },
  env: { OPENAI_API_KEY: KEY, OPENAI_BASE_URL: api.base, PATH: (await findPgvector()) + delimiter + process.env.PATH },
  files: { 'MEMORY.md': `- The hatchback is parked on level four\n- Invoice ZX81 was paid\n- The key is ${KEY}\n` },
});
beforeEach(() => api.reset());
afterAll(() => api.close());

const vectorsOf = (words) =>
  kira.sql`select model, vector_dims(embedding) as size from passage_vectors join passages on id = passage_id where text like ${`%${words}%`}`;
const embedded = (words) => until(() => vectorsOf(words), `a vector for "${words}"`);
const found = async (query) => (await search(kira, query)).map(({ text }) => text).join('\n');
const note = (name, text) => kira.write(`memory/${name}.md`, `${text}\n`);
const verdict = async () => (await kira.launch(['doctor']).exited).output.match(/. semantic search: .*/)?.[0];

test('a passage is found by its meaning or its words, and first by both', async () => {
  await embedded('hatchback');
  expect(await found('automobile')).toContain('hatchback');
  expect(await found('automobile')).not.toContain('ZX81');
  const hits = await search(kira, 'automobile level ZX81');
  expect([hits[0].text, hits[0].score > 1.5, hits.some(({ text }) => text.includes('ZX81'))]).toEqual([
    expect.stringContaining('hatchback'),
    true,
    true,
  ]);
});

test('embedding is on the ledger, a query with its run, and no secret is sent', async () => {
  note('2026-01-01', `The password is ${KEY}`);
  await embedded('password');
  expect(JSON.stringify(api.embedded)).toMatch(/The password is (?!made-up)/);
  const { text, runId } = await kira.useTool('memory_search', { query: 'car' });
  expect(text).toContain('hatchback');
  const rows = await kira.sql`select * from usage where purpose = 'embedding'`;
  expect(rows.filter((row) => row.runId === runId)).toMatchObject([{ input: 10, costUsd: expect.closeTo(2e-7, 12) }]);
  expect(rows.some((row) => row.runId === null && row.costUsd > 0)).toBe(true);
});

test("a guest and the owner do not find each other's passages", async () => {
  await kira.guest.ask('My puppy is called Biscuit');
  await embedded('Biscuit');
  const { text } = await kira.guest.useTool('memory_search', { query: 'hound automobile' });
  expect([text.includes('Biscuit'), text.includes('hatchback')]).toEqual([true, false]);
  expect(await found('hound')).not.toContain('Biscuit');
});

test('a forgotten passage loses its vector', async () => {
  await kira.useTool('user_memory_save', { name: 'music', description: 'Music', body: 'Plays the violin' });
  note('2026-01-02', 'The dinghy is moored in Porto');
  await Promise.all([embedded('violin'), embedded('moored in Porto')]);
  expect(await found('fiddle vessel')).toMatch(/violin.*Porto|Porto.*violin/s);
  const ids = (await kira.sql`select id from passages where text ~ 'violin|moored in Porto'`).map(({ id }) => id);
  await kira.useTool('user_memory_forget', { name: 'music' });
  await kira.post('/memory/forget', { words: ['dinghy'] });
  expect(await found('fiddle vessel')).not.toMatch(/violin|Porto/);
  await until(async () => (await kira.sql`select from passage_vectors where passage_id = any(${ids}::bigint[])`).length === 0);
});

test('a new passage is embedded without a look at the older ones', async () => {
  note('2025-12-01', 'An older passage');
  await embedded('An older passage');
  await kira.sql`delete from passage_vectors where passage_id in (select id from passages where text like '%An older passage%')`;
  note('2025-12-02', 'A newer passage');
  await embedded('A newer passage');
  expect(await vectorsOf('An older passage')).toHaveLength(0);
});

test('with the endpoint down, words still answer, the doctor says why, and embedding catches up afterwards', async () => {
  await api.close();
  note('2026-01-03', 'The physician comes on Tuesday');
  await until(async () => (await found('Tuesday')).includes('physician'));
  expect(await verdict()).toMatch(/^! .*by words alone.*ECONNREFUSED/);
  await api.reopen();
  await embedded('physician');
  expect(await found('doctor')).toContain('physician');
});

test('a query that hangs is given up, and no other waits behind it', async () => {
  kira.configure({ embeddings: { ...embeddings, timeout: '200ms', query_prefix: 'query: ' } });
  const [gate, queries] = [createGate(), []];
  api.embedding = async ({ input }) => void (input[0].startsWith('query: ') && queries.push(input[0]) && (await gate.pass()));
  expect((await kira.useTool('memory_search', { query: 'ZX81' })).text).toContain('was paid');
  await until(() => queries);
  expect(await found('ZX81 again')).toContain('was paid');
  expect(queries).toEqual(['query: ZX81']);
  gate.release();
  await until(async () => (await found('automobile')).includes('hatchback'));
});

test('a passage that the model refuses is shortened or left out, and holds up no other', async () => {
  api.limits.passage = 200;
  api.embedding = ({ input }) => input.some((text) => text.includes('Unspeakable')) && { status: 400 };
  note('2026-01-04', `- The couch ${'is very long and '.repeat(25)}\n- Unspeakable\n- Short and sweet`);
  const rows = await Promise.all(['couch', 'Unspeakable', 'sweet'].map(embedded));
  expect(rows.map(([{ size }]) => size)).toEqual([512, null, 512]);
});

test('embedding waits at the budget, and the doctor says so', async () => {
  kira.configure({ budget: { daily_usd: 0 } });
  note('2026-01-05', 'Thrifty');
  await until(() => kira.sql`select from health where name = 'semantic search' and detail like '%budget%'`);
  expect(await found('Thrifty')).toContain('Thrifty');
  expect(JSON.stringify(api.embedded)).not.toContain('Thrifty');
  expect(await verdict()).toMatch(/^! .*budget\.daily_usd/);
});

test('another model, or another size under the same name, embeds everything again', async () => {
  const route = 'openai:text-embedding-3-large';
  kira.configure({ embeddings: { ...embeddings, route } });
  await until(async () => (await vectorsOf('hatchback'))[0].model === route);
  expect(await kira.sql`select from passage_vectors where model <> ${route}`).toHaveLength(0);
  api.limits.dimensions = 3072;
  note('2026-01-06', 'Something new');
  await until(async () => (await vectorsOf('hatchback'))[0].size === 3072);
  expect(await found('automobile')).toContain('hatchback');
});

test('a backup leaves the vectors out, a restore drops them, and the worker makes them again', async () => {
  expect(Object.keys((await describeDatabase(kira.sql)).tables)).not.toContain('passage_vectors');
  await kira.stop();
  await withDatabase({ home: await openHome(kira.home), env: {}, variables: kira.env, log: silentLog }, async (db) => {
    const restoring = db.begin(async (sql) => {
      await dropTables(sql);
      throw new Error(`Vectors left: ${await hasVectors(sql)}`);
    });
    await expect(restoring).rejects.toThrow('Vectors left: false');
    await db`drop table passage_vectors`;
  });
  await kira.start();
  await embedded('hatchback');
  expect(await verdict()).toMatch(/^✓ .*has embedded \d+ passages/);
});

test('without pgvector, words still answer, and the doctor says why', async () => {
  await kira.sql`alter system set extension_control_path = '/nowhere'`;
  await kira.sql`select pg_reload_conf()`;
  await until(async () => (await kira.sql`select from pg_available_extensions`).length === 0);
  await kira.sql`drop table passage_vectors`;
  note('2026-01-07', 'Plain words');
  await until(() => kira.sql`select from health where name = 'semantic search' and detail like '%pgvector%'`);
  expect(await found('plain')).toContain('Plain words');
  expect(await verdict()).toMatch(/^! .*does not have pgvector/);
});
