// The two ways to run Kira. Whatever is killed starts again, as under an orchestrator or a service manager.
import { join } from 'node:path';
import { startPostgres } from '../../cli/servers/postgres.ts';
import { startTemporal } from '../../cli/servers/temporal.ts';
import { silentLog } from '../support/postgres.ts';
import { baseEnv, unusedPort } from '../support/processes.ts';
import { until } from '../support/wait.ts';

/** Each gives the commands to keep running, their variables, and the servers that it has started for them. */
export const LAYOUTS = {
  async split(kira, replicas) {
    const [state, { signal }] = [join(kira.home, 'state'), new AbortController()];
    const servers = await Promise.all([
      startPostgres(state, kira.sockets, baseEnv(), silentLog, signal),
      startTemporal(state, 'default', baseEnv(), silentLog, signal),
    ]);
    const env = { DATABASE_URL: 'postgres:///postgres', PGHOST: kira.sockets, PGUSER: 'kira', TEMPORAL_ADDRESS: servers[1].address };
    return { roles: ['api', 'worker'].flatMap((role) => Array(replicas).fill(role)), env, servers };
  },
  single: async () => ({ roles: ['start'], env: {}, servers: [] }),
};

/** `program` is the built command line, which may lack a protection. */
export async function startLayout(kira, layout, program, replicas) {
  const { roles, env, servers } = await LAYOUTS[layout](kira, replicas);
  const [killed, crashes] = [new Set(), []];
  const hasStarted = (running) => / is running\./.test(running.output);
  let isOver = false;

  async function keepUp(replica) {
    while (!isOver) {
      const running = kira.launch([replica.role], {
        program,
        env: { ...env, KIRA_LOG_LEVEL: 'warn', KIRA_PORT: String(await unusedPort()) },
      });
      replica.process = running;
      if (isOver) running.signal('SIGKILL');
      const { code, output } = await running.exited;
      if (!isOver && !killed.has(running) && hasStarted(running))
        crashes.push(`kira ${replica.role} ended with ${code}: ${output.slice(-300)}`);
    }
  }
  const all = roles.map((role) => ({ role }));
  const kept = all.map(keepUp);
  const isUp = ({ process: running }) => running?.isRunning && !killed.has(running) && hasStarted(running);

  function kill({ process: running }) {
    killed.add(running);
    running.signal('SIGKILL');
    return running.exited;
  }

  return {
    crashes,
    isSingle: layout === 'single',
    ready: () => until(() => all.every(isUp), 'every process to be up'),
    /** Resolves to a function that at once kills one process with this role, or with no index all of them. `kira start` has both roles. */
    async aimAt(role, index = undefined) {
      const able = all.filter((replica) => [role, 'start'].includes(replica.role));
      const targets = index === undefined ? able : [able[index % able.length]];
      await until(() => targets.every(isUp), `the ${role} to be up`);
      return () => Promise.all(targets.map(kill));
    },
    /** Kills every process with its children, and the servers. */
    killEverything() {
      for (const replica of all) killed.add(replica.process);
      return kira.kill();
    },
    async stop() {
      isOver = true;
      await Promise.all([...all.map(kill), ...kept, ...servers.map((server) => server.stop())]);
    },
  };
}
