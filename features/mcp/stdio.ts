// A server as a child process. Unlike the SDK's transport, this leaves nothing of its process group behind, however Kira ends.

import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { access, constants, mkdir, readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { deserializeMessage, serializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { parse } from 'dotenv';
import { messageOf, UserError } from '../../core/errors.ts';
import type { StdioTarget } from '../../core/mcp/config.ts';
import { serverPrefix } from '../../core/mcp/names.ts';
import { maskSecrets, oneLine, tail } from '../../core/text.ts';
import { proxyVariables } from '../network/proxies.ts';
import { isKirasVariable } from '../settings/schemas.ts';
import { killGroup } from '../shell/process.ts';
import { MAX_MESSAGE_BYTES, type McpHost, TOO_LARGE } from './host.ts';
import { INHERITED, secretsAmong } from './variables.ts';

const GRACE_MS = 1500;
const DRAIN_MS = 200;

// The watchdog waits on a pipe that only Kira holds, and then gives the server a moment to notice that its input has ended.
const WATCHDOG = '(read -r _ <&3; sleep 2; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-';

/** `npx` and `uvx` install under HOME, which is read-only in the image. HOME itself stays, since logins may be mounted there. */
async function writableFolders({ home, variables }: Pick<McpHost, 'home' | 'variables'>): Promise<Record<string, string>> {
  const isWritable = await access(variables.HOME ?? homedir(), constants.W_OK).then(
    () => true,
    () => false,
  );
  if (isWritable) return {};
  const under = (name: string): string => join(home.state, 'mcp-cache', name);
  return { NPM_CONFIG_CACHE: under('npm'), XDG_CACHE_HOME: under('cache'), XDG_DATA_HOME: under('data') };
}

async function launchOf(
  { home, variables, hide }: McpHost,
  name: string,
  target: StdioTarget,
): Promise<{ cwd: string; env: NodeJS.ProcessEnv }> {
  const pathOf = (path: string): string => resolve(home.root, path.replace(/^~(?=$|\/)/, variables.HOME ?? '~'));
  // The folder is not the workspace, because `npx` and its like run what they find in their folder, and the agent can write there.
  const cwd = target.cwd ? pathOf(target.cwd) : join(home.state, 'mcp', serverPrefix(name));
  if (!target.cwd) await mkdir(cwd, { recursive: true });
  const fromFile = target.envFile ? parse(await readFile(pathOf(target.envFile))) : {};
  hide(secretsAmong(fromFile));
  const passed = [...INHERITED.map((key) => [key, variables[key]]), ...Object.entries(fromFile).filter(([key]) => !isKirasVariable(key))];
  const own = { ...Object.fromEntries(passed), ...target.env };
  // Programs differ in which spelling they prefer, so a variable that the entry sets is left out in both.
  const isSet = (key: string): boolean => Object.keys(own).some((other) => other.toLowerCase() === key.toLowerCase());
  const defaults = Object.entries({ ...proxyVariables(variables), ...(await writableFolders({ home, variables })) });
  return { cwd, env: { ...Object.fromEntries(defaults.filter(([key]) => !isSet(key))), ...own } };
}

/** `onEnd` is told why the process ended, before the transport closes. */
export function stdioTransport(host: McpHost, name: string, target: StdioTarget, onEnd: (why: string) => void): Transport {
  let child: ChildProcess | undefined;
  let ended: Promise<void> | undefined;
  let isClosing = false;
  let lastWords = '';
  let [pieces, size]: [Buffer[], number] = [[], 0];
  const keepWords = (text: string): void => {
    lastWords = tail(maskSecrets(lastWords + text, host.secrets()), 4000);
  };

  function takeLine(line: string): void {
    try {
      transport.onmessage?.(deserializeMessage(line));
    } catch {
      // Many servers print a banner or their log among their messages.
      keepWords(`${line}\n`);
    }
  }

  function take(chunk: Buffer): void {
    let rest = chunk;
    for (let end = rest.indexOf(10); end >= 0; end = rest.indexOf(10)) {
      takeLine(Buffer.concat([...pieces, rest.subarray(0, end)]).toString());
      [pieces, size, rest] = [[], 0, rest.subarray(end + 1)];
    }
    pieces.push(rest);
    size += rest.length;
    if (size <= MAX_MESSAGE_BYTES) return;
    [pieces, size] = [[], 0];
    onEnd(TOO_LARGE);
    killGroup(child?.pid);
  }

  const transport: Transport = {
    async start() {
      const { cwd, env } = await launchOf(host, name, target);
      if (isClosing) throw new Error('It was stopped.');
      const argv = ['-c', WATCHDOG, 'sh', target.command, ...target.args];
      const started = spawn('/bin/sh', argv, { cwd, env, detached: true, stdio: ['pipe', 'pipe', 'pipe', 'pipe'] });
      await once(started, 'spawn').catch((error) => {
        throw new UserError(`It cannot be started in ${cwd} (${messageOf(error)}). Check that cwd is a folder.`);
      });
      child = started;
      started.stdout.on('data', take);
      started.stderr.setEncoding('utf8').on('data', keepWords);
      started.stdin.on('error', (err) => host.log.debug({ err, server: name }, 'Could not write to an MCP server'));
      started.on('exit', () => {
        killGroup(started.pid);
        // A process that left the group could hold the output open for ever.
        setTimeout(() => started.stdio.map((stream) => stream?.destroy()), DRAIN_MS).unref();
      });
      ended = once(started, 'close').then(([code, signal]) => {
        const how = code === 127 ? 'was not found: install it, or give its full path' : `ended with ${signal ?? `code ${code}`}`;
        onEnd(`${target.command} ${how}. ${tail(oneLine(lastWords), 500)}`.trim());
        transport.onclose?.();
      });
      if (isClosing) await transport.close();
    },
    send: async (message) => void child?.stdin?.write(serializeMessage(message)),
    async close() {
      isClosing = true;
      if (child?.exitCode !== null || child.signalCode !== null) return ended;
      child.stdin?.end();
      const timer = setTimeout(killGroup, GRACE_MS, child.pid);
      await ended;
      clearTimeout(timer);
    },
  };
  return transport;
}
