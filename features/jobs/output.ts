// Where a job's output goes.

import { isChatId } from '../../channels/configured.ts';
import { type Address, channelFor, chatKey, MAIN_SESSION, sessionKey } from '../../core/message.ts';
import type { Sql, Tx } from '../../store/db.ts';
import { sessionAt } from '../chat/bindings.ts';
import { currentAddress, firstAddress } from '../chat/chats.ts';
import type { ReplyTarget } from '../chat/messages.ts';
import { ownersAddresses, ownersReplyTarget } from '../chat/owner.ts';
import { roleOf } from '../chat/people.ts';
import { currentConversation, findSession, touchSession } from '../chat/sessions.ts';
import type { Context } from '../context.ts';
import type { Recipient } from '../guard/actions.ts';
import type { Job } from './jobs.ts';

/** `<channel>:<chatId>`, with `:<thread>` after it for a topic, and the account before it if that is not the default. */
export const outputChannelOf = (address: Address | null): string => (address ? sessionKey(address).replace(':default:', ':') : 'dashboard');

/** Undefined for `dashboard` and `silent`. */
export function addressOfOutput(outputChannel: string): Address | undefined {
  const [channel = '', ...rest] = outputChannel.split(':');
  const [account = '', chatId, threadId] = rest[0] !== 'default' && isChatId(channel, rest[0] ?? '') ? ['default', ...rest] : rest;
  return chatId ? { channel, account, chatId, ...(threadId && { threadId }) } : undefined;
}

/** The chat that a job's output shows in. A shared job's is always its own session. */
export async function replyTargetOf(
  context: Context,
  tx: Tx,
  { outputChannel, scope }: Pick<Job, 'outputChannel' | 'scope'>,
): Promise<ReplyTarget> {
  const named = addressOfOutput(outputChannel);
  // Output is addressed to the chat's first id, as replies are, so that both share one queue and one pace.
  const address = named ? await firstAddress(tx.sql, named) : null;
  if (scope.shared || !address) {
    const sessionId = scope.shared ?? MAIN_SESSION;
    return { sessionId, conversationId: await currentConversation(tx.sql, sessionId), address };
  }
  const isOwners = (await ownersAddresses(context, tx.sql)).some((owners) => chatKey(owners) === chatKey(address));
  const wanted = sessionAt(context, address, address.chatId, isOwners, await currentAddress(tx.sql, address));
  const session = (await findSession(tx.sql, wanted.id)) ?? (await touchSession(tx, wanted));
  return { sessionId: session.id, conversationId: session.conversationId, address };
}

/** Whom a job writes to, unless that is the owner or the shared chat that made it. */
export async function recipientOf(
  context: Context,
  sql: Sql,
  { outputChannel, scope }: Pick<Job, 'outputChannel' | 'scope'>,
): Promise<Recipient | undefined> {
  const address = addressOfOutput(outputChannel);
  if (!address || scope.shared || (await ownersAddresses(context, sql)).some((owners) => chatKey(owners) === chatKey(address)))
    return undefined;
  const title = (await findSession(sql, sessionKey(await firstAddress(sql, address))))?.title;
  // Anyone can choose any name, so the chat's id goes with it.
  return { id: outputChannel, name: title ? `${title} (${outputChannel})` : outputChannel };
}

/** The id of the newest outbox row that waits for this chat. */
export async function latestRowFor(sql: Sql, address: Address): Promise<number | null> {
  const [row] = await sql<{ id: number }[]>`select max(id) as id from outbox where chat = ${chatKey(address)} and closed_at is null`;
  return row?.id ?? null;
}

/** Output that waits for a chat to which the job no longer goes does not count, since that chat may never come back. */
export async function hasUnsentOutput(sql: Sql, { lastMailId, outputChannel }: Job): Promise<boolean> {
  const address = addressOfOutput(outputChannel);
  if (!address || lastMailId === null) return false;
  const chat = chatKey(await firstAddress(sql, address));
  return (await sql`select from outbox where id = ${lastMailId} and chat = ${chat} and closed_at is null`).length > 0;
}

export async function isStillSending(sql: Sql, jobRunId: number): Promise<boolean> {
  return (await sql`select from outbox where closed_at is null and job_run_id = ${jobRunId} limit 1`).length > 0;
}

/** Whether this is the session of a guest or a group that is no longer allowed. */
export async function isShutOut({ channels }: Context, sql: Sql, sessionId: string | null): Promise<boolean> {
  const address = addressOfOutput(sessionId ?? '');
  const channel = address && channelFor(channels, address);
  if (!channel) return false;
  const ids = [address.chatId, (await currentAddress(sql, address)).chatId];
  if (await roleOf(sql, channel, address.chatId)) return false;
  // Where every chat counts as listed, so does that of a guest who was removed. A platform that is out of reach shuts nobody out.
  return !ids.some((id) => channel.isListed?.(id)) || (await channel.isGroup?.(address.chatId).catch(() => true)) === false;
}

/** A job's failure is reported in the shared chat that made the job, or else to the owner. */
export const alertTargetOf = (context: Context, tx: Tx, job: Job): Promise<ReplyTarget> =>
  job.scope.shared ? replyTargetOf(context, tx, job) : ownersReplyTarget(context, tx.sql);
