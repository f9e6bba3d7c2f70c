// The embedded Temporal dev server, with its UI, on loopback.
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { type AddressInfo, connect, createServer } from 'node:net';
import { join } from 'node:path';
import { settleAll } from '../../core/async.ts';
import { ignoreMissing, messageOf, UserError } from '../../core/errors.ts';
import type { Log } from '../../core/log.ts';
import { SEARCH_ATTRIBUTES } from '../../core/orchestration.ts';
import { writeAtomically } from '../../features/settings/atomic-files.ts';
import type { Variables } from '../../features/settings/environment.ts';
import { findTemporal } from './find-temporal.ts';
import { stopLeftover } from './leftover.ts';
import { run } from './programs.ts';
import { followLog, logFileOf, type Server, supervise, watchLog } from './supervise.ts';
import { damageIn, temporalDatabase } from './temporal-database.ts';

const TUNING = [
  'frontend.enableServerVersionCheck=false',
  // The defaults add about 50 ms to every hop and round timers up to a second.
  'system.enableActivityEagerExecution=true',
  'system.enableEagerWorkflowStart=true',
  'history.transferProcessorMaxPollRPS=1000',
  'history.timerProcessorMaxPollRPS=1000',
  'history.timerProcessorMaxTimeShift="10ms"',
  'history.workflowIdReuseMinimalInterval="0s"',
  'matching.numTaskqueueReadPartitions=1',
  'matching.numTaskqueueWritePartitions=1',
  // The UI's list of workflows is the dearest thing to write, and shares SQLite's one connection with the turns. It can lag a second.
  'history.visibilityProcessorMaxPollRPS=1',
  'history.visibilityProcessorSchedulerWorkerCount=1',
  // The default caches are a cluster's, and would keep every ended workflow in memory.
  'history.hostLevelCacheMaxSize=512',
  'history.eventsCacheMaxSizeBytes=262144',
  'worker.stickyCacheSize=50',
  // The default pools are a cluster's too, with hundreds of workers. A single server replicates and archives nothing.
  ...['transfer', 'timer'].map((queue) => `history.${queue}ProcessorSchedulerWorkerCount=32`),
  ...['memoryTimer', 'archival', 'Replication', 'ReplicationLowPriority'].map((queue) => `history.${queue}ProcessorSchedulerWorkerCount=4`),
  // The server's own housekeeping workers would keep dozens of polls open, and renew each once a minute.
  ...['Scanner', 'ParentClose'].flatMap((name) => [
    `worker.${name}MaxConcurrentActivityTaskPollers=1`,
    `worker.${name}MaxConcurrentWorkflowTaskPollers=2`,
  ]),
  // These timers are most of what an idle server does. A change to the namespace then takes up to half a minute to apply.
  'system.namespaceCacheRefreshInterval="30s"',
  'matching.ephemeralDataUpdateInterval="60s"',
  'matching.backlogMetricsEmitInterval="0s"',
];

// A power cut can then lose the last moments, which the sweep makes up for from Postgres, but cannot damage the file.
const PRAGMAS = ['journal_mode=WAL', 'synchronous=normal'];

/** The wanted port if it is free, and otherwise any free one. */
export async function freePort(wanted = 0): Promise<number> {
  const server = createServer();
  try {
    await once(server.listen(wanted, '127.0.0.1'), 'listening');
    return (server.address() as AddressInfo).port;
  } catch (error) {
    if (wanted === 0) throw error;
    return freePort();
  } finally {
    await new Promise((resolve) => server.close(resolve));
  }
}

async function isOpen(port: number): Promise<boolean> {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/** The ports are remembered, so that a bookmark of the UI keeps working. */
async function choosePorts(state: string): Promise<[number, number]> {
  const file = join(state, 'temporal.ports');
  const [lastPort, lastUiPort] = (await readFile(file, 'utf8').catch(ignoreMissing))?.match(/\d+/g)?.map(Number) ?? [];
  // These lie below the ports that the system gives to connections, one of which could take a port before the server has bound it.
  const first = randomInt(10_000, 19_999);
  const [port, uiPort] = await Promise.all([freePort(lastPort ?? first), freePort(lastUiPort ?? first + 1)]);
  if (port !== lastPort || uiPort !== lastUiPort) await writeAtomically(file, `${port} ${uiPort}\n`);
  return [port, uiPort];
}

export interface EmbeddedTemporal extends Server {
  address: string;
  uiUrl: string;
  /**
   * Some damage shows only when the server reads that part of its file. From this call on, such a file is replaced at once,
   * and `prepare` is run on the new, empty server. Call it when Kira has connected, so that the server does not vanish meanwhile.
   */
  replaceWhenDamaged(prepare: () => Promise<void>): void;
}

export async function startTemporal(
  state: string,
  namespace: string,
  variables: Variables,
  log: Log,
  signal: AbortSignal,
  found?: string,
): Promise<EmbeddedTemporal> {
  const program = found ?? (await findTemporal(variables));
  // Go collects its garbage a little sooner than it would by default, which keeps the server smaller.
  // The server's work all passes through one SQLite connection, so a second thread would only add the cost of waking it.
  const options = { env: { HOME: state, PATH: variables.PATH, GOGC: '60', GOMAXPROCS: '1' } };
  const identity = { name: 'temporal', state, command: / server start-dev .*\/temporal\.db /, stopSignal: 'SIGINT' } as const;
  const [{ stdout: version }] = await settleAll([
    run(program, ['--version'], options).catch((error) => {
      throw new UserError(`The Temporal CLI does not run. Install it again, or set TEMPORAL_ADDRESS. ${messageOf(error).trim()}`);
    }),
    stopLeftover(identity),
  ]);
  const [port, uiPort] = await choosePorts(state);
  const address = `127.0.0.1:${port}`;
  const database = temporalDatabase(state, version.trim(), log);
  const argv = [
    ...[program, 'server', 'start-dev', '--ip', '127.0.0.1', '--port', String(port), '--ui-port', String(uiPort), '--namespace', namespace],
    ...['--db-filename', database.path, '--log-level', 'error'],
    // A new file has them from the start, and so need not wait for the namespace to be read again.
    ...SEARCH_ATTRIBUTES.flatMap((name) => ['--search-attribute', `${name}=Keyword`]),
    ...PRAGMAS.flatMap((pragma) => ['--sqlite-pragma', pragma]),
    ...TUNING.flatMap((value) => ['--dynamic-config-value', value]),
  ];
  const newLines = followLog(logFileOf(identity));
  const stopping = new AbortController();
  let server: Server | undefined;
  let watching: Promise<void> | undefined;

  const warnOfRetention = (err: unknown): void =>
    log.warn({ err }, 'Could not have Temporal keep its history for 7 days; the next start will try again');

  async function launch(onRequestFailed: (error: unknown) => void | Promise<void>): Promise<void> {
    await database.beforeLaunch();
    // Temporal's client is slow to load, so that happens while the server starts.
    const retention = import('./temporal-retention.ts');
    server = await supervise({ ...identity, argv, options, isReady: () => isOpen(port) }, log, signal);
    await database.afterLaunch();
    await (await retention).extendRetention({ address, namespace }).catch(onRequestFailed);
  }

  /** Resolves to the damage that the server met. It can meet it before its port opens, or just after, and then fails the first request. */
  async function launchAndFindDamage(): Promise<string | undefined> {
    let damage: string | undefined;
    try {
      await launch(async (error) => {
        damage = damageIn(await newLines());
        if (!damage) warnOfRetention(error);
      });
    } catch (error) {
      damage = signal.aborted ? undefined : damageIn(await newLines());
      if (!damage) throw error;
    }
    return damage;
  }

  async function replace(damage: string): Promise<void> {
    await server?.stop();
    await database.setAside(`is damaged ("${damage}")`);
    // The old server's last log lines are skipped, so that they are not blamed on the new file.
    await newLines();
    await launch(warnOfRetention);
  }

  /** The file is replaced only once, so that a fault which a new file does not cure cannot keep Temporal restarting. */
  async function replaceOnceDamaged(prepare: () => Promise<void>): Promise<void> {
    for await (const _ of watchLog(logFileOf(identity), stopping.signal)) {
      const damage = damageIn(await newLines());
      if (damage) return replace(damage).then(prepare);
    }
  }

  try {
    const damage = await launchAndFindDamage();
    if (damage) await replace(damage);
  } catch (error) {
    await server?.stop();
    throw error;
  }
  return {
    address,
    uiUrl: `http://127.0.0.1:${uiPort}`,
    replaceWhenDamaged(prepare) {
      watching = replaceOnceDamaged(prepare).catch((err) =>
        log.error({ err }, "Could not check or replace Temporal's file. Restart Kira if it does not answer."),
      );
    },
    async stop() {
      stopping.abort();
      await watching;
      await server?.stop();
      // The damage may be why Kira could not start.
      const damage = !watching && damageIn(await newLines());
      if (damage) await database.setAside(`is damaged ("${damage}")`);
    },
  };
}
