// `kira service`: keeps `kira start` running under systemd or launchd. Each home has a service of its own.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isChannelToken } from '../channels/configured.ts';
import { dashboardUrl } from '../core/env.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { pause } from '../core/time.ts';
import { isProxyVariable } from '../features/network/proxies.ts';
import { writeAtomically } from '../features/settings/atomic-files.ts';
import { readEnvironment } from '../features/settings/environment.ts';
import { type Home, openHome } from '../features/settings/home.ts';
import { envSchema } from '../features/settings/schemas.ts';
import { packagePath } from '../store/package.ts';
import { isRunning } from './database.ts';
import { openInstallation } from './installation.ts';
import { run } from './servers/programs.ts';
import { launchd, type Manager, systemd } from './service-managers.ts';

// The service takes only these variables from this shell. Secrets stay in .env.
const INHERITED = ['PATH', 'LANG', 'TZ', 'XDG_CACHE_HOME', 'NODE_EXTRA_CA_CERTS'];

function managerOf(home: Home, drainSeconds = 0): Manager {
  const isDefault = home.root === join(realpathSync(homedir()), 'kira');
  const name = isDefault ? 'kira' : `kira-${createHash('sha256').update(home.root).digest('hex').slice(0, 8)}`;
  const env = {
    KIRA_HOME: home.root,
    // The first line of bin/kira.js has this and Node's flag, and says why.
    MALLOC_ARENA_MAX: '2',
    ...Object.fromEntries(INHERITED.flatMap((key) => (process.env[key] ? [[key, process.env[key]]] : []))),
  };
  if (Object.values(env).some((value) => /\p{Cc}/u.test(value)))
    throw new UserError(
      `A service's file cannot hold a line break or another control character. Check KIRA_HOME, ${INHERITED.join(', ')}.`,
    );
  const service = {
    name,
    argv: [process.execPath, '--max-semi-space-size=4', packagePath('bin/kira.js'), 'start'],
    env,
    home: home.root,
    stopSeconds: drainSeconds + 45,
  };
  const account = {
    uid: process.getuid?.() ?? 0,
    folder: homedir(),
    configFolder: process.env.XDG_CONFIG_HOME || join(homedir(), '.config'),
  };
  return (process.platform === 'darwin' ? launchd : systemd)(service, account);
}

/** Resolves to why a command failed, if one did. */
async function failureOf(commands: string[][]): Promise<string | undefined> {
  try {
    for (const [program = '', ...args] of commands) await run(program, args);
    return undefined;
  } catch (error) {
    return messageOf(error).trim();
  }
}

/** launchd answers before the service has ended, and refuses to start it again until it has. */
async function stop(manager: Manager): Promise<string | undefined> {
  const failure = await failureOf(manager.stop);
  for (let tries = 0; !failure && tries < 300 && !(await failureOf([manager.status])); tries++) await pause(200);
  return failure;
}

async function installed(): Promise<Manager> {
  const home = await openHome(process.env.KIRA_HOME);
  const manager = managerOf(home);
  if (!existsSync(manager.file)) throw new UserError(`No service is installed for ${home.root}. Run "kira service install".`);
  return manager;
}

function show([program = '', ...args]: string[]): void {
  const { status, error } = spawnSync(program, args, { stdio: 'inherit' });
  if (error) throw new UserError(`${program} could not be run: ${messageOf(error)}`);
  process.exitCode = status ?? 1;
}

export async function install(): Promise<void> {
  if (packagePath().includes('/_npx/')) throw new UserError("This Kira is in npx's cache, which does not last. Install it with npm first.");
  const { home, env, variables: inShell } = await openInstallation();
  const { variables } = readEnvironment(home, {});
  const isRead = (name: string): boolean => name in envSchema.shape || isChannelToken(name) || isProxyVariable(name);
  const unsaved = Object.keys(inShell).filter((name) => isRead(name) && inShell[name] !== variables[name]);
  if (unsaved.length > 0)
    throw new UserError(`The service would not get ${unsaved.join(', ')} from this shell. Put them in ${home.env}, or unset them.`);

  const manager = managerOf(home, env.KIRA_DRAIN_SECONDS);
  const isNew = !existsSync(manager.file);
  if (!isNew) await stop(manager);
  else if (await isRunning({ home }))
    throw new UserError(`Kira is already running on ${home.root}. Stop it, and install the service again.`);
  await writeAtomically(manager.file, manager.text, 0o644);
  const failure = await failureOf(manager.start);
  if (failure && isNew) await rm(manager.file);
  if (failure)
    throw new UserError(
      `The service could not be started. ${failure}\nIt needs systemd or launchd, and a login of your own: not sudo or su.`,
    );
  console.log(`Installed ${manager.file}.\nKira is starting at ${dashboardUrl(env)}. "kira service logs" shows how that goes.`);
  if (manager.linger && (await failureOf([manager.linger])))
    console.log('It will stop when you log out, until you run: sudo loginctl enable-linger "$USER"');
}

export const status = async (): Promise<void> => show((await installed()).status);

export async function logs({ lines, follow = false }: { lines: string; follow?: boolean }): Promise<void> {
  if (!/^\d{1,7}$/.test(lines)) throw new UserError('--lines takes a whole number of up to seven digits.');
  show((await installed()).logs(Number(lines), follow));
}

export async function uninstall(): Promise<void> {
  const manager = await installed();
  const failure = await stop(manager);
  await rm(manager.file);
  await failureOf(manager.afterRemoval);
  console.log(
    `Removed ${manager.file}. Your data stays where it is.${failure ? `\nIf Kira was running, it could not be stopped. ${failure}` : ''}`,
  );
}
