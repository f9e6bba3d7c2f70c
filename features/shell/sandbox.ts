// Runs a command for a scope, in whichever sandbox is configured.
import { statSync, watch } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { UserError } from '../../core/errors.ts';
import { isOwners, type Rules, rulesOf, type Scope } from '../../core/scope.ts';
import type { Context } from '../context.ts';
import { type Gate, type Gateway, openGateway } from '../network/gateway.ts';
import { isProxyVariable, proxyVariables } from '../network/proxies.ts';
import { mountedFolders, mountsOf } from '../workspace/mounts.ts';
import { bubblewrapProblem, confine, type Mounts, SANDBOX_HOME } from './bubblewrap.ts';
import { launcher } from './launcher.ts';
import { type Loopback, type LoopbackFolder, withLoopback } from './loopback.ts';
import { type Exit, type Launch, runProcess, SHELL, shellVariables } from './process.ts';
import { askRunner, type Link, runRemotely, withLink } from './remote.ts';

type Sandbox = 'bubblewrap' | 'runner' | 'none';
type Host = Pick<Context, 'home' | 'env' | 'variables' | 'settings'>;

export interface Restraint {
  /** With it, the command has no network of its own where the sandbox can hold that, and goes through the worker's proxy. */
  gate?: Gate;
  /** In place of rulesOf(scope), for bubblewrap's mounts. */
  rules?: Rules;
}

interface Command extends Restraint, Pick<Launch, 'onOutput'> {
  command: string;
  timeoutMs: number;
  /** Variables to add to those that every command gets. */
  variables?: Record<string, string>;
  /** It matters only in a sandbox with a network of its own. Elsewhere all commands have the same `localhost`. */
  loopback?: Loopback;
}

export interface CommandResult extends Exit {
  /** A sentence for each host that the gate admitted and the rule on private addresses refused. */
  blocked: string[];
}

interface LaunchOptions extends Pick<Restraint, 'rules'> {
  gateway?: Gateway;
  loopback?: LoopbackFolder;
  isInteractive?: boolean;
}

const pathOf = ({ variables }: Host): string => variables.PATH ?? '/usr/local/bin:/usr/bin:/bin';

async function chooseSandbox(host: Host): Promise<Sandbox> {
  const wanted = host.settings.config().exec.sandbox;
  const hasRunner = host.env.KIRA_RUNNER_URL && host.env.KIRA_RUNNER_TOKEN;
  if (wanted === 'none') return wanted;
  if (wanted === 'runner' || (wanted === 'auto' && host.env.KIRA_RUNNER_URL)) {
    if (!hasRunner) throw new UserError('the runner needs both KIRA_RUNNER_URL and KIRA_RUNNER_TOKEN to be set.');
    return 'runner';
  }
  const problem = await bubblewrapProblem(pathOf(host));
  if (problem && wanted === 'bubblewrap')
    throw new UserError(`exec.sandbox is bubblewrap, but ${problem}. Install bubblewrap and restart Kira, or change the setting.`);
  return problem ? 'none' : 'bubblewrap';
}

/** If the settings name a sandbox that is not available, that is an error. Kira never falls back silently to a weaker one. */
export async function sandboxOf(host: Host): Promise<Sandbox> {
  const sandbox = await chooseSandbox(host);
  if (sandbox !== 'bubblewrap' && !host.settings.config().exec.network)
    throw new UserError(`exec.network is false, which only bubblewrap can enforce, and the sandbox is ${sandbox}. Change one of the two.`);
  return sandbox;
}

/** Whether the present sandbox can keep a command from every network but the proxy. */
export async function holdsNetwork(host: Host): Promise<boolean> {
  const sandbox = await sandboxOf(host);
  return sandbox === 'runner' ? Boolean((await askRunner(host.env))?.isolated) : sandbox === 'bubblewrap';
}

/** Whose `localhost` a command has, and so where a server that it starts can be reached. */
export async function networkOf(host: Host, isGated: boolean): Promise<'sandbox' | 'runner' | 'machine'> {
  const sandbox = await sandboxOf(host);
  if (sandbox === 'runner') return sandbox;
  return sandbox === 'bubblewrap' && (isGated || !host.settings.config().exec.network) ? 'sandbox' : 'machine';
}

/** Keeps the worker's proxy open for as long as `use` takes. There is none without a gate, or with `exec.network: false`. */
export async function withGateway<T>({ settings }: Host, gate: Gate | undefined, use: (gateway?: Gateway) => Promise<T>): Promise<T> {
  const { exec, web } = settings.config();
  if (!gate || !exec.network) return use();
  const gateway = await openGateway(gate, { allowHosts: web.allow_hosts });
  return use(gateway).finally(gateway.close);
}

/**
 * What a command gets whatever the sandbox: the time zone, the owner's proxy and, if it is the owner's, that proxy's login and exec.env.
 * A gated command is told nothing of the owner's proxy.
 */
function variablesFor({ settings, variables }: Host, scope: Scope, isGated: boolean): Record<string, string> {
  const { exec, timezone } = settings.config();
  const names = isOwners(scope) ? exec.env.filter((name) => !(isGated && isProxyVariable(name))) : [];
  const logins = names.flatMap((name) => (variables[name] ? [[name, variables[name]]] : []));
  const proxy = exec.network && !isGated ? proxyVariables(variables, { withLogin: isOwners(scope) }) : {};
  return { TZ: timezone, ...proxy, ...Object.fromEntries(logins) };
}

/** How to start the shell on this machine. Its arguments go after `argv`. `withMounts` gives the sandbox alone, for another program to go after. */
export async function localLaunch(
  host: Host,
  scope: Scope,
  sandbox: Sandbox,
  { gateway, loopback, rules = rulesOf(scope), isInteractive }: LaunchOptions,
): Promise<Omit<Launch, 'timeoutMs'> & { guarded: string[]; withMounts(mounts: Mounts): string[] }> {
  const { home, settings } = host;
  const shellHome = join(home.state, isOwners(scope) ? 'shell-home' : 'shared-shell-home');
  await mkdir(shellHome, { recursive: true, mode: 0o700 });
  const path = pathOf(host);
  const confinement = {
    home,
    rules,
    shellHome: isOwners(scope) ? shellHome : undefined,
    network: settings.config().exec.network && !gateway,
    path,
    // A mounted folder may lie in one of the system's, which every command sees.
    secretFiles: [host.env.TEMPORAL_TLS_CLIENT_KEY_PATH ?? [], scope.shared ? mountedFolders(host) : []].flat(),
    folders: mountsOf(host, scope),
    isInteractive,
  };
  const confined = (mounts: Mounts): ReturnType<typeof confine> =>
    sandbox === 'bubblewrap' ? confine({ ...confinement, mounts }) : { argv: [], guarded: [] };
  const bridge = gateway || loopback ? launcher({ gateway, loopback }) : { argv: [], files: [] };
  const mounts: Mounts = { read: [...bridge.files], write: [] };
  if (loopback) mounts[loopback.name ? 'write' : 'read'].push(loopback.folder);
  const { argv, guarded } = confined(mounts);
  const env = {
    ...shellVariables(sandbox === 'bubblewrap' ? SANDBOX_HOME : shellHome, path),
    ...variablesFor(host, scope, Boolean(gateway)),
  };
  return { argv: [...argv, ...bridge.argv, SHELL], cwd: home.workspace, env, guarded, withMounts: (mounts) => confined(mounts).argv };
}

/**
 * Linux lifts a mount when the file under it is replaced from outside, so the command is ended and its output withheld.
 * Whoever passes output on before the end asks `isIntact` first.
 */
export async function whileGuarded<T>(
  files: string[],
  signal: AbortSignal,
  run: (signal: AbortSignal, isIntact: () => boolean) => Promise<T>,
): Promise<T> {
  const inodes = (): string => files.map((file) => statSync(file, { throwIfNoEntry: false })?.ino).join();
  const before = inodes();
  const lifted = new AbortController();
  function isIntact(): boolean {
    if (inodes() !== before) lifted.abort();
    return !lifted.signal.aborted;
  }
  const watchers = [...new Set(files.map(dirname))].map((folder) => watch(folder, isIntact).on('error', () => lifted.abort()));
  try {
    const exit = await run(AbortSignal.any([signal, lifted.signal]), isIntact);
    if (!isIntact())
      throw new UserError(
        'the command was ended, because a file that is kept from this session was replaced while it ran. Check what it did, and run it again.',
      );
    return exit;
  } finally {
    for (const watcher of watchers) watcher.close();
  }
}

/** Gives `use` a link to the runner and the command's variables. An isolated runner has no network but the tunnel, so it always gets one. */
export async function withRunner<T extends object>(
  host: Host,
  scope: Scope,
  { gate: given, signal }: { gate?: Gate; signal?: AbortSignal },
  use: (link: Link, variables: Record<string, string>) => Promise<T>,
): Promise<T & Pick<CommandResult, 'blocked'>> {
  const runner = await askRunner(host.env, signal);
  const gate = given ?? (runner?.isolated ? async () => true : undefined);
  return withGateway(host, runner && gate, async (gateway) => {
    const result = await withLink(host.env, gateway, (link) => use(link, variablesFor(host, scope, Boolean(gate))), signal);
    return { ...result, blocked: gateway?.blocked() ?? [] };
  });
}

export async function runCommand(host: Host, scope: Scope, given: Command, signal: AbortSignal): Promise<CommandResult> {
  const { command, timeoutMs, variables, gate, rules, onOutput } = given;
  const sandbox = await sandboxOf(host);
  if (sandbox === 'runner')
    return withRunner(host, scope, { gate, signal }, (link, env) =>
      runRemotely(link, { command, timeoutMs, env: { ...env, ...variables }, ownHome: isOwners(scope) }, signal, onOutput),
    );

  async function runLocally(gateway?: Gateway, loopback?: LoopbackFolder): Promise<CommandResult> {
    const { argv, cwd, env, guarded } = await localLaunch(host, scope, sandbox, { gateway, loopback, rules });
    const launch = { argv: [...argv, '-c', command], cwd, env: { ...env, ...variables }, timeoutMs };
    const exit = await whileGuarded(guarded, signal, (stop, isIntact) =>
      runProcess({ ...launch, onOutput: onOutput && ((text) => (isIntact() ? onOutput(text) : undefined)) }, stop),
    );
    return { ...exit, blocked: gateway?.blocked() ?? [] };
  }
  const shared = (await networkOf(host, Boolean(gate))) === 'sandbox' ? given.loopback : undefined;
  return withGateway(host, gate, (gateway) => withLoopback(host.home, shared, (loopback) => runLocally(gateway, loopback)));
}
