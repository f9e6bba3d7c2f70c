// The health checks that `kira doctor` and /doctor run on demand: keys, the sandbox, the settings, versions and MCP servers.
// Each result names its remedy.

import { stat } from 'node:fs/promises';
import type { Channel } from '../../channels/channel.ts';
import { MAIN_AGENT, routesInUse, vendorOf } from '../../core/agent.ts';
import { ignoreMissing, messageOf } from '../../core/errors.ts';
import { keptTools } from '../../core/mcp/catalog.ts';
import { serverPrefix } from '../../core/mcp/names.ts';
import { channelName } from '../../core/message.ts';
import { clip, maskSecrets, matchesAny, oneLine, plural } from '../../core/text.ts';
import type { CheckResult } from '../../core/views/health.ts';
import type { Loop } from '../../core/wakeup.ts';
import { one, type Sql, transact } from '../../store/db.ts';
import { appliedMigrations, readMigrations, refuseIfTooNew } from '../../store/migrate.ts';
import { packageVersion } from '../../store/package.ts';
import { announce, type ReplyTarget } from '../chat/messages.ts';
import type { Context } from '../context.ts';
import { reportedHealth } from '../incidents/status.ts';
import { type KnownServer, knownServers } from '../mcp/servers.ts';
import { expanded } from '../mcp/variables.ts';
import { EMBEDDING_HEALTH, modelName, requestVectors } from '../memory/search/embeddings.ts';
import { countVectors, lackOfPgvector } from '../memory/search/vectors.ts';
import { isUnpriced } from '../models/prices.ts';
import { vendorFor } from '../models/vendors.ts';
import { runCommand, sandboxOf } from '../shell/sandbox.ts';
import { mountProblems } from '../workspace/mounts.ts';
import { standingChecks } from './overview.ts';

type Host = Pick<Context, 'home' | 'env' | 'variables' | 'settings' | 'secrets'>;
/** A health check resolves to the detail of its result, or rejects with what is wrong and what to do. */
export type Detail = string | { warning: string };

const TIMEOUT_MS = 20_000;
const OLDEST_POSTGRES = 14;

/** A check knows nothing of proxies, and would blame the service or its key. */
function proxyRemedyFor(message: string): string | undefined {
  const code = message.match(/\bPROXY_(UNREACHABLE|LOGIN_REFUSED|ANSWERED_\d+)/)?.[0];
  return code && `The proxy did not let the request through (${code}). Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY.`;
}

export const runCheck = (name: string, check: () => Promise<Detail>): Promise<CheckResult> =>
  check().then(
    (detail) => (typeof detail === 'string' ? { name, status: 'ok', detail } : { name, status: 'warning', detail: detail.warning }),
    (error) => ({ name, status: 'error', detail: proxyRemedyFor(messageOf(error)) ?? messageOf(error) }),
  );

/** Whether semantic search works, and if not, why. Search by words still answers, so a fault here is only a warning. */
async function checkEmbeddings(host: Host, sql: Sql | undefined): Promise<Detail> {
  const { embeddings } = host.settings.config();
  const { route, timeout } = embeddings;
  if (!route) return 'Off, since embeddings.route is not set. Memory is searched by words.';
  const startedAt = Date.now();
  const fault =
    (sql && (await lackOfPgvector(sql))) ??
    (await requestVectors(host, route, ['test'], AbortSignal.timeout(TIMEOUT_MS)).then(
      () => undefined,
      (error) => (Date.now() - startedAt >= TIMEOUT_MS ? `${route} did not answer in time.` : messageOf(error)),
    ));
  if (fault) return { warning: `Memory is searched by words alone. ${fault}` };
  const answers = `${route} answered in ${Date.now() - startedAt} ms, and a search waits ${timeout} ms.`;
  if (!sql) return answers;
  const [count, [report]] = [await countVectors(sql, modelName(embeddings)), await reportedHealth(sql, [EMBEDDING_HEALTH])];
  const state = `${answers} It has embedded ${plural(count, 'passage')}.`;
  return report && report.status !== 'ok' ? { warning: `${state} The last attempt at more failed. ${report.detail}` } : state;
}

async function checkSandbox(host: Host): Promise<Detail> {
  const sandbox = await sandboxOf(host);
  const { code, output } = await runCommand(
    host,
    { agent: MAIN_AGENT, shared: null },
    { command: 'true', timeoutMs: TIMEOUT_MS },
    AbortSignal.timeout(TIMEOUT_MS),
  );
  if (code !== 0) throw new Error(`A command cannot run in ${sandbox}: ${clip(oneLine(output), 300)} Repair that, or change exec.sandbox.`);
  if (sandbox !== 'none') return `Commands run in ${sandbox === 'runner' ? 'the runner' : sandbox}.`;
  const approval = host.settings.config().exec.approval === 'never' ? 'and nobody is asked first' : 'so each needs approval';
  return { warning: `Commands run with no sandbox, ${approval}. Install bubblewrap, or set up the runner, and set exec.sandbox to auto.` };
}

function checkVendors(host: Host): Promise<CheckResult>[] {
  const routes = routesInUse(host.settings.agents());
  return [...new Set(routes.map(vendorOf))].map((name) => {
    const own = routes.filter((route) => vendorOf(route) === name);
    const vendor = vendorFor(`${name}:`);
    return runCheck(vendor.checkName ?? `${name} models`, () => vendor.verifyCredentials(host, own));
  });
}

async function checkSettings(host: Host): Promise<Detail> {
  const { settings, home, variables } = host;
  const { exec, embeddings, timezone } = settings.config();
  const routes = [...routesInUse(settings.agents()), ...(embeddings.route ? [embeddings.route] : [])];
  const warnings = [
    ...exec.env.filter((name) => !variables[name]).map((name) => `exec.env lists ${name}, which is not set. Add it to .env.`),
    ...mountProblems(host),
    ...routes
      .filter((route) => isUnpriced(host, route))
      .map((route) => `${route} has no price, so it counts at a high one. Add it under prices.`),
  ];
  if (((await stat(home.env).catch(ignoreMissing))?.mode ?? 0) & 0o044)
    warnings.push(`Other users can read your keys. Run: chmod 600 ${home.env}`);
  return warnings.length > 0 ? { warning: warnings.join(' ') } : `Read. The time zone is ${timezone}.`;
}

async function checkVersions(sql: Sql | undefined): Promise<Detail> {
  const versions = `Kira ${packageVersion()}, Node ${process.versions.node}`;
  if (process.versions.node.localeCompare('20.19', 'en', { numeric: true }) < 0)
    throw new Error(`${versions}. Install Node 20.19 or later.`);
  if (!sql) return `${versions}.`;
  const { major } = one(await sql<{ major: number }[]>`select current_setting('server_version_num')::int / 10000 as major`);
  if (major < OLDEST_POSTGRES)
    throw new Error(`Postgres is version ${major}. Move to ${OLDEST_POSTGRES} or later, with "kira backup" and "kira restore".`);
  const applied = await appliedMigrations(sql);
  refuseIfTooNew(applied);
  const isBehind = applied.length < (await readMigrations()).length;
  return `${versions}, Postgres ${major}.${isBehind ? ' The database is migrated at the next start.' : ''}`;
}

const MCP_UNTRIED: Omit<CheckResult, 'name'> = {
  status: 'warning',
  detail: 'No worker has reached it yet. Ask again once Kira has been running for a moment.',
};

function mcpResultOf({ server, state, detail, tools }: KnownServer): Omit<CheckResult, 'name'> {
  if (state === 'failed') return { status: 'error', detail: `${detail} Kira keeps trying; its entry is under mcp.servers in config.yaml.` };
  if (state === 'sign_in') return { status: 'error', detail: 'It asks for a sign-in. Open Tools on the dashboard.' };
  if (state !== 'ready') return MCP_UNTRIED;
  const listed = [...server.allow, ...server.repeatable, ...server.include, ...server.exclude];
  const unknown = listed.filter((pattern) => pattern !== '*' && !tools.some(({ name }) => matchesAny([pattern], name)));
  if (unknown.length > 0)
    return { status: 'warning', detail: `Its entry lists ${unknown.join(', ')}, but it has no such tool. Use the server's own names.` };
  return { status: 'ok', detail: `It answered a worker's last check, with ${plural(keptTools(server, tools).length, 'tool')}.` };
}

function unknownServers(settings: Context['settings']): CheckResult[] {
  const prefixes = settings.config().mcp.servers.map(({ name }) => serverPrefix(name));
  return settings.agents().flatMap(({ id, mcp_servers = [] }): CheckResult[] => {
    const unknown = mcp_servers.filter((name) => !prefixes.includes(serverPrefix(name))).join(', ');
    const detail = `mcp_servers in agents/${id}/agent.yaml lists ${unknown}, which config.yaml does not. Check the spelling.`;
    return unknown ? [{ name: `MCP servers of ${id}`, status: 'warning', detail }] : [];
  });
}

/** This starts no server, since a second copy could fight the worker's over a browser profile or a port. */
async function checkMcpServers({ settings, variables, home }: Host, sql?: Sql): Promise<CheckResult[]> {
  const servers = settings.config().mcp.servers.filter(({ isEnabled }) => isEnabled);
  const hasTable = sql && servers.length > 0 && (await appliedMigrations(sql)).some(({ tables }) => tables.includes('mcp_servers'));
  const known = hasTable ? await knownServers(sql, servers) : [];
  const results = servers.map(({ name: server, target }, index): CheckResult => {
    const name = `MCP server ${server}`;
    try {
      expanded(target, variables, home.workspace);
      return { name, ...(known[index] ? mcpResultOf(known[index]) : MCP_UNTRIED) };
    } catch (error) {
      return { name, status: 'error', detail: messageOf(error) };
    }
  });
  return [...results, ...unknownServers(settings)];
}

/** Without `sql`, the checks that need the database are left out. */
export async function examine(host: Host, channels: Channel[], sql?: Sql): Promise<CheckResult[]> {
  const results = await Promise.all([
    ...checkVendors(host),
    ...channels.flatMap(({ verifyCredentials, ...channel }) =>
      verifyCredentials ? runCheck(`${channelName(channel)} token`, () => verifyCredentials(AbortSignal.timeout(TIMEOUT_MS))) : [],
    ),
    runCheck('sandbox', () => checkSandbox(host)),
    runCheck('configuration', () => checkSettings(host)),
    runCheck('semantic search', () => checkEmbeddings(host, sql)),
    runCheck('versions', () => checkVersions(sql)),
  ]);
  return [...results, ...(await checkMcpServers(host, sql))].map((result) => ({
    ...result,
    detail: maskSecrets(result.detail, host.secrets()),
  }));
}

/** The faults among the standing checks that the doctor's own `results` do not cover. */
export const faultsBeyond = (results: CheckResult[], standing: CheckResult[]): CheckResult[] =>
  standing.filter(({ name, status }) => status !== 'ok' && !results.some((result) => result.name === name));

const MARKS = { ok: '✓', warning: '!', error: '✗' };

export function reportOf(results: CheckResult[]): string {
  const faults = results.filter(({ status }) => status !== 'ok').length;
  const lines = results.map(({ name, status, detail }) => `${MARKS[status]} ${name}: ${detail}`);
  return [...lines, '', faults > 0 ? `${faults} of ${results.length} need${faults > 1 ? '' : 's'} your attention.` : 'All is well.'].join(
    '\n',
  );
}

/** Answers /doctor. Everyone who asks while the checks are running gets the same report. */
export function doctorLoop(context: Context, channels: Channel[]): Loop {
  const { db, bus } = context;
  const waiting: ReplyTarget[] = [];
  return {
    purpose: 'answer /doctor',
    everyMs: (hasFailed) => (hasFailed ? 30_000 : Number.POSITIVE_INFINITY),
    listen: (wake) => [
      bus.on('doctor', (replyTarget) => {
        waiting.push(replyTarget);
        wake();
      }),
    ],
    async work() {
      if (waiting.length === 0) return;
      const standing = [...(await reportedHealth(db, ['temporal'])), ...(await standingChecks(context))];
      const results = await examine(context, channels, db);
      const report = reportOf([...results, ...faultsBeyond(results, standing)]);
      const answered = [...waiting];
      await transact(db, async (tx) => {
        for (const replyTarget of answered) await announce(tx, replyTarget, report);
      });
      waiting.splice(0, answered.length);
    },
  };
}
