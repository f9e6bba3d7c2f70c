// config.yaml and the agent files. Every read sees the latest edit, each change to them or to .env is announced,
// and an invalid edit keeps the last good settings.

import { readdirSync, readFileSync, statSync } from 'node:fs';
import { AGENT_ID, type Agent, type AgentFile, agentSchema, MAIN_AGENT } from '../../core/agent.ts';
import type { Config } from '../../core/config.ts';
import { messageOf, UserError, unlessMissing } from '../../core/errors.ts';
import type { Log } from '../../core/log.ts';
import { validateWritten } from '../../core/validate.ts';
import type { Loop } from '../../core/wakeup.ts';
import { type Database, transact } from '../../store/db.ts';
import { withRoutes } from '../models/vendors.ts';
import { stampOf } from './atomic-files.ts';
import type { Variables } from './environment.ts';
import { agentFile, type Home } from './home.ts';
import { mountFolders } from './mount-folders.ts';
import { configSchema } from './schemas.ts';
import { parseYaml } from './yaml.ts';

const POLL_MS = 1000;
// Edits come in bursts, and soon after a start. At other times the files are looked at less often. A read never waits for a poll.
const [EDITING_MS, RESTING_POLL_MS] = [120_000, 4000];

export interface Settings {
  config(): Config;
  /** An unknown id gives the main agent. */
  agent(id: string): Agent;
  agents(): Agent[];
  /** What is wrong with the files as they are on disk now. */
  problems(): string[];
  /** Calls the listener within a second of each edit. Returns the function that ends the subscription. */
  onChange(listener: () => void): () => void;
  /** Looks for an edit now, after this process has made one. */
  refresh(): void;
}

/** Why work that belongs to this agent cannot run, if the agent is gone. The main agent would have other tools and files. */
export const missingAgent = (settings: Settings, id: string): string | undefined =>
  settings.agent(id).id === id
    ? undefined
    : `The agent "${id}" no longer exists, and no other may do its work unasked. Bring it back, or give the work to another agent.`;

export function refuseIfAgentIsMissing(settings: Settings, id: string): void {
  const reason = missingAgent(settings, id);
  if (reason) throw new UserError(reason, 'conflict');
}

interface Cached {
  stamp: string;
  value?: unknown;
  problem?: string;
}

function stampAt(path: string): string | undefined {
  const stats = unlessMissing(() => statSync(path, { throwIfNoEntry: false }));
  return stats && stampOf(stats);
}

function parseConfig(home: Home, data: unknown): Config {
  const config = validateWritten(configSchema, data, home.config);
  const refusals = mountFolders(home, config.workspace.mounts).flatMap(({ refusal }) => (refusal ? `${home.config}: ${refusal}` : []));
  if (refusals.length > 0) throw new UserError(refusals.join('\n'));
  return config;
}

/** Throws if a file is invalid now, since there are no good settings yet to fall back on. `rereadEnv` is called when .env has changed. */
export function openSettings(home: Home, log: Log, rereadEnv?: () => void): Settings {
  const cache = new Map<string, Cached>();
  const listeners = new Set<() => void>();
  let isPolling = false;
  let isStarted = false;
  let reads = 0;

  function current<T>(path: string, read: (isMissing: boolean) => T): T | undefined {
    const stamp = stampAt(path) ?? 'missing';
    const cached = cache.get(path);
    if (cached?.stamp === stamp) return cached.value as T | undefined;
    reads += 1;
    try {
      cache.set(path, { stamp, value: read(stamp === 'missing') });
    } catch (error) {
      const problem = error instanceof UserError ? error.message : `${path}: ${messageOf(error)}`;
      cache.set(path, { stamp, value: cached?.value, problem });
      if (isStarted) log.error({}, `${problem}\nThe last good settings stay in force.`);
    }
    return cache.get(path)?.value as T | undefined;
  }

  const currentYaml = <T>(path: string, parse: (data: unknown) => T): T | undefined =>
    current(path, (isMissing) => parse(isMissing ? {} : parseYaml(path, readFileSync(path))));
  const followEnv = (): void => current(home.env, () => rereadEnv?.());

  function readAgent(id: string): AgentFile | undefined {
    const path = agentFile(home, id);
    if (id !== MAIN_AGENT && !stampAt(path)) return void cache.delete(path);
    return currentYaml(path, (data) => {
      if (!AGENT_ID.test(id)) throw new UserError(`${path}: rename the folder, using lower-case letters, digits, - and _.`);
      return { ...validateWritten(agentSchema, data, path), id };
    });
  }

  function findAgent(id: string): Agent | undefined {
    const agent = readAgent(id);
    return agent && withRoutes(agent, id === MAIN_AGENT ? agent : (readAgent(MAIN_AGENT) ?? agent));
  }

  function required<T>(value: T | undefined): T {
    if (value === undefined) throw new UserError(problemsNow().join('\n'));
    return value;
  }

  const problemsNow = (): string[] => [...cache].flatMap(([path, { problem }]) => (problem && stampAt(path) ? [problem] : []));

  const settings: Settings = {
    config: () => required(currentYaml(home.config, (data) => parseConfig(home, data))),
    agent: (id) => (AGENT_ID.test(id) && findAgent(id)) || required(findAgent(MAIN_AGENT)),
    agents: () => [...new Set([MAIN_AGENT, ...readdirSync(home.agents).sort()])].flatMap((id) => findAgent(id) ?? []),
    problems() {
      followEnv();
      settings.agents();
      settings.config();
      return problemsNow();
    },
    onChange(listener) {
      if (!isPolling) pollLater();
      isPolling = true;
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    refresh: announceChange,
  };
  const problems = settings.problems();
  if (problems.length > 0) throw new UserError(problems.join('\n'));
  isStarted = true;

  /** The version changes whenever a file is read anew, whoever asked for it, and when an agent is removed. */
  function version(): string {
    followEnv();
    settings.config();
    const ids = settings.agents().map(({ id }) => id);
    return `${reads} ${ids}`;
  }

  let announced = version();
  let changedAt = performance.now();
  function pollLater(): void {
    const waitMs = performance.now() - changedAt < EDITING_MS ? POLL_MS : RESTING_POLL_MS;
    setTimeout(() => {
      announceChange();
      pollLater();
    }, waitMs).unref();
  }
  function announceChange(): void {
    try {
      const before = announced;
      announced = version();
      if (announced === before) return;
      changedAt = performance.now();
      for (const listener of listeners) listener();
    } catch (err) {
      log.debug({ err }, 'Could not look for a change in the settings');
    }
  }
  return settings;
}

/** Emits the event by which the dashboard hears that the settings have changed. */
export function settingsEventLoop({ db, settings, variables }: { db: Database; settings: Settings; variables: Variables }): Loop {
  let emitted: string | undefined;
  return {
    purpose: 'tell the dashboard of the settings',
    logLevel: 'debug',
    everyMs: (hasFailed) => (hasFailed ? POLL_MS : Number.POSITIVE_INFINITY),
    listen: (wake) => [settings.onChange(wake)],
    async work() {
      const current = JSON.stringify([settings.config(), settings.agents(), settings.problems(), variables]);
      if (current !== emitted) await transact(db, async ({ emit }) => emit('settings', {}));
      emitted = current;
    },
  };
}
