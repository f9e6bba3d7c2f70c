// The monitor runs the health checks at every tick. Each edge and worker has this loop, and only the one that holds the claim
// runs the checks, so that an edge can report a dead worker and a worker a dead edge.
import { randomUUID } from 'node:crypto';
import type { Client } from '@temporalio/client';
import { type Channel, SendError } from '../../channels/channel.ts';
import { messageOf } from '../../core/errors.ts';
import { type Address, channelFor, channelName, chatKey, sendingName } from '../../core/message.ts';
import { formatDuration } from '../../core/time.ts';
import type { CheckResult } from '../../core/views/health.ts';
import { createWakeup } from '../../core/wakeup.ts';
import { transact } from '../../store/db.ts';
import { createRest, type Rest } from '../../store/rest.ts';
import { announce, clearNotice, isFirstNotice } from '../chat/messages.ts';
import { chatsWithUnsent } from '../chat/outbox.ts';
import { ownersAddresses, ownersReplyTarget } from '../chat/owner.ts';
import type { Context } from '../context.ts';
import { recordPostgresOutage } from '../incidents/incidents.ts';
import { allReportedHealth, BACKUP_HEALTH, failingSince, MONITORED, probeServers, reportHealth } from '../incidents/status.ts';
import { fallbackAddress, outageOf } from '../outbox/reroute.ts';
import { type Monitor, type MonitorResult, runMonitorChecks } from './checks.ts';
import { updateIncidents } from './incidents.ts';
import { claimMonitor, type Pending, releaseMonitor } from './queries.ts';

const LAPSE_TICKS = 3;
const INDEX_EVERY_TICKS = 12;

/** A tick is never longer than `bridges.down_after`, so that a channel's outage is reported in time. */
const tickMs = ({ settings }: Context): number => Math.min(settings.config().health.every, settings.config().bridges.down_after);

/**
 * Stalls are counted in ticks and not by the clock, so that a restart or a laptop's sleep makes nothing seem stuck.
 * The monitor does not rest while it counts one.
 */
function createMonitor(context: Context, client: Client, rest: Rest): Monitor & { forget(): void } {
  const ticks = new Map<string, Map<string, number>>();
  function stalled<Item extends Pending>(topic: string, pending: Item[], ms = context.settings.config().health.stuck_after): Item[] {
    const keyOf = ({ id, mark }: Pending): string => `${id} ${mark}`;
    const counts = new Map(pending.map((item) => [keyOf(item), (ticks.get(topic)?.get(keyOf(item)) ?? -1) + 1]));
    ticks.set(topic, counts);
    if (pending.length > 0) rest.disturb();
    return pending.filter((item) => (counts.get(keyOf(item)) ?? 0) * tickMs(context) >= ms);
  }
  return { context, client, stalled, forget: () => ticks.clear() };
}

async function publish({ db }: Context, results: MonitorResult[], stored: CheckResult[]): Promise<void> {
  const names = ['postgres', 'temporal', ...MONITORED];
  for (const { name, status, detail } of results.filter(({ name }) => names.includes(name))) {
    const before = stored.find((result) => result.name === name);
    if (before?.status === status && before.detail === detail) continue;
    await transact(db, async (tx) => {
      await reportHealth(tx.sql, { name, status, detail });
      if (before?.status !== status) tx.emit('health-alert', { name, status, detail });
    });
  }
}

/** Once a channel's rows have all been rerouted, no send would show that it is back, so the typing indicator is tried. */
async function probe({ db }: Context, channel: Channel, address: Address): Promise<void> {
  if (!(await failingSince(db, [sendingName(channel)]))) return;
  if ((await chatsWithUnsent(db)).some((chat) => chat.startsWith(chatKey({ ...address, chatId: '' })))) return;
  await channel.typing?.show(address).catch((error) => {
    // A refusal also shows that the platform answers.
    if (!(error instanceof SendError && error.kind === 'refused')) throw error;
  });
  await reportHealth(db, { name: sendingName(channel), status: 'ok', detail: 'Sending works.' });
}

/** Warns the owner of a channel that stays down, and tells them when it is back. */
async function reportOutage(context: Context, channel: Channel): Promise<void> {
  const { db, settings, log } = context;
  const ownersChat = (await ownersAddresses(context, db)).find((address) => channelFor([channel], address));
  // The probe is not awaited, so that a platform that does not answer cannot hold up the monitor.
  if (ownersChat) probe(context, channel, ownersChat).catch((error) => log.debug({}, `A channel is still down: ${messageOf(error)}`));
  const [name, outage] = [channelName(channel), await outageOf(context, channel)];
  const address = (outage ? await fallbackAddress(context, channel) : ownersChat) ?? null;
  await transact(db, async (tx) => {
    if (!(await (outage ? isFirstNotice : clearNotice)(tx.sql, `bridge ${name}`))) return;
    const meanwhile = address
      ? `Your messages go by ${address.channel} meanwhile, and the rest wait.`
      : 'Messages for it wait in the outbox, and show on the dashboard.';
    const detail = outage
      ? `${name} has been down for more than ${formatDuration(settings.config().bridges.down_after)}. ${outage} ${meanwhile}`
      : `${name} is back.`;
    const result = { name: `${name} outage`, status: outage ? 'warning' : 'ok', detail } as const;
    await reportHealth(tx.sql, result);
    await announce(tx, { ...(await ownersReplyTarget(context, tx.sql)), address }, detail);
    tx.emit('health-alert', result);
  });
}

export async function runMonitor(
  context: Context,
  channels: Channel[],
  client: Client,
  pingTemporal: () => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const { db, log } = context;
  const [rest, wakeup] = [createRest(context.bus, signal), createWakeup(signal)];
  rest.listen(wakeup.wake);
  const [holder, monitor] = [randomUUID(), createMonitor(context, client, rest)];
  let outage: { since: Date; detail: string } | undefined;
  let indexDueIn = 0;
  let hasWarned = false;
  let announced: string | undefined;

  async function tick(sleepMs: number): Promise<void> {
    const servers = await probeServers({ db, pingTemporal });
    if (servers[0].status !== 'ok') {
      if (!outage) log.error({}, `Postgres: ${servers[0].detail}`);
      outage ??= { since: new Date(), detail: servers[0].detail };
      rest.disturb();
      return monitor.forget();
    }
    if (outage) await recordPostgresOutage(db, outage.since, outage.detail);
    outage = undefined;
    if (!(await claimMonitor(db, holder, LAPSE_TICKS * tickMs(context), sleepMs - tickMs(context)))) return monitor.forget();
    for (const channel of channels)
      await reportOutage(context, channel).catch((err) => log.debug({ err }, 'Could not check a channel for an outage'));
    const checkedAt = new Date();
    const results = [...servers, ...(await runMonitorChecks(monitor, servers[1].status === 'ok', indexDueIn <= 0))];
    if (results.some(({ status }) => status === 'error')) rest.disturb();
    if (results.some(({ name, status }) => name === 'index' && status === 'ok'))
      indexDueIn = indexDueIn > 0 ? indexDueIn - 1 : INDEX_EVERY_TICKS;
    const stored = await allReportedHealth(db);
    await publish(context, results, stored);
    await updateIncidents(context, [...results, ...stored.filter(({ name }) => name === BACKUP_HEALTH)], checkedAt);
    // Many parts write their own row, so the one event for all of them is made here.
    if (JSON.stringify(stored) !== announced) await transact(db, async ({ emit }) => emit('health', {}));
    announced = JSON.stringify(stored);
  }

  while (!signal.aborted) {
    const sleepMs = rest.stretch(tickMs(context));
    await tick(sleepMs).then(
      () => (hasWarned = false),
      (err) => {
        if (!hasWarned && !signal.aborted) log.warn({ err }, 'The monitor could not finish its checks, so health may be out of date');
        hasWarned = true;
      },
    );
    await wakeup.wait(sleepMs);
  }
  await releaseMonitor(db, holder).catch((err) => log.debug({ err }, 'Could not hand the monitor over'));
}
