// Runs an installer with a line of progress, and installs with the system's own package manager.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { basename } from 'node:path';
import { messageOf, UserError } from '../../core/errors.ts';
import { clip, tail } from '../../core/text.ts';
import { formatDuration } from '../../core/time.ts';
import { proxyVariables } from '../../features/network/proxies.ts';
import type { Variables } from '../../features/settings/environment.ts';
import { envSchema, isKirasVariable } from '../../features/settings/schemas.ts';
import { findAll, pathFolders } from './programs.ts';

const PROGRESS_MS = 15_000;
const STOPS = ['SIGINT', 'SIGTERM'];

/** Resolves to why it failed, or to undefined if it worked. It gets none of Kira's variables, and its own output is not shown. */
export async function runInstaller(variables: Variables, [program = '', ...args]: string[]): Promise<string | undefined> {
  const inherited = Object.entries(variables).filter(([name]) => !(name in envSchema.shape || isKirasVariable(name)));
  const env = { ...Object.fromEntries(inherited), ...proxyVariables(variables) };
  const [child, startedAt] = [spawn(program, args, { env, stdio: ['ignore', 'pipe', 'pipe'] }), Date.now()];
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output = tail(output + chunk, 2000)));
  const progress = setInterval(() => console.error(`  Still working, after ${formatDuration(Date.now() - startedAt)}.`), PROGRESS_MS);
  let isStopped = false;
  function stop(): void {
    isStopped = true;
    child.kill();
  }
  for (const name of STOPS) process.on(name, stop);
  try {
    const [code] = await once(child, 'close');
    // Otherwise the next way of installing would be tried.
    if (isStopped) throw new UserError('The installation was stopped.');
    return code === 0 ? undefined : clip(output.trim().split('\n').at(-1)?.trim() || `It ended with code ${code}.`, 300);
  } catch (error) {
    if (isStopped) throw error;
    return messageOf(error);
  } finally {
    clearInterval(progress);
    for (const name of STOPS) process.off(name, stop);
  }
}

/** Says so if it failed, and returns whether it worked. */
export function hasWorked(failure: string | undefined): boolean {
  if (failure) console.error(`  That did not work: ${failure}`);
  return !failure;
}

const MANAGERS = ['brew', 'apt-get', 'dnf'] as const;

/** The names of a program's packages, under each manager that has it. */
export type Packages = Partial<Record<(typeof MANAGERS)[number], string[]>>;

/** Who may install, and who can be asked. */
export interface Installing {
  isRoot: boolean;
  /** Undefined where there is no terminal. */
  confirm?(question: string): Promise<boolean>;
}

let answer: Promise<boolean> | undefined;

const thisUser = (): Installing => ({
  isRoot: process.getuid?.() === 0,
  // One answer holds for all that this process installs.
  confirm:
    process.stdin.isTTY && process.stderr.isTTY
      ? (message) =>
          (answer ??= import('@clack/prompts').then(async ({ confirm }) => (await confirm({ message, output: process.stderr })) === true))
      : undefined,
});

function managerOf(variables: Variables, packages: Packages, isRoot: boolean): { name: keyof Packages; path: string } | undefined {
  // Homebrew refuses to run as root.
  const usable = MANAGERS.filter((name) => packages[name] && !(isRoot && name === 'brew'));
  return usable.flatMap((name) => findAll(name, pathFolders(variables)).map((path) => ({ name, path })))[0];
}

/** The line that installs it by hand. Where no package manager is found, it is for the one that is usual on this system. */
export function installLine(variables: Variables, packages: Packages): string | undefined {
  const name = managerOf(variables, packages, false)?.name ?? (process.platform === 'darwin' ? 'brew' : 'apt-get');
  return packages[name] && `${name === 'brew' ? '' : 'sudo '}${name} install ${packages[name].join(' ')}`;
}

/** Root installs directly. Anyone else is asked first, which takes a terminal. Resolves to whether it was installed. */
export async function installWithSystem(
  variables: Variables,
  what: string,
  packages: Packages,
  user: Installing = thisUser(),
): Promise<boolean> {
  const manager = managerOf(variables, packages, user.isRoot);
  if (!manager) return false;
  const { name, path } = manager;
  const sudo = user.isRoot || name === 'brew' ? [] : findAll('sudo', pathFolders(variables)).slice(0, 1);
  if (!user.isRoot && name !== 'brew' && sudo.length === 0) return false;
  const question = `Kira needs ${what}. Install what is missing with ${[...sudo.map((each) => basename(each)), name].join(' ')}?`;
  if (!user.isRoot && !(await user.confirm?.(question))) return false;
  // Its prompt for a password must not be mixed up with the lines of progress.
  if (sudo[0] && spawnSync(sudo[0], ['--validate'], { stdio: 'inherit' }).status !== 0) return false;

  console.error(`Installing ${what} with ${name}. This happens once.`);
  const settings = { DEBIAN_FRONTEND: 'noninteractive', ...proxyVariables(variables) };
  const prefix = sudo.flatMap((each) => [each, `--preserve-env=${Object.keys(settings)}`]);
  const run = (...args: string[]) => runInstaller({ ...variables, ...settings }, [...prefix, path, ...args]);
  const names = packages[name] ?? [];
  if (name !== 'apt-get') return hasWorked(await run('install', ...(name === 'dnf' ? ['--assumeyes'] : []), ...names));
  const install = () => run('--option', 'DPkg::Lock::Timeout=300', 'install', '--yes', '--no-install-recommends', ...names);
  // A new machine has no lists of packages yet.
  return hasWorked((await install()) && (await run('update').then(install)));
}
