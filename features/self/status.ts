// How Kira stands, in words for the model. Each list is cut, and whatever may quote a server or a stranger is fenced.
import { routesOf } from '../../core/agent.ts';
import { dashboardUrl } from '../../core/env.ts';
import { channelName } from '../../core/message.ts';
import { spaceOf } from '../../core/scope.ts';
import { shortId } from '../../core/tasks.ts';
import { clip, oneLine } from '../../core/text.ts';
import { packageVersion } from '../../store/package.ts';
import { listAccounts } from '../accounts/state.ts';
import { raisedToday } from '../budgets/raises.ts';
import { spentSince } from '../budgets/usage.ts';
import type { Context } from '../context.ts';
import { fenced } from '../documents/fence.ts';
import { knownChats } from '../guests/names.ts';
import { listPairingRequests } from '../guests/pairing.ts';
import { standingChecks } from '../health/overview.ts';
import { openIncidents } from '../incidents/incidents.ts';
import { outlineJobs } from '../jobs/describe.ts';
import { listJobs } from '../jobs/jobs.ts';
import { formatUsd } from '../models/prices.ts';
import type { Run } from '../runs/runs.ts';
import { runningAndLatestTasks } from '../tasks/tasks.ts';

const LISTED = 12;
const LINE_CHARACTERS = 350;

function list(title: string, lines: string[], total = lines.length): string {
  const shown = lines.slice(0, LISTED).map((line) => `- ${clip(oneLine(line), LINE_CHARACTERS)}`);
  return total > 0 ? [`${title}:`, ...shown, ...(total > LISTED ? [`- and ${total - LISTED} more`] : [])].join('\n') : `${title}: none.`;
}

async function spending({ db, settings }: Context): Promise<string> {
  const { budget, timezone } = settings.config();
  const [today, month] = await Promise.all([spentSince(db, 'day', timezone, null), spentSince(db, 'month', timezone, null)]);
  const listed = (limits: object): string =>
    Object.entries(limits)
      .map(([key, usd]) => `${key} ${formatUsd(usd)}`)
      .join(', ');
  const raised = listed(await raisedToday(db, settings.config()));
  return `Spent: ${formatUsd(today)} today, ${formatUsd(month)} this month. Budgets: ${listed(budget)}.${raised && ` Raised for today: ${raised}.`}`;
}

async function health(context: Context): Promise<string> {
  const [checks, incidents] = await Promise.all([standingChecks(context), openIncidents(context.db)]);
  const faults = checks
    .filter(({ status }) => status !== 'ok')
    // That check holds the code by which anyone could become the owner.
    .map(({ name, status, detail }) => `${name}, ${status}: ${name === 'owner' ? 'A bot has no owner yet. See Settings.' : detail}`);
  return list('Health problems', [...faults, ...incidents.map(({ title, diagnosis, remedy }) => `${title}. ${diagnosis} ${remedy}`)]);
}

async function work({ db, settings }: Context, space: string): Promise<string> {
  const [jobs, tasks] = await Promise.all([listJobs(db, space), runningAndLatestTasks(db, { space, limit: 5 })]);
  const first = jobs.toSorted((a, b) => b.failures - a.failures || Number(b.enabled) - Number(a.enabled)).slice(0, LISTED);
  const lines = tasks.map(({ id, status, title }) => `${shortId(id)} ${status}: ${title}`);
  return `${list('Jobs', await outlineJobs(settings.config(), db, first), jobs.length)}\n${list('Running and latest tasks', lines)}`;
}

async function people(context: Context): Promise<string> {
  const [chats, requests] = await Promise.all([knownChats(context, context.db), listPairingRequests(context.db)]);
  const asking = requests.map(({ name, channel }) => `${name} asks to be let in on ${channel}`);
  return list('Guests and groups', [...chats.map(({ id, name }) => `${name} (${id})`), ...asking]);
}

async function accounts(context: Context): Promise<string> {
  const lines = (await listAccounts(context)).map(
    ({ name, address, services, state, detail }) => `${name} ${address} (${services.join(', ')}): ${state}. ${detail}`,
  );
  return list('Accounts', lines);
}

export async function describeStatus(context: Context, { scope, route }: Pick<Run, 'scope' | 'route'>): Promise<string> {
  const { settings, env, channels } = context;
  const [{ timezone, guard, heartbeat, mcp }, agent] = [settings.config(), settings.agent(scope.agent)];
  const names = (all: string[]): string => clip(all.join(', '), LINE_CHARACTERS) || 'none';
  const [spent, ...lists] = await Promise.all([
    spending(context),
    health(context),
    work(context, spaceOf(scope)),
    people(context),
    accounts(context),
  ]);
  return [
    `Kira ${packageVersion()}. Dashboard: ${dashboardUrl(env)}`,
    `You are the agent ${agent.id}, of: ${names(settings.agents().map(({ id }) => id))}.`,
    `Models, in order: ${names(routesOf(agent, route))}. For summaries: ${names(agent.side_routes)}.`,
    spent,
    `Time zone: ${timezone}. Guard: ${guard.mode}. Heartbeat: ${heartbeat.enabled ? 'on' : 'off'}.`,
    `Channels: ${names(channels.map(channelName))}. MCP servers: ${names(mcp.servers.map(({ name }) => name))}.`,
    fenced("Kira's records, which may quote servers and other people", lists.join('\n')),
  ].join('\n');
}
