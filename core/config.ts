// The shape of config.yaml.

import { z } from 'zod';
import { accountsSchema, secretVariablesOf } from './accounts.ts';
import { routeSchema } from './agent.ts';
import { address } from './env.ts';
import { parseHost } from './hosts.ts';
import { configuredJobSchema, scheduleSchema } from './jobs/definition.ts';
import { windowSchema } from './jobs/window.ts';
import { mcpServersSchema } from './mcp/config.ts';
import { variablesIn } from './mcp/references.ts';
import { mountsSchema } from './mounts.ts';
import { DAY, durationSchema, HOUR, hostTimeZone, timeZoneSchema } from './time.ts';

export const section = <Shape extends z.ZodRawShape>(shape: Shape) => z.preprocess((value) => value ?? {}, z.strictObject(shape));

const usd = z.number('use a number of US dollars, such as 10 or 2.50').min(0, 'use 0 or more');

const KEY_HELP = 'give the name of a variable, such as GROQ_API_KEY, and put the key itself in .env';
const vendorSchema = z.strictObject({
  url: address('http://localhost:8080/v1').refine((url) => !/^\w+:\/\/[^/]*@/.test(url), 'take the password out, and use key'),
  key: z
    .string()
    .regex(/^[A-Z][A-Z0-9_]*$/, KEY_HELP)
    .refine(
      (name) => !/^(KIRA_(RUNNER_)?TOKEN|TEMPORAL_\w+|DATABASE_URL|PGPASSWORD|\w+_BOT_TOKEN\w*)$/.test(name),
      "a vendor cannot have Kira's own secrets",
    )
    .optional(),
  free: z.boolean().optional(),
});

/** People write one host without brackets, or several in one pair of quotes. */
const splitAtCommas = (value: unknown): unknown[] =>
  [value].flat().flatMap((item) => (typeof item === 'string' ? item.split(',').filter((part) => part.trim()) : item));

const allowedHost = z.string().transform((text, context) => {
  const [, wildcard = '', rest = ''] = text.trim().match(/^(\*\.)?(.*)$/s) ?? [];
  const host = /^(https?:\/\/)?[^/]+\/?$/i.test(rest) && parseHost(rest);
  if (!host)
    context.issues.push({ code: 'custom', input: text, message: 'write a host alone, as in wttr.in, nas:8123 or "*.example.com"' });
  return wildcard + host;
});

/** These parts depend on the platforms and vendors that Kira has, which core/ does not know. */
interface ConfigParts {
  variableName: z.ZodType<string>;
  channelList: z.ZodType<string[]>;
  platformSections: object;
}

export const configSchemaWith = ({ variableName, channelList, platformSections }: ConfigParts) =>
  section({
    timezone: timeZoneSchema.default(hostTimeZone),
    bindings: z.array(z.strictObject({ match: z.string().trim().min(1).max(200), agent: z.string().trim() })).default([]),
    exec: section({
      sandbox: z.enum(['auto', 'bubblewrap', 'runner', 'none']).default('auto'),
      approval: z.enum(['auto', 'always', 'never']).default('auto'),
      network: z.boolean().default(true),
      env: z.array(variableName).default([]),
    }),
    workspace: section({ mounts: mountsSchema }),
    accounts: accountsSchema,
    guard: section({
      mode: z.enum(['ask', 'tell', 'off']).default('tell'),
      allow_hosts: z.preprocess(splitAtCommas, z.array(allowedHost)).default([]),
    }),
    approvals: section({ expire_after: durationSchema.prefault('1d') }),
    questions: section({ expire_after: durationSchema.refine((ms) => ms <= 365 * DAY, 'use at most 365d').prefault('3d') }),
    budget: section({
      daily_usd: usd.default(10),
      monthly_usd: usd.default(150),
      run_usd: usd.default(5),
      job_usd: usd.default(2),
      task_usd: usd.default(5),
      shared_usd: usd.default(1),
    }),
    prices: z
      .record(z.string(), z.strictObject({ input: usd, output: usd, cache_read: usd.optional(), cache_write: usd.optional() }))
      .default({}),
    vendors: z
      .record(z.string(), vendorSchema)
      .refine(
        (vendors) => Object.keys(vendors).every((name) => /^(?!(anthropic|brave|transcription)$)[a-z][a-z0-9_-]{0,39}$/.test(name)),
        'name each in lower-case letters, digits, - and _, and not anthropic, brave or transcription',
      )
      .default({}),
    embeddings: section({
      route: routeSchema
        .refine((route) => !route.startsWith('anthropic:'), 'Anthropic has no embedding model; use another vendor')
        .optional(),
      query_prefix: z.string().max(500).default(''),
      passage_prefix: z.string().max(500).default(''),
      min_similarity: z.number().min(-1, 'use -1 to 1').max(1, 'use -1 to 1').default(0.2),
      timeout: durationSchema.refine((ms) => ms <= 30_000, 'use at most 30s').prefault('1s'),
    }),
    routing: section({
      task_channels: channelList.default([]),
      auto_task_channels: channelList.default([]),
      auto_reply_channels: channelList.default([]),
      smart_router: channelList.optional(),
      choice_expires_after: durationSchema.prefault('10m'),
    }),
    tasks: section({
      timeout: durationSchema.refine((ms) => ms <= 2 * HOUR, 'use at most 2h').prefault('30m'),
      max_steps: z.int().min(1, 'use 1 or more').default(500),
    }),
    mcp: section({ servers: mcpServersSchema, prompt_characters: z.int().min(0, 'use 0 or more').default(24_000) }),
    context: section({ idle_after: durationSchema.prefault('1h') }),
    queue: z.enum(['wait', 'steer']).default('wait'),
    ...platformSections,
    health: section({
      every: durationSchema.prefault('5s'),
      stuck_after: durationSchema.prefault('2m'),
      report_after: durationSchema.prefault('1m'),
    }),
    retention: section({
      events: durationSchema.prefault('7d'),
      traces: durationSchema.prefault('90d'),
      routine_runs: durationSchema.optional(),
      files: durationSchema.prefault('30d'),
      files_mb: z.int().min(0).max(1_000_000).default(1024),
    }),
    bridges: section({ down_after: durationSchema.prefault('5m') }),
    transcription: section({
      url: z.url({ protocol: /^https?$/, error: 'use a full address, such as https://api.openai.com/v1' }).optional(),
      model: z.string().optional(),
    }),
    web: section({
      allow_hosts: z.array(z.string().trim().toLowerCase()).default([]),
      search: z.enum(['auto', 'searxng', 'brave', 'anthropic']).default('auto'),
    }),
    jobs: z
      .array(configuredJobSchema)
      .refine((jobs) => new Set(jobs.map(({ name }) => name.toLowerCase())).size === jobs.length, 'give each job a name of its own')
      .default([]),
    cron: section({
      active_window: windowSchema('08:00', '23:00'),
      snooze: durationSchema.prefault('1h'),
      retry_waits: z.array(durationSchema).prefault(['30s', '2m', '10m']),
      max_duration: durationSchema.refine((ms) => ms <= HOUR, 'use at most 1h').prefault('30m'),
    }),
    heartbeat: section({
      enabled: z.boolean().default(true),
      every: durationSchema.prefault('30m'),
      quiet_hours: windowSchema('23:00', '08:00'),
    }),
    memory: section({
      consolidate: scheduleSchema.optional(),
      watch: z.boolean().default(true),
      scan_every: durationSchema.prefault('15s'),
    }),
    retry: section({
      waits: z.array(durationSchema).prefault(['1s', '2s', '4s']),
      silence: durationSchema.refine((ms) => ms <= HOUR, 'use at most 1h').prefault('90s'),
      outage_every: durationSchema.prefault('30s'),
      outage_for: durationSchema.prefault('10m'),
      resume_after: durationSchema.prefault('15m'),
    }),
  }).check(({ value, issues }) => {
    if (issues.length > 0) return;
    const secrets = secretVariablesOf(value.accounts);
    const refuse = (path: string[], names: string[], who: string): void => {
      for (const name of secrets.filter((secret) => names.includes(secret)))
        issues.push({ code: 'custom', input: undefined, path, message: `${who} cannot have ${name}, which is an account's secret` });
    };
    refuse(['exec', 'env'], value.exec.env, 'commands');
    for (const { name, target } of value.mcp.servers) refuse(['mcp', 'servers', name], variablesIn(target), 'a server');
  });

export type Config = z.infer<ReturnType<typeof configSchemaWith>>;
