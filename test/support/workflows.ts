// The real workflows on a real Temporal, with fake activities and no Postgres.
//
//   const temporal = useWorkflows();
//   const { handle, calls } = await temporal.start('session', { openTurn: once(turn()), think: () => ({ next: 'deliver' }) });
import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { Context } from '@temporalio/activity';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { afterAll, beforeAll } from 'vitest';
import { startTemporal } from '../../cli/servers/temporal.ts';
import { TASK_QUEUE } from '../../core/orchestration.ts';
import { packagePath } from '../../store/package.ts';
import { searchAttributesIn } from '../../worker/search-attributes.ts';
import { silentLog } from './postgres.ts';
import { baseEnv, tempFolder } from './processes.ts';

const NAMES = [
  'openTurn',
  'openIsolated',
  'openMaintenance',
  'collect',
  'route',
  'attach',
  'think',
  'act',
  'compact',
  'recordOutage',
  'checkTimeLimit',
  'curate',
  'giveUp',
  'deliver',
  'exec',
  'write_file',
];

export const LABEL = { kind: 'chat', agent: 'main', url: 'http://kira.test/runs/run', isSearchable: true };
export const turn = (more = {}) => ({ runId: 'run', round: 0, label: LABEL, model: 'some-model', ...more });
export const delivered = (status = 'completed', more = {}) => ({ isLast: true, outcome: { ...LABEL, status, ...more } });

/** A fake that gives these answers in turn, and then null. It throws an answer that is an error, and calls one that is a function. */
export function inTurn(...answers) {
  return (...args) => {
    const answer = answers.shift() ?? null;
    if (answer instanceof Error) throw answer;
    return typeof answer === 'function' ? answer(...args) : answer;
  };
}

/** A fake that runs until it is cancelled, and then returns as a real step does. */
export const untilCancelled = (result) => async () => {
  const { cancelled, heartbeat } = Context.current();
  const beating = setInterval(heartbeat, 20);
  await cancelled.catch(() => clearInterval(beating));
  return result;
};

/** Starts the Temporal that `kira start` would, and a worker with these options. */
export async function startWorkflows(options) {
  Runtime.install({ logger: new DefaultLogger('ERROR'), telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' } } } });
  const state = tempFolder();
  const server = await startTemporal(state, 'default', baseEnv(), silentLog, new AbortController().signal);
  const [connection, native] = await Promise.all([Connection, NativeConnection].map((kind) => kind.connect({ address: server.address })));
  const client = new Client({ connection });
  const workflowBundle = { codePath: packagePath('dist/workflows.js') };
  const worker = await Worker.create({ connection: native, taskQueue: TASK_QUEUE, workflowBundle, ...options });
  await searchAttributesIn(client, silentLog).check();
  const polling = worker.run();
  async function stop() {
    worker.shutdown();
    await polling;
    await Promise.all([connection.close(), native.close()]);
    await server.stop();
    rmSync(state, { recursive: true, force: true });
  }
  return { client, native, stop };
}

export function useWorkflows() {
  const fakes = new Map();
  const temporal = {
    /** `calls` fills with `[name, ...arguments]`. An activity that has no fake returns null, as do all those of a child. */
    async start(type, activities) {
      const [workflowId, calls] = [`${type}:${randomUUID()}`, []];
      fakes.set(workflowId, { activities: { deliver: () => delivered(), ...activities }, calls });
      const handle = await temporal.client.workflow.start(type, { workflowId, taskQueue: TASK_QUEUE, args: ['run'] });
      const callsTo = (wanted) => calls.flatMap(([name, ...args]) => (name === wanted ? [args] : []));
      return { handle, calls, callsTo };
    },
  };
  const fakeOf =
    (name) =>
    async (...args) => {
      const { activities, calls } = fakes.get(Context.current().info.workflowExecution.workflowId) ?? {};
      calls?.push([name, ...args]);
      return (await activities?.[name]?.(...args)) ?? null;
    };

  beforeAll(async () => {
    const activities = Object.fromEntries(NAMES.map((name) => [name, fakeOf(name)]));
    Object.assign(temporal, await startWorkflows({ activities, maxHeartbeatThrottleInterval: 50 }));
  });
  afterAll(() => temporal.stop());
  return temporal;
}
