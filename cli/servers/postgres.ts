// The embedded Postgres. It listens only on a socket in a private folder.
import { readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ignoreMissing, messageOf, UserError } from '../../core/errors.ts';
import type { Log } from '../../core/log.ts';
import type { Variables } from '../../features/settings/environment.ts';
import { findPostgres } from './find-postgres.ts';
import { run } from './programs.ts';
import { type Server, supervise } from './supervise.ts';

const SETTINGS = [
  'listen_addresses=',
  'unix_socket_permissions=0700',
  'shared_buffers=32MB',
  'max_connections=60',
  'jit=off',
  // The WAL writer would wake five times a second after each write. A commit writes its own WAL, and does not wait for it.
  'wal_writer_delay=5s',
  'timezone=UTC',
  'dynamic_shared_memory_type=mmap',
];

/** Postgres refuses to run as root, and no other user can enter root's home. A user namespace gives root another user's id. */
async function asOrdinaryUser(): Promise<string[]> {
  if (process.getuid?.() !== 0) return [];
  // initdb wants a user with a name, and a new server may have none but root and the system's own.
  const args = ['--user', '--map-user=nobody', '--map-group=65534'];
  await run('unshare', [...args, 'true']).catch((error) => {
    throw new UserError(
      `Postgres cannot run as root, and user namespaces are not available (${messageOf(error).trim()}). Run Kira as an ordinary user, or set DATABASE_URL.`,
    );
  });
  return ['unshare', ...args];
}

/** Undefined if there is no database yet. */
export const majorOfData = async (state: string): Promise<number | undefined> =>
  Number(await readFile(join(state, 'postgres/PG_VERSION'), 'utf8').catch(ignoreMissing)) || undefined;

/** `programsFolder` is what `findPostgres` gave, if the caller has looked already. */
export async function startPostgres(
  state: string,
  socketFolder: string,
  variables: Variables,
  log: Log,
  signal: AbortSignal,
  programsFolder?: string,
): Promise<Server> {
  const data = join(state, 'postgres');
  const major = await majorOfData(state);
  const [bin, wrapper] = await Promise.all([programsFolder ?? findPostgres(variables, major), asOrdinaryUser()]);
  const env = { PATH: variables.PATH, LC_ALL: 'C' };

  if (!major) {
    // The database is made in another folder and then moved, so that a crash cannot leave half of one.
    const fresh = `${data}-new`;
    await rm(fresh, { recursive: true, force: true });
    const [program = '', ...args] = [
      ...wrapper,
      join(bin, 'initdb'),
      '-D',
      fresh,
      '--username=kira',
      '--auth=trust',
      '--encoding=UTF8',
      '--locale=C',
    ];
    await run(program, args, { env, cwd: state }).catch((error) => {
      throw new UserError(`Could not create the database in ${data}: ${messageOf(error)}`);
    });
    await rename(fresh, data);
  }

  const lockFile = join(data, 'postmaster.pid');
  return supervise(
    {
      name: 'postgres',
      state,
      command: /\/postgres -D .*\/postgres -k /,
      lockFile,
      argv: [...wrapper, join(bin, 'postgres'), '-D', data, '-k', socketFolder, ...SETTINGS.flatMap((setting) => ['-c', setting])],
      options: { env },
      stopSignal: 'SIGINT',
      // After a crash, or in a copy of a home, these name a process that is not this home's. The home's own lock keeps out a second server.
      beforeStart: async () =>
        void (await Promise.all([lockFile, join(socketFolder, '.s.PGSQL.5432.lock')].map((path) => rm(path, { force: true })))),
      isReady: async () => /^ready/m.test((await readFile(lockFile, 'utf8').catch(ignoreMissing)) ?? ''),
    },
    log,
    signal,
  );
}
