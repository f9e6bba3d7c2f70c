// Kira as someone installs it, away from the checkout.
import { cpSync, existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { packagePath, packageVersion } from '../../../store/package.ts';
import { INSTALL_MS, npmEnv, output, useScratch } from '../../support/deploy/tools.ts';
import { ownKira } from '../../support/use-kira.ts';
import { until } from '../../support/wait.ts';

const scratch = useScratch();

/** These installations follow no lock file, so a cached list of versions may lack one that a newer package needs. Only then is it fetched again. */
function npm(cwd, ...args) {
  const withCache = (preference) => output('npm', [...args, preference, '--no-audit'], { cwd, env: npmEnv() });
  return withCache('--prefer-offline').catch((error) =>
    /ETARGET/.test(error.message) ? withCache('--prefer-online') : Promise.reject(error),
  );
}

async function packed() {
  const name = (await npm(packagePath(), 'pack', '--silent', '--pack-destination', scratch.path())).trim().split('\n').at(-1);
  const prefix = scratch.path('global');
  await npm(scratch.path(), 'install', '--global', '--prefix', prefix, scratch.path(name));
  return `${prefix}/bin/kira`;
}

/** A repository of the checkout's files as they are now, committed or not. */
async function committed() {
  const repository = scratch.path('repository');
  const skipped = ['.git', '.env', 'node_modules', 'dist'].map((name) => packagePath(name));
  cpSync(packagePath(), repository, { recursive: true, filter: (path) => !skipped.includes(path) });
  await output('sh', ['-c', 'git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm test'], {
    cwd: repository,
  });
  const folder = scratch.path('local');
  mkdirSync(folder);
  writeFileSync(`${folder}/package.json`, '{}');
  await npm(folder, 'install', `git+file://${repository}`);
  return `${folder}/node_modules/.bin/kira`;
}

const programs = {};

// The two installations mostly wait for the registry, so they run side by side.
beforeAll(async () => {
  [programs['npm pack'], programs['a git address']] = await Promise.all([packed(), committed()]);
}, INSTALL_MS);

test.each(['npm pack', 'a git address'])(
  'installed from %s, it answers in Telegram, runs a tool and serves the dashboard',
  async (source) => {
    const program = programs[source];
    expect(realpathSync(program)).toContain(scratch.path());
    expect(existsSync(join(realpathSync(program), '../../test'))).toBe(false);
    expect(await output(program, ['--version'])).toBe(`${packageVersion()}\n`);

    const kira = await ownKira();
    const running = scratch.start(program, ['start'], kira.env, { cwd: kira.home });
    await until(() => running.output.includes('Kira is running.') || !running.isRunning, 'Kira to start');
    expect(running.isRunning, running.output).toBe(true);
    await kira.owner.useTool('write_file', { path: 'hello.txt', content: 'Hello' });
    expect([kira.read('hello.txt'), kira.owner.texts()]).toEqual(['Hello', ['Done.']]);
    const [script] = (await (await fetch(kira.url)).text()).match(/\/assets\/[\w-]+\.js/);
    expect((await fetch(kira.url + script)).status).toBe(200);
    running.signal('SIGTERM');
    expect((await running.exited).code).toBe(0);
  },
);
