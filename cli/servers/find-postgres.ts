// Finds or installs a Postgres of the right major version.
import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Variables } from '../../features/settings/environment.ts';
import { cacheFolder, installFromConda, isInstalled } from './conda.ts';
import { type Installing, installLine, installWithSystem } from './installers.ts';
import { MissingServers } from './missing.ts';
import { findAll, HOMEBREW, isExecutable, pathFolders, run, versionedFolders } from './programs.ts';

const OLDEST = 14;
const DEFAULT = 18;

function postgresFolders(variables: Variables): string[] {
  return [
    ...pathFolders(variables),
    ...versionedFolders('/usr/lib/postgresql', /^\d+$/),
    ...HOMEBREW.flatMap((prefix) => versionedFolders(join(prefix, 'opt'), /^postgresql(@\d+)?$/)),
  ];
}

async function majorOf(program: string): Promise<number> {
  const { stdout } = await run(program, ['--version'], { timeout: 10_000 }).catch(() => ({ stdout: '' }));
  return Number(stdout.match(/PostgreSQL\) (\d+)/)?.[1]);
}

/** Returns the folder of its programs, and installs nothing. Data opens only with the major version that made it, so `major` must match. */
async function postgresHere(variables: Variables, major: number | undefined, folders?: string[]): Promise<string | undefined> {
  const cached = versionedFolders(cacheFolder(variables), /^postgres-\d+$/).filter(isInstalled);
  for (const program of findAll('postgres', [...(folders ?? postgresFolders(variables)), ...cached])) {
    const bin = dirname(realpathSync(program));
    const found = await majorOf(program);
    if ((major ? found === major : found >= OLDEST) && isExecutable(join(bin, 'initdb'))) return bin;
  }
  return undefined;
}

/** conda-forge comes first, because it needs no root and changes nothing outside the user's cache. */
export async function findPostgres(
  variables: Variables,
  major: number | undefined,
  folders?: string[],
  user?: Installing,
): Promise<string> {
  const version = major ?? DEFAULT;
  const here = (): Promise<string | undefined> => postgresHere(variables, major, folders);
  const packages = {
    brew: [`postgresql@${version}`],
    'apt-get': [major ? `postgresql-${major}` : 'postgresql'],
    dnf: ['server', 'contrib'].map((part) => `postgresql${major ?? ''}-${part}`),
  };
  const bin =
    (await here()) ??
    (await installFromConda(variables, `postgres-${version}`, [`postgresql=${version}`])) ??
    ((await installWithSystem(variables, 'Postgres', packages, user)) && (await here()));
  if (bin) return bin;
  const what = major ? `Postgres ${major}, which made your data` : `Postgres ${OLDEST} or later`;
  throw new MissingServers([{ what, line: installLine(variables, packages) ?? '', variable: 'DATABASE_URL' }]);
}
