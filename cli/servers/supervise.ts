// Keeps an embedded server running.
import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { on } from 'node:events';
import { closeSync, createReadStream, openSync, statSync, watch, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { ignoreMissing, UserError } from '../../core/errors.ts';
import type { Log } from '../../core/log.ts';
import { pause } from '../../core/time.ts';
import { endProcess, pidFileOf, type ServerIdentity, stopLeftover } from './leftover.ts';

const sizeOfLog = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

/** Returns a function that resolves to the lines that were added since it was last called, or at first since now. */
export function followLog(path: string): () => Promise<string[]> {
  let position = sizeOfLog(path);
  return async () => {
    // Pruning empties a log that has grown too long.
    const start = sizeOfLog(path) < position ? 0 : position;
    const added = (await buffer(createReadStream(path, { start })).catch(ignoreMissing)) ?? Buffer.alloc(0);
    // A last line that is still being written is read again next time.
    position = start + added.lastIndexOf('\n') + 1;
    return added.toString().split('\n').filter(Boolean);
  };
}

/** Yields at once, and then whenever the log is written to, until `signal` aborts. */
export async function* watchLog(path: string, signal: AbortSignal): AsyncGenerator<void> {
  const watcher = watch(path, { signal });
  try {
    const changes = on(watcher, 'change', { close: ['close'] });
    yield;
    for await (const _ of changes) yield;
  } finally {
    watcher.close();
  }
}

export interface ServerSpec extends ServerIdentity {
  argv: string[];
  options: SpawnOptions;
  beforeStart?(): Promise<void>;
  isReady(): Promise<boolean>;
}

export interface Server {
  stop(): Promise<void>;
}

const START_MS = 120_000;

export const logFileOf = ({ name, state }: ServerIdentity): string => join(state, `${name}.log`);

export async function supervise(spec: ServerSpec, log: Log, signal: AbortSignal): Promise<Server> {
  const { name, state, argv, stopSignal } = spec;
  const [pidFile, logFile] = [pidFileOf(spec), logFileOf(spec)];
  await stopLeftover(spec);

  let child: ChildProcess | undefined;
  let isWanted = false;
  const isAlive = (): boolean => child?.pid !== undefined && child.exitCode === null && child.signalCode === null;

  function launch(): void {
    const output = openSync(logFile, 'a');
    // Its own process group keeps Ctrl-C from reaching it before the worker has finished with it.
    child = spawn(argv[0] ?? '', argv.slice(1), { ...spec.options, cwd: state, detached: true, stdio: ['ignore', output, output] });
    closeSync(output);
    child.on('error', (err) => log.error({ err }, `Could not run ${name}`));
    child.on('exit', () => isWanted && restart());
    writeFileSync(pidFile, String(child.pid));
  }

  async function restart(): Promise<void> {
    log.error({}, `${name} stopped unexpectedly and is being started again; see ${logFile}`);
    await pause(1000);
    try {
      await spec.beforeStart?.();
      if (isWanted) launch();
    } catch (err) {
      log.error({ err }, `Could not start ${name}`);
      if (isWanted && !isAlive()) await restart();
    }
  }

  async function stop(): Promise<void> {
    isWanted = false;
    if (child?.pid) await endProcess(child.pid, stopSignal, isAlive);
    await rm(pidFile, { force: true });
  }

  await spec.beforeStart?.();
  const newLines = followLog(logFile);
  try {
    launch();
    for (const deadline = Date.now() + START_MS; !(await spec.isReady()); await pause(20))
      if (!isAlive() || signal.aborted || Date.now() > deadline)
        throw new UserError(`${name} did not start. The end of ${logFile}:\n${(await newLines()).slice(-8).join('\n')}`, 'unavailable');
  } catch (error) {
    // On a full disk the server can be running although its pid file could not be written, and nothing would find it later.
    await stop();
    throw error;
  }
  isWanted = true;
  return { stop };
}
