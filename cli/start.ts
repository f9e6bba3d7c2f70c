// `kira start`, `kira api` and `kira worker`: bring the parts up in order, and take them down in reverse.

import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { settleAll } from '../core/async.ts';
import { UserError } from '../core/errors.ts';
import { restoringMark } from '../features/settings/home.ts';
import { externalTemporal } from '../features/settings/temporal-target.ts';
import type { DatabaseTarget } from '../store/db.ts';
import { type Installation, openInstallation } from './installation.ts';
import type { Lifetime, Role, Servers } from './serve.ts';
import { findPostgres } from './servers/find-postgres.ts';
import { findTemporal } from './servers/find-temporal.ts';
import { socketFolder, tryLock } from './servers/lock.ts';
import { findInTurn } from './servers/missing.ts';
import { majorOfData, startPostgres } from './servers/postgres.ts';
import { startTemporal } from './servers/temporal.ts';

async function startServers({ home, env, variables, log }: Installation, role: Role, { signal, onEnd }: Lifetime): Promise<Servers> {
  const { DATABASE_URL: url, TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: namespace } = env;
  if (role !== 'start' && !(url && address))
    throw new UserError(`"kira ${role}" needs DATABASE_URL and TEMPORAL_ADDRESS. To have Kira run both servers itself, use "kira start".`);
  if (existsSync(restoringMark(home))) throw new UserError(`A restore into ${home.root} did not finish. Run "kira restore" again.`);
  let sockets = '';
  if (role === 'start') {
    sockets = await socketFolder(join(home.state, 'run'));
    const unlock = await tryLock(join(sockets, 'kira.lock'));
    if (!unlock)
      throw new UserError(
        `Kira is already running on ${home.root}. Stop that one first, or set KIRA_HOME and KIRA_PORT to run another beside it.`,
      );
    onEnd(unlock);
  }

  const [postgresFolder, temporalProgram] = await findInTurn(
    !url && (async () => findPostgres(variables, await majorOfData(home.state))),
    !address && (() => findTemporal(variables)),
  );

  async function database(): Promise<DatabaseTarget> {
    if (url) return { url };
    onEnd((await startPostgres(home.state, sockets, variables, log, signal, postgresFolder)).stop);
    return { socketFolder: sockets };
  }
  async function temporal(): Promise<Omit<Servers, 'database'>> {
    if (address) return { temporal: externalTemporal(env, address), temporalUiUrl: env.TEMPORAL_UI_URL };
    const server = await startTemporal(home.state, namespace, variables, log, signal, temporalProgram);
    onEnd(server.stop);
    return {
      temporal: { address: server.address, namespace },
      temporalUiUrl: env.TEMPORAL_UI_URL ?? server.uiUrl,
      replaceTemporalWhenDamaged: server.replaceWhenDamaged,
    };
  }
  // Both must have settled before a failure is thrown, or the other would never be stopped.
  const [target, rest] = await settleAll([database(), temporal()]);
  return { database: target, ...rest };
}

export async function start(role: Role): Promise<void> {
  const stopping = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => stopping.abort());
  // A closed terminal or a dead log reader must not take Kira down, and there is nowhere left to report it.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  const installation = await openInstallation();
  const cleanUps: (() => unknown)[] = [];
  const lifetime: Lifetime = { signal: stopping.signal, onEnd: (cleanUp) => void cleanUps.unshift(cleanUp) };
  process.on('unhandledRejection', (err) => installation.log.error({ err }, 'A promise was rejected and nothing was waiting for it'));

  try {
    const servers = await startServers(installation, role, lifetime);
    const { serve } = await import('./serve.ts');
    const { failure } = await serve(installation, servers, role, lifetime);
    if (!stopping.signal.aborted) await Promise.race([once(stopping.signal, 'abort'), failure]);
    console.log('Stopping.');
  } catch (error) {
    if (!stopping.signal.aborted) throw error;
  } finally {
    for (const cleanUp of cleanUps)
      await Promise.resolve(cleanUp()).catch((err) => installation.log.warn({ err }, 'A part did not stop cleanly'));
  }
}
