// The embedded Temporal dev server, with its UI, on loopback.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { type AddressInfo, connect, createServer } from 'node:net';
import { join } from 'node:path';
import { ignoreMissing } from '../../core/errors.ts';
import type { Log } from '../../core/log.ts';
import type { Variables } from '../../store/environment.ts';
import { findTemporal } from './find-temporal.ts';
import { type Server, stopLeftover, supervise } from './supervise.ts';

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

export interface EmbeddedTemporal extends Server {
  address: string;
  uiUrl: string;
}

export async function startTemporal(
  state: string,
  namespace: string,
  variables: Variables,
  log: Log,
  signal: AbortSignal,
): Promise<EmbeddedTemporal> {
  const program = await findTemporal(variables);
  await stopLeftover({ name: 'temporal', state, stopSignal: 'SIGINT' });
  // The ports are remembered, so that a bookmark of the UI keeps working.
  const portsFile = join(state, 'temporal.ports');
  const [lastPort, lastUiPort] = (await readFile(portsFile, 'utf8').catch(ignoreMissing))?.match(/\d+/g)?.map(Number) ?? [];
  const [port, uiPort] = await Promise.all([freePort(lastPort), freePort(lastUiPort)]);
  await writeFile(portsFile, `${port} ${uiPort}\n`);

  // The dev server makes its tables only when the file is missing, so a file that it never finished would stop it for good.
  const [database, unfinished] = [join(state, 'temporal.db'), join(state, 'temporal.unfinished')];
  if (existsSync(unfinished)) await Promise.all(['', '-wal', '-shm', '-journal'].map((suffix) => rm(database + suffix, { force: true })));
  if (!existsSync(database)) await writeFile(unfinished, '');

  const argv = [
    ...[program, 'server', 'start-dev', '--ip', '127.0.0.1', '--port', String(port), '--ui-port', String(uiPort), '--namespace', namespace],
    ...['--db-filename', database, '--log-level', 'error'],
    ...PRAGMAS.flatMap((pragma) => ['--sqlite-pragma', pragma]),
    ...TUNING.flatMap((value) => ['--dynamic-config-value', value]),
  ];
  const options = { env: { HOME: state, PATH: variables.PATH } };
  const server = await supervise(
    { name: 'temporal', state, argv, options, stopSignal: 'SIGINT', isReady: () => isOpen(port) },
    log,
    signal,
  );
  await rm(unfinished, { force: true });
  return { ...server, address: `127.0.0.1:${port}`, uiUrl: `http://127.0.0.1:${uiPort}` };
}
