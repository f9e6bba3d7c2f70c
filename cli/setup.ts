// `kira setup` asks for what Kira needs, verifies it with a real call, and saves it.

import * as prompts from '@clack/prompts';
import { createApi, describeError } from '../channels/telegram/api.ts';
import { telegram } from '../channels/telegram/platform.ts';
import { isAnthropic, MAIN_AGENT, routeSchema } from '../core/agent.ts';
import type { Env } from '../core/env.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { timeZoneSchema } from '../core/time.ts';
import { validate } from '../core/validate.ts';
import { verifyKey } from '../features/models/anthropic/client.ts';
import { HOSTED_KEYS, HOSTED_VENDORS } from '../features/models/endpoints.ts';
import { isUnpriced } from '../features/models/prices.ts';
import type { VendorSources } from '../features/models/vendor.ts';
import { keyVariableOf, vendorFor } from '../features/models/vendors.ts';
import { useProxies } from '../features/network/outbound.ts';
import { readEnvironment, updateEnvFile, type Variables } from '../features/settings/environment.ts';
import { agentFile, openHome, writeStarterConfig } from '../features/settings/home.ts';
import { envSchema } from '../features/settings/schemas.ts';
import { openSettings } from '../features/settings/settings.ts';
import { setYamlKey } from '../features/settings/yaml.ts';
import { errorLog } from './log.ts';
import { ask, secretQuestion } from './questions.ts';

const isYes = (answer: string): boolean => /^y(es)?$/i.test(answer);

async function verifyNewKey(env: Env, key: string): Promise<string> {
  if (!key) return 'No Anthropic key.';
  const { ANTHROPIC_API_KEY } = validate(envSchema, { ANTHROPIC_API_KEY: key }, 'The key', { showValues: false });
  return verifyKey({ ...env, ANTHROPIC_API_KEY }).catch((error) => {
    throw new UserError(/refused the API key/.test(messageOf(error)) ? 'Anthropic refused that key.' : messageOf(error));
  });
}

async function verifyRoute(sources: VendorSources, route: string): Promise<string> {
  if (!route || isAnthropic(route))
    throw new UserError(
      "Kira needs a key or another vendor's model. For Anthropic, make a key in the Claude Console, and run setup again.",
    );
  validate(routeSchema, route, 'The model', { showValues: false });
  const variable = keyVariableOf(sources, route);
  return variable ? `It takes ${variable}.` : vendorFor(route).verifyCredentials(sources, [route]);
}

/** Returns the variables to save, and the main agent's routes if they must change. */
async function askForModel(sources: VendorSources, routes: string[]): Promise<{ keys: Variables; routes?: string[] }> {
  const { env, variables } = sources;
  const key = await ask({
    ...secretQuestion(variables.ANTHROPIC_API_KEY, 'Your Anthropic API key', ' (Enter for another vendor, or a local model)'),
    verify: (answer) => verifyNewKey(env, answer),
  });
  const keys: Variables = key ? { ANTHROPIC_API_KEY: key } : {};
  if (key && routes.some(isAnthropic)) return { keys };

  const current = routes.find((route) => !isAnthropic(route));
  const route = await ask({
    message: `The model, as <vendor>:<model> with ${HOSTED_VENDORS.join(', ')} or ollama${current ? ` (Enter for ${current})` : ''}`,
    fallback: current,
    verify: async (answer) =>
      key && isAnthropic(answer) ? `Kira will use ${validate(routeSchema, answer, 'The model')}.` : verifyRoute(sources, answer),
  });
  const variable = keyVariableOf(sources, route);
  if (variable && !keys[variable])
    keys[variable] = await ask({
      ...secretQuestion(variables[variable], `Your ${variable}`),
      verify: (answer) =>
        vendorFor(route)
          .verifyCredentials({ ...sources, variables: { ...variables, [variable]: answer } }, [route])
          .catch((error) => {
            throw new UserError(!answer || /refused the API key/.test(messageOf(error)) ? 'That key does not work.' : messageOf(error));
          }),
    });
  if (isUnpriced(sources, route))
    prompts.log.warn(`${route} has no price, so it counts at a high one. Add it under prices in config.yaml.`);
  return { keys, routes: route === current ? undefined : [route] };
}

async function verifyToken(variables: Variables, token: string): Promise<string> {
  if (!token) return 'No bot for now. The dashboard works without one.';
  const env = validate(telegram.env, { ...variables, TELEGRAM_BOT_TOKEN: token }, 'The token', { showValues: false });
  const bot = await createApi(token, env.TELEGRAM_API_ROOT)
    .getMe()
    .catch((error) => {
      throw new UserError(`That bot token does not work. ${describeError(error)}.`);
    });
  return `The bot is @${bot.username}.`;
}

export async function setup(): Promise<void> {
  const home = await openHome(process.env.KIRA_HOME);
  // Setup is how a broken key or token gets replaced, so those must not stop it from starting.
  const { env, variables } = readEnvironment(home, process.env, ['ANTHROPIC_API_KEY', ...HOSTED_KEYS, 'TELEGRAM_BOT_TOKEN']);
  const log = errorLog();
  await useProxies(variables, log);
  const settings = openSettings(home, log);
  const { timezone, heartbeat } = settings.config();

  prompts.intro(`Setting up Kira in ${home.root}`);
  const { keys, routes } = await askForModel({ env, variables, settings }, settings.agent(MAIN_AGENT).routes);
  const token = await ask({
    ...secretQuestion(variables.TELEGRAM_BOT_TOKEN, 'Your Telegram bot token, from @BotFather', ' (Enter skips)'),
    verify: (answer) => verifyToken(variables, answer),
  });
  const zone = await ask({
    message: `Your time zone (Enter for ${timezone})`,
    fallback: timezone,
    verify: async (answer) => `Times will be in ${validate(timeZoneSchema, answer, 'The time zone')}.`,
  });

  const quiet =
    !heartbeat.quiet_hours &&
    (await ask({
      message: 'Keep the heartbeat quiet from 23:00 to 08:00? (Enter for yes)',
      fallback: 'yes',
      verify: async (answer) => (isYes(answer) ? 'Quiet from 23:00 to 08:00.' : 'No quiet hours.'),
    }));

  const changes: Variables = { ...keys, ...(token && { TELEGRAM_BOT_TOKEN: token }) };
  await updateEnvFile(home, changes);
  await writeStarterConfig(home);
  if (routes) {
    await setYamlKey(agentFile(home, MAIN_AGENT), ['routes'], routes);
  }
  await setYamlKey(home.config, ['timezone'], zone);
  if (quiet && isYes(quiet)) await setYamlKey(home.config, ['heartbeat', 'quiet_hours'], { start: '23:00', end: '08:00' });
  for (const [name, value] of Object.entries(changes))
    if (process.env[name] && process.env[name] !== value)
      prompts.log.warn(`${name} is also set in your shell, and that one wins. Unset it.`);
  prompts.outro(`Saved ${home.env}. Start Kira if it is not running.`);
}
