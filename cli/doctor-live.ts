// `kira doctor --live`: real calls to each model and channel, at a cost that is stated first.
import * as prompts from '@clack/prompts';
import { builtInSpecs } from '../activities/tools/registry.ts';
import type { Channel } from '../channels/channel.ts';
import { configuredChannels } from '../channels/configured.ts';
import { routesInUse } from '../core/agent.ts';
import { plural } from '../core/text.ts';
import type { CheckResult } from '../core/views/health.ts';
import { ownerOf } from '../features/chat/people.ts';
import { checkChannelLive } from '../features/health/live-channels.ts';
import { checkRouteLive, liveCost } from '../features/health/live-models.ts';
import { formatUsd } from '../features/models/prices.ts';
import { lackOf } from '../features/models/vendors.ts';
import { hasDatabase, withDatabase } from './database.ts';
import type { Installation } from './installation.ts';

const sum = (amounts: number[]): number => amounts.reduce((total, amount) => total + amount, 0);

/** An owner who has paired is in the database. The other checks say so if that is out of reach. */
async function ownersOf(installation: Installation, channels: Channel[]): Promise<(string | undefined)[]> {
  const listed = channels.map(({ allowedUsers }) => allowedUsers[0]);
  if (listed.every(Boolean) || !hasDatabase(installation)) return listed;
  return withDatabase(installation, (db) => Promise.all(channels.map((channel) => ownerOf(db, channel)))).catch(() => listed);
}

export async function liveChecks(installation: Installation): Promise<CheckResult[]> {
  const { settings } = installation;
  // The other checks name a route that lacks its key.
  const routes = routesInUse(settings.agents()).filter((route) => !lackOf(installation, route));
  const { channels } = await configuredChannels({ ...installation, config: settings.config });
  const tools = builtInSpecs();
  const costs = routes.map((route) => liveCost(installation, route, tools));
  const [likely, most] = (['likelyUsd', 'mostUsd'] as const).map((key) =>
    (Math.ceil(100 * sum(costs.map((cost) => cost[key]))) / 100).toFixed(2),
  );
  console.log(
    `This tries ${plural(routes.length, 'model')} with five calls each, and ${plural(channels.length, 'channel')} by sending you a message and a file.\n` +
      `It costs about $${likely}, and at most $${most}. No budget counts that.\n`,
  );
  if (process.stdin.isTTY && process.stdout.isTTY && (await prompts.confirm({ message: 'Go on?' })) !== true)
    return [{ name: 'live checks', status: 'warning', detail: 'They were not run.' }];

  const owners = await ownersOf(installation, channels);
  const [ofRoutes, ofChannels] = await Promise.all([
    Promise.all(routes.map((route) => checkRouteLive(installation, route, tools))),
    Promise.all(channels.map((channel, index) => checkChannelLive(channel, owners[index]))),
  ]);
  const detail = `${formatUsd(sum(ofRoutes.map(({ usd }) => usd)))}, on ${process.platform} ${process.arch}.`;
  return [...ofRoutes.flatMap(({ results }) => results), ...ofChannels.flat(), { name: 'cost of this test', status: 'ok', detail }];
}
