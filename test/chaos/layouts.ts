// Edges and workers as separate processes, on a Postgres and a Temporal that start again when they are killed.
import { join } from 'node:path';
import { startPostgres } from '../../cli/servers/postgres.ts';
import { startTemporal } from '../../cli/servers/temporal.ts';
import { silentLog } from '../support/postgres.ts';
import { baseEnv, launch, unusedPort } from '../support/processes.ts';
import { until } from '../support/wait.ts';

/** `program` is the built command line, which may lack a protection. */
export async function startCluster(kira, program, replicas) {
  const [state, { signal }] = [join(kira.home, 'state'), new AbortController()];
  const [postgres, temporal] = await Promise.all([
    startPostgres(state, kira.sockets, baseEnv(), silentLog, signal),
    startTemporal(state, 'default', baseEnv(), silentLog, signal),
  ]);
  const env = {
    ...kira.env,
    DATABASE_URL: 'postgres:///postgres',
    PGHOST: kira.sockets,
    PGUSER: 'kira',
    TEMPORAL_ADDRESS: temporal.address,
    KIRA_LOG_LEVEL: 'warn',
  };
  const launched = [];
  let isOver = false;

  /** Starts it again whenever it ends, as an orchestrator would. */
  async function keepUp(replica) {
    while (!isOver) {
      replica.process = launch([program, replica.role], { ...env, KIRA_PORT: String(await unusedPort()) });
      launched.push(replica.process);
      if (isOver) replica.process.signal('SIGKILL');
      await replica.process.exited;
    }
  }
  const all = ['api', 'worker'].flatMap((role) => Array.from({ length: replicas }, () => ({ role })));
  const kept = all.map(keepUp);
  const isUp = ({ process: running }) => running?.isRunning && / is running\./.test(running.output);

  return {
    ready: () => until(() => all.every(isUp), 'every edge and worker to be up'),
    /** Resolves to a function that kills it at once. */
    async aimAt(role, index) {
      const replica = all.filter((candidate) => candidate.role === role)[index % replicas];
      await until(() => isUp(replica), `the ${role} to be up`);
      return function kill() {
        replica.process.signal('SIGKILL');
        return replica.process.exited;
      };
    },
    log: () => launched.map(({ output }) => output).join(''),
    async stop() {
      isOver = true;
      for (const running of launched) running.signal('SIGKILL');
      await Promise.all([...kept, postgres.stop(), temporal.stop()]);
    },
  };
}
