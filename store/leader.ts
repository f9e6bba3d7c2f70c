// Lets exactly one of several processes do a job, such as polling a bot.
import type { Log } from '../core/log.ts';
import type { ChannelInfo } from '../core/message.ts';
import { pause } from '../core/time.ts';
import { connect, type DatabaseTarget, isOutage, one, type Sql } from './db.ts';

/** Held by the worker that runs the dispatcher and the other background loops. */
export const DISPATCHER_LOCK = 'courier';

/** Held by the edge that listens to a bot. */
export const listenerLock = ({ name, account }: Pick<ChannelInfo, 'name' | 'account'>): string => `listen:${name}:${account}`;

const RETRY_MS = 1000;
// A network can fail unnoticed, but a local socket closes as soon as its server has gone.
const CHECK_MS = { network: 3000, socket: 60_000 };

/** Makes Postgres free the lock within seconds when a holder's machine vanishes. PgBouncer would refuse these as start-up parameters. */
const keepAlive = (sql: Sql): Promise<unknown> => sql`
  select set_config('tcp_keepalives_idle', '3', false), set_config('tcp_keepalives_interval', '2', false),
    set_config('tcp_keepalives_count', '2', false)`;

/** Runs `job` whenever this process holds the named lock, until `signal` aborts. The job's signal aborts if the lock is lost. */
export async function lead(
  target: DatabaseTarget,
  name: string,
  log: Log,
  signal: AbortSignal,
  job: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  let isReported = false;
  while (!signal.aborted) {
    const lost = new AbortController();
    const term = AbortSignal.any([signal, lost.signal]);
    const connection = { application_name: 'kira-leader' };
    const sql = connect(target, { max: 1, idle_timeout: 0, max_lifetime: null, query_timeout: 5, connection, onclose: () => lost.abort() });
    const holds = async (): Promise<boolean> =>
      one(await sql<{ held: boolean }[]>`select pg_try_advisory_lock(hashtext(${name})) as held`).held;
    const watch = async (): Promise<void> => {
      while (!term.aborted) await pause(CHECK_MS['url' in target ? 'network' : 'socket'], term).then(() => sql`select 1`);
    };
    try {
      await keepAlive(sql);
      isReported = false;
      while (!term.aborted && !(await holds())) await pause(RETRY_MS, term);
      watch().catch(() => lost.abort());
      if (!term.aborted) await job(term);
    } catch (err) {
      // An outage is reported once, and not at each try.
      const isConnectionFault = isOutage(err) || term.aborted;
      const level = signal.aborted || (isConnectionFault && isReported) ? 'debug' : isConnectionFault ? 'warn' : 'error';
      log[level]({ err, name }, `The work under the lock "${name}" could not start or go on, and will be tried again`);
      isReported = isConnectionFault;
    } finally {
      lost.abort();
      await sql.end({ timeout: 1 });
    }
    await pause(RETRY_MS, signal);
  }
}

const holdersOf = (sql: Sql, lock: string) => sql`
  pg_locks where locktype = 'advisory' and granted and objsubid = 1 and objid::bigint = hashtext(${lock})::bigint & 4294967295
    and database = (select oid from pg_database where datname = current_database())`;

export const hasLeader = async (sql: Sql, lock: string): Promise<boolean> => (await sql`select from ${holdersOf(sql, lock)}`).length > 0;

/** Ends the leader's connection, so that its job stops and starts afresh in whichever process takes the lock next. */
export async function unseatLeader(sql: Sql, lock: string): Promise<void> {
  await sql`select pg_terminate_backend(pid) from ${holdersOf(sql, lock)}`;
}
