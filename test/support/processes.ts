// Runs the `kira` command in a clean environment, and ends only what it started.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { mkdtempSync, readFileSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { cacheFolder } from '../../cli/servers/conda.ts';
import { freePort } from '../../cli/servers/temporal.ts';
import { packagePath } from '../../store/package.ts';

export const tempFolder = () => realpathSync(mkdtempSync(join(tmpdir(), 'kira-test-')));

/** Below the range that the system hands out by itself, so nothing takes the port before Kira does. */
export const unusedPort = () => freePort(randomInt(20_000, 32_000));

/** All that a Kira under test gets from this machine: where programs are, and the cache of installed servers. */
export const baseEnv = () => ({ PATH: process.env.PATH, LANG: 'C.UTF-8', TZ: 'UTC', XDG_CACHE_HOME: dirname(cacheFolder(process.env)) });

function processTable() {
  const lines = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat='], { encoding: 'utf8' }).trim().split('\n');
  const rows = lines.map((line) => line.trim().split(/\s+/));
  return rows.filter(([, , state]) => !state.startsWith('Z')).map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));
}

export const commandLineOf = (pid) => spawnSync('ps', ['-ww', '-o', 'command=', '-p', String(pid)], { encoding: 'utf8' }).stdout;

export const isAlive = (wanted) => processTable().some(({ pid }) => pid === Number(wanted));

/** Those of `roots` that are alive, and all their descendants. */
export function familyOf(...roots) {
  const table = processTable();
  const family = new Set(roots.filter((root) => table.some(({ pid }) => pid === root)));
  for (const member of family) for (const { pid, parent } of table) if (parent === member) family.add(pid);
  return [...family];
}

export function killAll(pids) {
  for (const pid of pids) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  }
}

/** Starts a Node program, or the `runtime` that is named. `output` gathers both of its streams, and `exited` resolves to `{ code, output }`. */
export function launch(args, env, { input = '', wrapper = [], runtime = process.execPath, flags = [], ...options } = {}) {
  const [program, ...rest] = [...wrapper, runtime, ...flags, ...args];
  const child = spawn(program, rest, { env, cwd: packagePath(), ...options });
  const running = { pid: child.pid, output: '', isRunning: true, signal: (name) => child.kill(name) };
  running.stopReading = () => [child.stdout, child.stderr].map((stream) => stream.destroy());
  const gather = (text) => Object.assign(running, { output: running.output + text });
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', gather);
  // A program that ends without reading its input is not a fault of the test.
  child.stdin.on('error', () => undefined).end(input);
  const abandon = () => child.kill('SIGTERM');
  process.on('exit', abandon);
  running.exited = new Promise((resolve) =>
    child.on('close', (code) => {
      process.off('exit', abandon);
      running.isRunning = false;
      resolve({ code, output: running.output });
    }),
  );
  return running;
}

const [FIRST_LINE] = readFileSync(packagePath('bin/kira.js'), 'utf8').split('\n');
const NODE_FLAGS = FIRST_LINE.match(/--\S+/g);
const VARIABLES = Object.fromEntries(FIRST_LINE.match(/(?<= )[A-Z_]+=\S+/g).map((pair) => pair.split('=')));

export const launchKira = (args, env, { program = packagePath('bin/kira.js'), ...options } = {}) =>
  launch([program, ...args], { ...VARIABLES, ...env }, { flags: options.runtime ? [] : NODE_FLAGS, ...options });

/** The descendants of a process whose command line holds this text. */
export const descendantsWith = (root, text) => familyOf(root).filter((pid) => commandLineOf(pid).includes(text));
