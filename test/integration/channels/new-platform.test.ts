// A minimal platform whose ids are not numbers, added to the list and to nothing else.
import { expect, test, vi } from 'vitest';
import { configuredChannels } from '../../../channels/configured.ts';
import { directAddress, sessionKey } from '../../../core/message.ts';
import { validate } from '../../../core/validate.ts';
import { addressOfOutput, outputChannelOf } from '../../../features/jobs/output.ts';
import { configSchema, envSchema, isKirasVariable, secretsOf } from '../../../features/settings/schemas.ts';

vi.mock('../../../channels/platforms.ts', async (original) => {
  const { z } = await import('zod');
  const channel = { name: 'pigeon', account: 'default', allowedUsers: ['ada'], listen: vi.fn(), render: vi.fn(), send: vi.fn() };
  const pigeon = {
    name: 'pigeon',
    env: z.object({ PIGEON_KEY: z.string().min(8, 'paste the whole key').optional() }),
    tokenVariable: 'PIGEON_KEY',
    chatId: /^[a-z]+$/,
    connect: async ({ env }) => (env.PIGEON_KEY ? [channel] : []),
  };
  return { PLATFORMS: [...(await original()).PLATFORMS, pigeon] };
});

const variables = { PIGEON_KEY: 'made-up-key' };
const configOf = (config) => validate(configSchema, config, 'config.yaml');

test('its variable is checked, masked, and kept from commands', () => {
  expect(() => validate(envSchema, { PIGEON_KEY: 'short' }, '.env')).toThrow('paste the whole key');
  expect(secretsOf(envSchema.parse(variables), variables)).toEqual(['made-up-key']);
  expect(isKirasVariable('PIGEON_KEY')).toBe(true);
  expect(() => configOf({ exec: { env: ['PIGEON_KEY'] } })).toThrow("Kira's own variables");
});

test("the settings hold each platform's ids to that platform's format", () => {
  const routed = (chat) => configOf({ routing: { task_channels: [chat] } }).routing.task_channels;
  expect(routed('pigeon:loft')).toEqual(['pigeon:loft']);
  for (const chat of ['pigeon:12', 'telegram:loft'])
    expect(() => routed(chat)).toThrow('write "telegram:<chatId>", "discord:<channelId>", "pigeon:<chatId>" or "dashboard"');
});

test("it connects only with its key, and a job's output finds its chats and threads", async () => {
  expect((await configuredChannels({ variables: {} })).channels).toEqual([]);
  const [channel] = (await configuredChannels({ variables })).channels;
  const chat = directAddress(channel, 'ada');
  expect(outputChannelOf(chat)).toBe('pigeon:ada');
  for (const address of [chat, { ...chat, threadId: 'nest' }])
    for (const name of [outputChannelOf(address), sessionKey(address)]) expect(addressOfOutput(name)).toEqual(address);
});
