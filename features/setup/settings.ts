// What Settings shows, and its changes. One that names a model or a service is verified first.
import { PLATFORMS } from '../../channels/platforms.ts';
import { routesInUse } from '../../core/agent.ts';
import type { ModelView, PlatformView, SettingChange, SettingsView } from '../../core/views/settings.ts';
import { ownerCode, ownerOf } from '../chat/people.ts';
import type { Context } from '../context.ts';
import { isUnpriced, OFFERED_ROUTES, priceIn } from '../models/prices.ts';
import { draftSettings, isManaged, writeSettings, writtenSetting } from '../settings/change.ts';
import { vendorsOf } from './secrets.ts';
import { verifyOrRefuse, verifyRoute, verifyVoice } from './verify.ts';

function modelsOf(context: Context): ModelView[] {
  const inUse = routesInUse(context.settings.agents());
  return [...new Set([...OFFERED_ROUTES, ...inUse])].map((route) => {
    const price = priceIn(context, route);
    return { route, price: price ? { input: price.input, output: price.output } : null, isInUse: inUse.includes(route) };
  });
}

function platformsOf({ db, channels }: Context): Promise<PlatformView[]> {
  return Promise.all(
    PLATFORMS.map(async ({ name, tokenVariable }) => {
      const channel = channels.find((known) => known.name === name);
      const hasOwner = Boolean(channel && (await ownerOf(db, channel)));
      return {
        name,
        token: tokenVariable,
        isConnected: Boolean(channel),
        hasOwner,
        code: channel && !hasOwner ? await ownerCode(db, name) : null,
      };
    }),
  );
}

export async function settingsView(context: Context): Promise<SettingsView> {
  const { home, settings } = context;
  const whole = settings.config();
  const { timezone, budget, guard, approvals, questions, heartbeat, cron, transcription, exec, bindings } = whole;
  const sections = Object.fromEntries(PLATFORMS.map(({ name }) => [name, Reflect.get(whole, name)]));
  return {
    isReadOnly: await isManaged(home),
    config: { timezone, budget, guard, approvals, questions, heartbeat, cron, transcription, exec, bindings, ...sections },
    // A file that cannot be read is among the problems.
    isTimezoneSet: (await writtenSetting(home, 'timezone').catch(() => timezone)) !== null,
    problems: settings.problems(),
    vendors: vendorsOf(context),
    models: modelsOf(context),
    platforms: await platformsOf(context),
  };
}

/** Resolves to a line for the owner. */
export async function saveSettings(context: Context, changes: SettingChange[]): Promise<string> {
  const { home, settings } = context;
  const { config = settings.config(), agents } = await draftSettings(home, changes);
  const trial: Context = { ...context, settings: { ...settings, config: () => config } };
  const known = routesInUse(settings.agents());
  const added = agents
    .flatMap(({ routes = [], side_routes = [] }) => [...routes, ...side_routes])
    .filter((route) => !known.includes(route));
  const verifications = [...new Set(added)].map((route) => () => verifyRoute(trial, route));
  if (config.transcription.url && config.transcription.url !== settings.config().transcription.url)
    verifications.push(() => verifyVoice(trial));
  const outcomes = new Set(await Promise.all(verifications.map((verify) => verifyOrRefuse(trial, verify))));
  await writeSettings(context, changes);
  const doubts = added
    .filter((route) => isUnpriced(trial, route))
    .map((route) => `Kira does not know ${route}, so check its name and set its price.`);
  return ['Saved.', ...outcomes, ...doubts].join(' ');
}
