// Joins Kira's own variables and settings with those that each chat platform and model vendor declares.
import { z } from 'zod';
import { isChannelToken, isChatId } from '../../channels/configured.ts';
import { PLATFORMS } from '../../channels/platforms.ts';
import { configSchemaWith, section } from '../../core/config.ts';
import { baseEnvSchema, type Env } from '../../core/env.ts';
import { HOSTED_KEYS } from '../models/endpoints.ts';
import { VENDORS } from '../models/vendors.ts';
import { proxySecrets } from '../network/proxies.ts';

const platformVariables: object = Object.fromEntries(PLATFORMS.flatMap(({ env }) => Object.entries(env.shape)));
export const envSchema = z.object({ ...baseEnvSchema.shape, ...platformVariables });

const VENDOR_KEYS = [...VENDORS.values()].flatMap(({ keyVariable }) => keyVariable ?? []);

/** No command or MCP server may be given one of these variables. */
export const isKirasVariable = (name: string): boolean =>
  /^(KIRA_|TEMPORAL_|DATABASE_URL$)/.test(name) || VENDOR_KEYS.includes(name) || isChannelToken(name);

const SECRETS = [
  ...['KIRA_RUNNER_TOKEN', 'BRAVE_API_KEY', 'TRANSCRIPTION_API_KEY', ...HOSTED_KEYS, ...VENDOR_KEYS],
  ...['TEMPORAL_API_KEY', 'TEMPORAL_TLS_CLIENT_KEY_DATA', 'PGPASSWORD'],
];

/** Returns the values that must never show in a log or in what a tool returns. */
export function secretsOf(env: Env, variables: Record<string, string>): string[] {
  const password = env.DATABASE_URL?.match(/:\/\/[^:@/]*:(.+)@/)?.[1];
  const ofPlatforms = PLATFORMS.flatMap(({ secrets, tokenVariable }) => secrets?.(variables) ?? variables[tokenVariable]);
  return [env.KIRA_TOKEN, password, ...SECRETS.map((name) => variables[name]), ...ofPlatforms, ...proxySecrets(variables)].filter(
    (value) => value !== undefined,
  );
}

const CHAT_HELP = `write ${PLATFORMS.map(({ name, idName = 'chatId' }) => `"${name}:<${idName}>"`).join(', ')} or "dashboard"`;

function isChatName(text: string): boolean {
  const [, name, id = ''] = text.match(/^([a-z]+):(.+)$/) ?? [];
  return name ? isChatId(name, id) : text === 'dashboard';
}

export const configSchema = configSchemaWith({
  variableName: z
    .string()
    .regex(/^[A-Za-z_]\w*$/, 'give only the name of a variable, and put its value in .env')
    .refine(
      (name) => !isKirasVariable(name) && !/^(\w+_BOT_TOKEN\w*|PATH|HOME)$/.test(name),
      "commands cannot have Kira's own variables; use another name",
    ),
  channelList: z.array(z.string(CHAT_HELP).trim().refine(isChatName, CHAT_HELP)),
  platformSections: Object.fromEntries(PLATFORMS.flatMap(({ name, settings }) => (settings ? [[name, section(settings.shape)]] : []))),
});
