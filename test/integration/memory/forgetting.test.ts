// Forgetting in files, and that no table is overlooked.
import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { chatKey } from '../../../core/message.ts';
import { enqueue, findRow, nextForChat, saveProgress } from '../../../features/chat/outbox.ts';
import { forget, previewForgetting } from '../../../features/forgetting/forget.ts';
import { TABLES } from '../../../features/forgetting/tables.ts';
import { listVersions, loadVersion } from '../../../features/memory/versions.ts';
import { useMemory } from '../../support/memory.ts';

const { context, read, write, scan } = useMemory();

// Forgetting goes over these with the files, the graph and the transcript's attachments, or deletes them when it ends.
const ELSEWHERE = ['memory_files', 'file_versions', 'facts', 'entities', 'relations', 'blobs', 'forgettings', 'file_contents'];
// These hold who may talk to Kira, its servers, its logins and the names of files, all of which forgetting leaves.
const SETTINGS = /^(migrations|people|owner_codes|pairing_requests|chat_\w+|(mcp|account)_\w+|(tracked_)?files|checkups)$/;
// These hold ids, kinds, fingerprints and names that Kira gives.
const LABEL = /^(\w+_)?(ids?|key|kind|status|role|channel|address|space|scope|route|routing|runtime|tool|source|agent|grantee|by)$/;
const OTHER_LABELS = `changes.author departures.basis
  mail_refs.account mail_refs.uid_validity mail_sends.digest file_parts.path file_reads.stamp
  entries.prefix entries.told events.name health.name inbox.album incidents.cause job_runs.trigger jobs.context_files
  jobs.repeat_until_done jobs.schedule jobs.timezone jobs.zone_used messages.tool_calls outbox.chat outbox.results passages.document prompts.tools
  proposals.notes routing_decisions.choice steps.fingerprint steps.name steps.tokens usage.purpose
  usage_days.purpose usage_totals.purpose usage_zone.zone`.split(/\s+/);

test('every column that can hold text is either gone over, or known to hold nothing that anyone wrote', async () => {
  const columns = await context.db`
    select table_name, column_name from information_schema.columns join information_schema.tables using (table_schema, table_name)
    where table_schema = current_schema() and table_type = 'BASE TABLE' and udt_name in ('text', '_text', 'json', 'jsonb', 'bytea')`;
  const isCovered = ({ tableName, columnName }) => {
    const { columns: revised = {}, deletedBy = [] } = TABLES.find(({ name }) => name === tableName) ?? {};
    const name = columnName.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
    const isLabel = LABEL.test(columnName) || OTHER_LABELS.includes(`${tableName}.${columnName}`);
    return name in revised || deletedBy.includes(name) || ELSEWHERE.includes(tableName) || SETTINGS.test(tableName) || isLabel;
  };
  expect(columns.filter((column) => !isCovered(column)).map(({ tableName, columnName }) => `${tableName}.${columnName}`)).toEqual([]);
});

test('a preview changes nothing, and forgetting then takes the sentences out of every version and keeps the rest', async () => {
  const texts = ['- Tea\n- Sees Quintela\n', '- Tea\n- Sees Quintela\n- Jazz\n', '- Tea\n- Bikes\n- Jazz\n'];
  for (const text of texts) {
    write('MEMORY.md', text);
    await scan(['MEMORY.md']);
  }
  write('plans/week.txt', 'Gym on Sunday. Quintela on Monday.\n');
  const { places } = await previewForgetting(context, ['quintela']);
  expect(places).toContainEqual({ place: 'plans/week.txt', count: 1, examples: ['Quintela on Monday.'] });
  expect(read('plans/week.txt')).toContain('Quintela');

  const result = await forget(context, randomUUID(), ['quintela']);
  expect(result.places).toEqual(places.map((place) => ({ ...place, examples: [] })));
  const versions = (await listVersions(context.db, { path: 'MEMORY.md', limit: 3 })).reverse();
  const kept = await Promise.all(versions.map(async ({ id }) => (await loadVersion(context.db, id)).content.toString()));
  expect([...kept, read('plans/week.txt').trim()]).toEqual(['- Tea\n', '- Tea\n- Jazz\n', texts[2], 'Gym on Sunday.']);
});

test('a table, a program and a file name are left, and the owner is told', async () => {
  const files = {
    'bills.csv': 'who,paid\nQuintela,80\n',
    'run.py': 'name = "Quintela"\n',
    'quintela.pdf': '%PDF\0',
    'memory/quintela.md': 'Mondays',
  };
  for (const [path, text] of Object.entries(files)) write(path, text);
  const { left } = await forget(context, randomUUID(), ['Quintela']);
  expect(left.map((line) => line.split(' ')[0]).sort()).toEqual(Object.keys(files).sort());
  expect(Object.keys(files).map(read)).toEqual(Object.values(files));
});

test('a message that was being sent meanwhile does not bring the words back, and any other keeps its parts', async () => {
  const address = { channel: 'telegram', account: '1', chatId: '2' };
  async function partsAfterSending(text) {
    await enqueue(context.db, { sessionId: 'main', runId: null, address, content: { text } });
    const row = await nextForChat(context.db, chatKey(address));
    await forget(context, randomUUID(), ['Zacarias']);
    await saveProgress(context.db, { ...row, parts: [text], results: [{ status: 'sent', messageId: '3' }] });
    return (await findRow(context.db, row.id)).parts;
  }
  expect([await partsAfterSending('Hello, Zacarias'), await partsAfterSending('Olá, "you"\n')]).toEqual([null, ['Olá, "you"\n']]);
});
