// The worker: Temporal's pollers, and the background loops that one worker at a time runs beside them.

import type { Client } from '@temporalio/client';
import { type LogLevel, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { createActivities } from '../activities/activities.ts';
import { activityInterceptor } from '../activities/interceptor.ts';
import type { Channel } from '../channels/channel.ts';
import type { Log } from '../core/log.ts';
import { TASK_QUEUE } from '../core/orchestration.ts';
import type { Context } from '../features/context.ts';
import { startMcp } from '../features/mcp/pool.ts';
import { createLifetime } from '../features/processes/supervise.ts';
import type { TemporalTarget } from '../features/settings/temporal-target.ts';
import { DISPATCHER_LOCK, lead } from '../store/leader.ts';
import { packagePath } from '../store/package.ts';
import { runLoops } from './loops.ts';
import { createWaker } from './waker.ts';

interface RunningWorker {
  /** Rejects if the worker fails for good. */
  done: Promise<void>;
  /** Lets running steps finish for KIRA_DRAIN_SECONDS, then hands the rest to the next worker. */
  stop(): Promise<void>;
}

/** The SDK warns of every retry, reconnection and failed run, which Kira reports better itself. */
function routeSdkLogs(log: Log): void {
  const write = (level: LogLevel, message: string, meta: Record<string, unknown> = {}): void => {
    const isBroken =
      message.includes('Workflow failed') && !(meta.error instanceof Error && /^(Application|Cancelled)Failure$/.test(meta.error.name));
    const isFault = level === 'ERROR' || isBroken || message.includes('Failing workflow task');
    if (level !== 'TRACE' && level !== 'DEBUG') log[isFault ? 'warn' : 'debug']({ temporal: meta }, message);
  };
  const at = (level: LogLevel) => (message: string, meta?: Record<string, unknown>) => write(level, message, meta);
  const logger = { log: write, trace: at('TRACE'), debug: at('DEBUG'), info: at('INFO'), warn: at('WARN'), error: at('ERROR') };
  const { options } = Runtime.install({
    logger,
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: 'WARN', other: 'ERROR' }, forward: {} } },
  });
  // The collector wakes ten times a second to put the lines in order. Closed, it passes each one on as it comes.
  options.logCollector?.close();
}

export function connectWorker({ namespace: _, ...target }: TemporalTarget, log: Log): Promise<NativeConnection> {
  routeSdkLogs(log);
  return NativeConnection.connect(target);
}

export async function startWorker(
  context: Context,
  channels: Channel[],
  client: Client,
  connection: NativeConnection,
  isAlone: boolean,
): Promise<RunningWorker> {
  const { log, dbTarget } = context;
  const mcp = startMcp(context);
  const lifetime = createLifetime();
  const worker = await Worker.create({
    connection,
    namespace: client.options.namespace,
    taskQueue: TASK_QUEUE,
    workflowBundle: { codePath: packagePath('dist/workflows.js') },
    activities: createActivities({ ...mcp.context, lifetime }),
    interceptors: { activity: [activityInterceptor(log)] },
    // Temporal would retry a broken workflow task for ever. A workflow that fails is started afresh from Postgres.
    workflowFailureErrorTypes: { '*': ['Error'] },
    // Steps mostly wait on the network, so many can run at once.
    maxConcurrentActivityTaskExecutions: 500,
    maxCachedWorkflows: 500,
    stickyQueueScheduleToStartTimeout: '1s',
    maxHeartbeatThrottleInterval: '2s',
    shutdownGraceTime: `${context.env.KIRA_DRAIN_SECONDS}s`,
    shutdownForceTime: `${context.env.KIRA_DRAIN_SECONDS + 10}s`,
  });

  const polling = worker.run();
  // Among several workers, eager starts would give every new workflow to the leader.
  const waker = createWaker(client, log, isAlone ? connection : undefined);
  const stopping = new AbortController();
  const loops = lead(dbTarget, DISPATCHER_LOCK, log, stopping.signal, (signal) => runLoops(context, channels, client, waker, signal));
  return {
    done: polling,
    async stop() {
      if (worker.getState() === 'RUNNING') worker.shutdown();
      await polling.catch((err) => log.warn({ err }, 'The worker did not stop cleanly'));
      stopping.abort();
      await Promise.all([loops, mcp.stop(), lifetime.end()]);
    },
  };
}
