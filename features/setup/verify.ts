// Verifies a key, a token or a password by a real call, before it is saved. Each resolves to a line for the owner, or rejects with the remedy.
import { connectPlatform } from '../../channels/configured.ts';
import type { Platform } from '../../channels/platform.ts';
import { type Account, SERVICES, type Service } from '../../core/accounts.ts';
import { vendorOf } from '../../core/agent.ts';
import { codeOf, messageOf, UserError } from '../../core/errors.ts';
import { listInWords, maskSecrets } from '../../core/text.ts';
import { validate } from '../../core/validate.ts';
import { LoginRefused, logIn } from '../accounts/login.ts';
import { agendaOf } from '../calendar/agenda.ts';
import { collectionsOf } from '../calendar/collections.ts';
import type { Context } from '../context.ts';
import { runCheck } from '../health/doctor.ts';
import { connectImap } from '../mail/imap.ts';
import { connectSmtp } from '../mail/send.ts';
import { lackOf, vendorFor } from '../models/vendors.ts';
import type { Variables } from '../settings/environment.ts';
import { envSchema } from '../settings/schemas.ts';

const inTime = (): AbortSignal => AbortSignal.timeout(20_000);

/** The context as it would be with these variables. */
export function withVariables(context: Context, changes: Variables): Context {
  const variables = { ...context.variables, ...changes };
  const env = { ...context.env, ...validate(envSchema, variables, 'Not saved', { showValues: false }), KIRA_TOKEN: context.env.KIRA_TOKEN };
  return { ...context, env, variables, secrets: () => [...context.secrets(), ...Object.values(changes)] };
}

/** Turns any failure of `verify` into a refusal that holds no secret. */
export async function verifyOrRefuse({ secrets }: Context, verify: () => Promise<string>): Promise<string> {
  const { status, detail } = await runCheck('', verify);
  if (status === 'ok') return detail;
  throw new UserError(
    /refused the API key/.test(detail) ? 'That key was refused. Check that you have copied all of it.' : maskSecrets(detail, secrets()),
  );
}

export async function verifyRoute(context: Context, route: string): Promise<string> {
  const lack = lackOf(context, route);
  if (lack) throw new UserError(`${lack}, so Kira could not use ${vendorOf(route)}.`);
  return vendorFor(route).verifyCredentials(context, [route]);
}

export async function verifyToken({ variables, settings, log }: Context, platform: Platform): Promise<string> {
  const channels = await connectPlatform(platform, { variables, config: settings.config, log });
  return (await Promise.all(channels.map((channel) => channel.verifyCredentials?.(inTime())))).join(' ');
}

const SERVICE_NAMES = {
  imap: 'reading mail',
  smtp: 'sending mail',
  caldav: 'the calendar',
  carddav: 'contacts',
  ics: 'the read-only calendar',
};

function tryService(context: Context, account: Account, service: Service): Promise<unknown> {
  if (service === 'ics') return agendaOf(context, [{ ...account, caldav: undefined }], Date.now(), Date.now(), inTime());
  if (service === 'imap') return connectImap(context, account, inTime(), {}).then((client) => client.close());
  if (service === 'smtp') return logIn(context, account, service, (login) => connectSmtp(account, login)).then((open) => open.close());
  return collectionsOf({ context, account, service, signal: inTime() });
}

/** It stops at the first refusal, so a wrong password is tried once. A password that is good for mail may not cover the rest. */
export async function verifyAccount(context: Context, account: Account): Promise<string> {
  const services = SERVICES.filter((each) => account[each] && !account.oauth?.services.includes(each));
  const [working, failing]: [string[], string[]] = [[], []];
  for (const service of services)
    try {
      await tryService(context, { ...account, isTrial: true }, service);
      working.push(SERVICE_NAMES[service]);
    } catch (error) {
      const reason =
        error instanceof LoginRefused ? 'the password was refused. Gmail, iCloud and Fastmail need an app password.' : messageOf(error);
      failing.push(`It did not work for ${SERVICE_NAMES[service]}: ${reason}`);
      if (working.length === 0) throw new UserError(failing.join());
    }
  return [working.length > 0 && `It works for ${listInWords(working)}.`, ...failing].filter(Boolean).join(' ');
}

async function statusOf(service: string, url: string, headers: Record<string, string>): Promise<number> {
  const response = await fetch(url, { headers, redirect: 'manual', signal: inTime() }).catch((error) => {
    throw new UserError(`${service} did not answer (${codeOf(error) ?? messageOf(error)}).`);
  });
  await response.body?.cancel();
  return response.status;
}

/** Brave has no free call, so this is one search. */
export async function verifyBrave({ env }: Context): Promise<string> {
  const status = await statusOf('Brave', `${env.BRAVE_BASE_URL}/res/v1/web/search?q=kira&count=1`, {
    'x-subscription-token': env.BRAVE_API_KEY ?? '',
  });
  if (status !== 200) throw new UserError(`Brave refused the key (${status}).`);
  return 'Brave accepts the key.';
}

/** A server that only transcribes lists no models, so any answer but a refusal of the key will do. */
export async function verifyVoice({ env, settings }: Context): Promise<string> {
  const [{ url }, key] = [settings.config().transcription, env.TRANSCRIPTION_API_KEY];
  if (!url) return 'It is tried once the address of the service is set.';
  const base = url.replace(/(\/audio\/transcriptions)?\/*$/, '');
  const status = await statusOf('The transcription service', `${base}/models`, key ? { authorization: `Bearer ${key}` } : {});
  if (key && status === 401) throw new UserError('The transcription service refused the key.');
  return 'The transcription service answers.';
}
