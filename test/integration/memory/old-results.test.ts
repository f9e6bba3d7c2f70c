// Who may read a tool's result once it has left the context.
import { expect, test } from 'vitest';
import { touchSession } from '../../../features/chat/sessions.ts';
import { appendEntry, withholdRun } from '../../../features/chat/transcript.ts';
import { correctMemory } from '../../../features/memory/corrections/correct.ts';
import { callLines, readResult } from '../../../features/memory/old-results.ts';
import { createRun } from '../../../features/runs/runs.ts';
import { transact } from '../../../store/db.ts';
import { useMemory } from '../../support/memory.ts';

const { context } = useMemory();
const OWNER = { agent: 'main', shared: null };
const GROUP = { agent: 'main', shared: 'telegram:default:-5' };

/** A turn with one round for each result. Every call has the same id, as some vendors give it. */
const turnWith = (scope, ...contents) =>
  transact(context.db, async (tx) => {
    const { id: sessionId, conversationId } = await touchSession(tx, { id: crypto.randomUUID(), title: 'Test', scope });
    const run = await createRun(tx, { sessionId, conversationId, scope, kind: 'chat', title: 'Test', workflowId: `session:${sessionId}` });
    const ids = [];
    for (const [round, content] of contents.entries()) {
      await appendEntry(tx.sql, run, 'assistant', [{ type: 'tool_use', id: 'call_0', name: 'exec', input: { round } }]);
      ids.push(await appendEntry(tx.sql, run, 'tool', [{ type: 'tool_result', tool_use_id: 'call_0', content, is_error: false }]));
    }
    return { run, ids };
  });

const readerOf = (scope, more) => ({ scope, conversationId: 0, couldMake: () => true, ...more });

test('each call is listed with its own result', async () => {
  const { run, ids } = await turnWith(OWNER, 'First', 'Second');
  expect(await callLines(context.db, readerOf(OWNER), run.id)).toEqual(ids.map((id, round) => `[Result ${id}: exec {"round":${round}}]`));
  expect(await readResult(context, readerOf(OWNER), ids[1])).toBe('Second');
});

test.each([
  ["a group, of the owner's", OWNER, readerOf(GROUP)],
  ["the owner's agent, of a group's", GROUP, readerOf(OWNER)],
  ["a group's new agent, of its old one's", GROUP, readerOf({ ...GROUP, agent: 'coder' })],
  ["an agent, of a sub-agent's", { ...OWNER, subagent: { parent: 'main', folder: 'work' } }, readerOf(OWNER)],
  ['a reader without the tool', OWNER, readerOf(OWNER, { couldMake: () => false })],
])('no result is listed or given for %s', async (_who, scope, reader) => {
  const { run, ids } = await turnWith(scope, 'Private');
  expect(await callLines(context.db, reader, run.id)).toEqual([]);
  await expect(readResult(context, reader, ids[0])).rejects.toThrow('there is no result');
});

test("a result of the reader's own conversation is given even without the tool, unless it is withheld", async () => {
  const { run, ids } = await turnWith(OWNER, 'Seen before');
  const reader = readerOf(OWNER, { conversationId: run.conversationId, couldMake: () => false });
  expect(await readResult(context, reader, ids[0])).toBe('Seen before');
  await withholdRun(context.db, run.id);
  await expect(readResult(context, reader, ids[0])).rejects.toThrow('there is no result');
});

test('a claim that has been corrected since is marked', async () => {
  const { ids } = await turnWith(OWNER, 'Owner lives in Porto');
  await transact(context.db, (tx) =>
    correctMemory(context, tx, OWNER, { wrong: 'lives in Porto', right: 'lives in Braga' }, { author: 'dashboard' }),
  );
  expect(await readResult(context, readerOf(OWNER), ids[0])).toContain('should be "lives in Braga"');
});
