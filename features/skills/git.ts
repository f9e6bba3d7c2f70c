// Runs git on a bare repository in a temporary folder. Nothing is checked out, so no hook, filter, link or submodule can act.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { connect, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { codeOf, UserError } from '../../core/errors.ts';
import { tail } from '../../core/text.ts';
import { fenced } from '../documents/fence.ts';
import type { Vetting } from '../network/addresses.ts';
import { openGateway } from '../network/gateway.ts';
import { hostOf, portOf } from '../network/proxies.ts';

const MAX_DOWNLOAD_MB = 50;
const MAX_OUTPUT_BYTES = 16 * 2 ** 20;
const TIMEOUT_MS = 120_000;

export type Git = (...args: string[]) => Promise<Buffer>;

export interface Fetching extends Vetting {
  signal: AbortSignal;
  maxMb?: number;
}

/** git cannot use a proxy on a Unix socket, so a port on loopback leads to the gateway, and counts what comes back. */
async function openRelay(url: URL, { allowHosts, resolve, maxMb = MAX_DOWNLOAD_MB }: Fetching) {
  const [refusals, clients] = [[] as string[], new Set<Socket>()];
  const isWanted = (host: string): boolean => host.replace(/[[\]]/g, '') === `${hostOf(url)}:${portOf(url)}`;
  const gateway = await openGateway(
    async (host) => isWanted(host) || !refusals.push(`${url.host} passes the request on to another site. Give that site's address.`),
    { allowHosts, resolve },
  );
  let received = 0;
  const server = createServer((client) => {
    const upstream = connect(gateway.socket);
    clients.add(client);
    pipeline(client, upstream, client, () => clients.delete(client));
    upstream.on('data', ({ length }) => {
      received += length;
      if (received <= maxMb * 2 ** 20) return;
      refusals.push(`the repository is over ${maxMb} MB, which is too large for a skill.`);
      client.destroy();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    proxy: `http://127.0.0.1:${Object(server.address()).port}`,
    refusal: (): string | undefined => gateway.blocked()[0]?.replace(/ The command's.*/, '') ?? refusals[0],
    async close(): Promise<void> {
      server.close();
      for (const client of clients) client.destroy();
      await gateway.close();
    },
  };
}

function explain(url: URL, error: Error & { killed?: boolean }, stderr: string): string {
  if (codeOf(error) === 'ENOENT') return 'git is not installed where Kira runs, and a skill is fetched with it.';
  if (codeOf(error) === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') return 'the repository has too many files.';
  if (error.killed) return `${url.host} took too long.`;
  if (/not found|could not read Username|Authentication|not valid/i.test(stderr)) return `there is no public git repository at ${url.href}`;
  return `git could not fetch ${url.href}\n${fenced('git', tail(stderr.trim(), 500))}`;
}

/** git gets none of the owner's settings or logins, and can reach only the host of `url`, under the rule on private addresses. */
export async function withGit<Result>(url: URL, fetching: Fetching, work: (git: Git) => Promise<Result>): Promise<Result> {
  const relay = await openRelay(url, fetching);
  const folder = await mkdtemp(join(tmpdir(), '.kira-skill-')).catch((error) => relay.close().then(() => Promise.reject(error)));
  const { PATH, GIT_SSL_CAINFO, SSL_CERT_FILE, SSL_CERT_DIR } = process.env;
  const env = {
    PATH,
    GIT_SSL_CAINFO,
    SSL_CERT_FILE,
    SSL_CERT_DIR,
    HOME: folder,
    GIT_DIR: join(folder, 'git'),
    LC_ALL: 'C',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_TERMINAL_PROMPT: '0',
    GIT_ALLOW_PROTOCOL: 'http:https',
    GIT_ALLOC_LIMIT: '128m',
  };
  // What arrives stays packed, so that a small download cannot fill the disk.
  const settings = [`http.proxy=${relay.proxy}`, 'fetch.unpackLimit=1', 'gc.auto=0', 'maintenance.auto=false'].flatMap((each) => [
    '-c',
    each,
  ]);
  const options = {
    env,
    cwd: folder,
    encoding: 'buffer',
    maxBuffer: MAX_OUTPUT_BYTES,
    timeout: TIMEOUT_MS,
    signal: fetching.signal,
  } as const;
  const git: Git = (...args) =>
    new Promise((resolve, reject) =>
      execFile('git', [...settings, ...args], options, (error, stdout, stderr) =>
        error ? reject(new UserError(relay.refusal() ?? explain(url, error, String(stderr)))) : resolve(stdout),
      ),
    );
  try {
    await git('init', '--bare', '--quiet', '--template=');
    return await work(git);
  } finally {
    await relay.close();
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
