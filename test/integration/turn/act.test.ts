// A tool call that hangs or breaks, against a real Postgres and no Temporal.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MockActivityEnvironment } from '@temporalio/testing';
import { DefaultLogger } from '@temporalio/worker';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { exec } from '../../../activities/tools/exec.ts';
import { editFile, listFiles } from '../../../activities/tools/files.ts';
import { sendFile } from '../../../activities/tools/send-file.ts';
import { taskStart } from '../../../activities/tools/task-start.ts';
import { act, askedIn } from '../../../activities/turn/act.ts';
import { beginReads } from '../../../activities/turn/read-ahead.ts';
import { STEP_GRACE_MS } from '../../../core/orchestration.ts';
import { HOUR } from '../../../core/time.ts';
import { touchSession } from '../../../features/chat/sessions.ts';
import { appendEntry } from '../../../features/chat/transcript.ts';
import { endRunEarly } from '../../../features/runs/control.ts';
import { createRun, loadRun } from '../../../features/runs/runs.ts';
import { findStep, wholeReplyOf } from '../../../features/runs/steps.ts';
import { openHome } from '../../../features/settings/home.ts';
import { openSettings } from '../../../features/settings/settings.ts';
import { openBus } from '../../../store/bus.ts';
import { json, transact } from '../../../store/db.ts';
import { silentLog, usePostgres } from '../../support/postgres.ts';
import { tempFolder } from '../../support/processes.ts';
import { createGate } from '../../support/stand-ins/gate.ts';
import { until } from '../../support/wait.ts';

const postgres = usePostgres();
const context = { log: silentLog, secrets: () => [], channels: [], env: {}, variables: {} };

beforeAll(async () => {
  const home = await openHome(tempFolder());
  writeFileSync(home.config, 'exec: { sandbox: none, approval: never }');
  writeFileSync(join(home.workspace, 'report.txt'), 'Figures');
  Object.assign(context, { home, db: postgres.db, bus: await openBus(postgres.db), settings: openSettings(home, silentLog) });
});
afterAll(() => rmSync(context.home.root, { recursive: true }));

/** Has the model ask for one call, in a run of its own. */
const runAsking = ({ name }, input) =>
  transact(postgres.db, async (tx) => {
    const session = await touchSession(tx, { id: crypto.randomUUID(), title: 'Test', scope: { agent: 'main', shared: null } });
    const { id: sessionId, conversationId, scope } = session;
    const run = await createRun(tx, { sessionId, conversationId, scope, kind: 'chat', title: 'Test', workflowId: 'session:test' });
    const entryId = await appendEntry(tx.sql, run, 'assistant', [{ type: 'tool_use', id: 'call', name, input }]);
    await tx.sql`insert into steps (run_id, key, round, kind, name, input) values (${run.id}, 'think-0', 0, 'model', 'think', ${json(tx.sql, { entryId })})`;
    return run;
  });

const activityWith = (limitMs, isLocal) =>
  new MockActivityEnvironment({ startToCloseTimeoutMs: limitMs + STEP_GRACE_MS, isLocal }, { logger: new DefaultLogger('ERROR') });

/** Starts making such a call. */
async function begin(tool, input, limitMs, isLocal = false) {
  const [run, activity] = [await runAsking(tool, input), activityWith(limitMs, isLocal)];
  const acting = activity.run(() => act(context, { runId: run.id, round: 0 }, 0, 3));
  return { run, activity, ended: acting.then(async ({ error }) => ({ error, ...(await findStep(postgres.db, run.id, 'act-0-0')) })) };
}

const never = () => new Promise(() => undefined);

describe.concurrent('a tool that ignores its signal', () => {
  test('ends as a tool error at its time limit, and gives its lease up', async () => {
    vi.spyOn(listFiles, 'run').mockImplementation(never);
    expect(await (await begin(listFiles, {}, 50)).ended).toMatchObject({
      status: 'failed',
      leaseId: null,
      output: 'Tool Error: the call did not finish within 50 ms, so its outcome is unknown.',
      error: 'The tool did not finish within 50 ms',
    });
  });

  test('does not hold up a turn that is stopped', async () => {
    const running = vi.spyOn(exec, 'run').mockImplementation(never);
    const { run, ended } = await begin(exec, { command: 'true' }, HOUR);
    await until(() => running.mock.calls);
    await endRunEarly(postgres.db, run.id, { status: 'cancelled', text: 'Stopped.' });
    expect((await ended).output).toBe('Tool Error: stopped before it finished.');
  });
});

const unreadable = () => Promise.reject(Object.assign(new Error('EACCES: permission denied'), { code: 'EACCES' }));

test.each([
  ['its transaction', taskStart, { task: 'Work' }, { transaction: unreadable }],
  ['what it commits', sendFile, { path: 'report.txt' }, { text: 'Sent.', commit: unreadable }],
])('an error in %s is a tool error, and does not end the turn', async (_name, tool, input, output) => {
  vi.spyOn(tool, 'run').mockResolvedValueOnce(output);
  expect(await (await begin(tool, input, HOUR)).ended).toMatchObject({ status: 'failed', output: 'Tool Error: EACCES: permission denied' });
});

test('a tool that cannot be repeated, and loses Postgres as it runs, has an unknown outcome', async () => {
  const lost = Object.assign(new Error('write CONNECTION_CLOSED'), { code: 'CONNECTION_CLOSED' });
  vi.spyOn(editFile, 'run').mockRejectedValueOnce(lost);
  const { ended } = await begin(editFile, { path: 'report.txt', oldText: 'Figures', newText: 'Facts' }, HOUR);
  expect((await ended).output).toContain('its outcome is unknown');
});

test('a quick tool carries on when its workflow leaves the cache, which cancels it', async () => {
  const gate = createGate();
  vi.spyOn(listFiles, 'run').mockImplementationOnce(() => gate.pass().then(() => 'Listed.'));
  const { run, activity, ended } = await begin(listFiles, {}, HOUR, true);
  await gate.reached;
  activity.cancel();
  gate.release();
  expect([(await ended).output, (await loadRun(postgres.db, run.id)).ending]).toEqual(['Listed.', null]);
});

describe('a read that was begun with its reply', () => {
  const plan = { next: 'act', batches: [[{ index: 0, tool: 'list_files', quick: true }]] };

  async function begun() {
    vi.restoreAllMocks();
    const [run, stop] = [await runAsking(listFiles, {}), new AbortController()];
    const asked = askedIn(run, 0, await wholeReplyOf(postgres.db, run.id, 0));
    const readAhead = await transact(postgres.db, (tx) => beginReads(context, tx, asked, plan, stop.signal));
    return {
      stop,
      goOn: (stored) => activityWith(HOUR, false).run(() => readAhead(stored)),
      step: () => findStep(postgres.db, run.id, 'act-0-0'),
      isHeld: async () => (await postgres.db`select from steps where run_id = ${run.id} and lease_until > now()`).length > 0,
    };
  }

  test('runs, and is left out of the plan', async () => {
    const { goOn, step, isHeld } = await begun();
    expect(await isHeld()).toBe(true);
    expect(await goOn(plan)).toEqual({ next: 'act', batches: [], read: ['list_files'] });
    expect(await step()).toMatchObject({ status: 'completed', output: expect.stringContaining('report.txt') });
  });

  test('is left to the workflow, with its lease given up, if the plan that stands was read from Postgres', async () => {
    const { goOn, step, isHeld } = await begun();
    expect(await goOn(structuredClone(plan))).toEqual(plan);
    expect([(await step()).result, await isHeld()]).toEqual([null, false]);
  });

  test('gives its lease up if it breaks before it starts', async () => {
    const { goOn, isHeld } = await begun();
    vi.spyOn(context.settings, 'agent').mockImplementationOnce(() => expect.unreachable('Broken'));
    await expect(goOn(plan)).rejects.toThrow('Broken');
    expect(await isHeld()).toBe(false);
  });

  test('is not run if the turn was stopped while the reply was being stored', async () => {
    const { stop, goOn, step } = await begun();
    stop.abort('stopped');
    await goOn(plan);
    expect((await step()).output).toBe('Tool Error: not run, because the turn was stopped.');
  });
});
