import { expect, test } from 'vitest';
import { PROTECTIONS } from '../../chaos/protections.ts';
import { runChaos } from '../../chaos/run.ts';
import { changed } from '../../support/mutants.ts';

test('a short run, in which each part fails once, keeps every promise', { timeout: 400_000 }, async () => {
  const kinds = ['in a mail', 'telegram', 'model', 'edge', 'temporal', 'postgres'];
  const mix = { many: 1, post: 1, background: 1, undo: 1, question: 1, remind: 1, delegate: 1, sneak: 1, status: 1, command: 1, chat: 4 };
  const sizes = { messages: 16, chats: 8, faults: kinds.length, replicas: 1, calmMs: 150_000 };
  const { found, evidence, log } = await runChaos({ seed: 1, kinds, mix, decisions: ['Approve'], ...sizes });
  expect(found, log.slice(-4000)).toEqual({});
  for (const kind of ['ran', 'helpers', 'tasks', 'approved', 'undos', 'calls']) expect(evidence[kind].length, kind).toBeGreaterThan(0);
});

test('each protection that can be left out is still where the run looks for it', () => {
  for (const change of Object.values(PROTECTIONS).flatMap(({ changes }) => changes)) expect(() => changed(change)).not.toThrow();
});
