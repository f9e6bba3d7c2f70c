// Connects to an account's IMAP server, and finds its folders.
import type { ImapFlow, ImapFlowOptions, ListResponse } from 'imapflow';
import { type Account, isLoopbackName } from '../../core/accounts.ts';
import { codeOf, messageOf, TransientError, UserError } from '../../core/errors.ts';
import { isOutage } from '../../store/db.ts';
import { LoginRefused, logIn } from '../accounts/login.ts';
import type { Context } from '../context.ts';
import { proxyFor } from '../network/outbound.ts';
import { hostOf } from '../network/proxies.ts';

export interface Mailbox {
  account: Account;
  client: ImapFlow;
}

export const CONNECT_MS = 20_000;

const PORTS: Record<string, number> = { 'imap:': 143, 'imaps:': 993, 'smtp:': 587, 'smtps:': 465 };

export interface Server {
  host: string;
  port: number;
  secure: boolean;
  /** A plain connection must upgrade to TLS before the login, except on loopback. */
  mustUpgrade: boolean;
  proxy?: URL;
}

export function serverAt(address: string): Server {
  const url = new URL(address);
  const [port, secure] = [Number(url.port) || (PORTS[url.protocol] ?? 0), url.protocol.endsWith('s:')];
  const proxy = proxyFor(new URL(`https://${url.hostname}:${port}`));
  return { host: hostOf(url), port, secure, mustUpgrade: !secure && !isLoopbackName(url.hostname), proxy };
}

const reasonOf = (error: unknown): string => Object(error).responseText ?? codeOf(error) ?? messageOf(error);

/** These say that the server cannot take a login now, and not that it is wrong. Gmail says it in words alone. */
const TRANSIENT = /^(UNAVAILABLE|LIMIT|INUSE|SERVERBUG|THROTTLED|OVERQUOTA) |too many (simultaneous )?connections|bandwidth limits/i;

/** The connection is closed when `signal` aborts. */
export function connectImap(context: Context, account: Account, signal: AbortSignal, options: ImapFlowOptions): Promise<ImapFlow> {
  const { host, port, secure, mustUpgrade, proxy } = serverAt(account.imap ?? '');
  return logIn(context, account, 'imap', async (login) => {
    const { ImapFlow } = await import('imapflow');
    const auth = 'password' in login ? { user: login.user, pass: login.password } : login;
    const tls = secure ? { secure } : { secure, doSTARTTLS: mustUpgrade };
    const client = new ImapFlow({ host, port, ...tls, auth, proxy: proxy?.href, logger: false, connectionTimeout: CONNECT_MS, ...options });
    // The command that is waiting is rejected too.
    client.on('error', (err) => context.log.debug({ err, account: account.name }, 'An IMAP connection failed'));
    signal.throwIfAborted();
    const close = (): void => client.close();
    signal.addEventListener('abort', close);
    client.on('close', () => signal.removeEventListener('abort', close));
    await client.connect().catch((error) => {
      client.close();
      if (error.authenticationFailed && !TRANSIENT.test(`${error.serverResponseCode} ${reasonOf(error)}`))
        throw new LoginRefused(reasonOf(error));
      const text = `the mail server of ${account.name} could not be reached (${error.tlsFailed ? messageOf(error) : reasonOf(error)}).`;
      throw error.tlsFailed || /CERT/.test(codeOf(error) ?? '') ? new UserError(text) : new TransientError(text);
    });
    return client;
  });
}

/** The connection ends with LOGOUT and never with CLOSE, which would expunge. */
export async function withMailbox<T>(
  context: Context,
  account: Account,
  signal: AbortSignal,
  use: (mailbox: Mailbox) => Promise<T>,
): Promise<T> {
  const client = await connectImap(context, account, signal, { disableAutoIdle: true });
  try {
    return await use({ account, client });
  } catch (error) {
    if (error instanceof UserError || error instanceof TransientError || signal.aborted) throw error;
    if (!client.usable) throw new TransientError(`the connection to the mail server of ${account.name} was lost.`);
    throw isOutage(error) || !Object(error).responseStatus
      ? error
      : new UserError(`the mail server of ${account.name} refused: ${reasonOf(error)}`);
  } finally {
    void client.logout().catch(() => client.close());
  }
}

/** The library reports a refused command, and a lost connection, by returning nothing. */
export function checked<T>(result: T | false | undefined, what: string): T {
  if (result === false || result === undefined) throw new TransientError(`the mail server did not ${what}.`);
  return result;
}

export const foldersOf = async ({ client }: Mailbox): Promise<ListResponse[]> =>
  (await client.list()).filter(({ flags }) => !flags.has('\\Noselect') && !flags.has('\\NonExistent'));

export type Role = 'Sent' | 'Drafts' | 'Trash' | 'Archive';

/** Gmail has no archive but its folder of all mail. */
const withRole = (folders: ListResponse[], role: string): ListResponse | undefined =>
  folders.find(({ specialUse }) => specialUse?.toLowerCase() === `\\${role.toLowerCase()}`) ??
  folders.find(({ specialUse }) => role.toLowerCase() === 'archive' && specialUse === '\\All');

/** The folder that has this role, whatever its language. One that is missing is made. */
export async function folderFor(mailbox: Mailbox, role: Role): Promise<string> {
  return withRole(await foldersOf(mailbox), role)?.path ?? (await mailbox.client.mailboxCreate(role)).path;
}

/** By its path, its own name or its role, in either case. */
export function folderNamed(folders: ListResponse[], wanted: string): string | undefined {
  const isIt = (name: string): boolean => name.normalize().toLowerCase() === wanted.trim().normalize().toLowerCase();
  const [named, ...others] = folders.filter(({ name }) => isIt(name));
  return (folders.find(({ path }) => isIt(path)) ?? (others.length === 0 ? named : undefined) ?? withRole(folders, wanted))?.path;
}

export const noSuchFolder = (folders: ListResponse[], wanted: string): UserError =>
  new UserError(`there is no folder "${wanted}". There is: ${folders.map(({ path }) => path).join(', ')}.`, 'not_found');
