// The background loops that run beside Temporal, in the one worker that holds the leader's lock.

import { setMaxListeners } from 'node:events';
import type { Client } from '@temporalio/client';
import type { Channel } from '../channels/channel.ts';
import { MINUTE } from '../core/time.ts';
import { type Loop, pollLoop } from '../core/wakeup.ts';
import { receiptsLoop } from '../features/activity/receipts.ts';
import { pruningLoop } from '../features/backup/pruning.ts';
import { usageDaysLoop } from '../features/budgets/days.ts';
import type { Context } from '../features/context.ts';
import { indexingLoop } from '../features/files/indexing.ts';
import { trackingLoop } from '../features/files/tracking.ts';
import { forgettingLoop } from '../features/forgetting/forget.ts';
import { staleGrantsLoop } from '../features/guard/grants.ts';
import { offerLoop } from '../features/guard/offer.ts';
import { doctorLoop } from '../features/health/doctor.ts';
import { arrivalsLoop } from '../features/jobs/arrivals.ts';
import { briefOfferLoop } from '../features/jobs/offer.ts';
import { schedulesLoop } from '../features/jobs/schedules/sync.ts';
import { memoryScanLoop, newAgentsLoop } from '../features/memory/scan.ts';
import { embedderLoop } from '../features/memory/search/embedder.ts';
import { messageIndexLoop } from '../features/memory/search/messages.ts';
import { foldingLoop } from '../features/memory/sittings.ts';
import { cardsLoop } from '../features/outbox/cards.ts';
import { dispatcherLoop } from '../features/outbox/dispatcher.ts';
import { createPacer } from '../features/outbox/pacer.ts';
import { presenceLoop } from '../features/outbox/presence.ts';
import { lostProcessesLoop } from '../features/processes/lost.ts';
import { settingsEventLoop } from '../features/settings/settings.ts';
import { fileIndexLoop } from '../features/workspace/file-index.ts';
import { inLulls } from '../store/lull.ts';
import { createRest, resting } from '../store/rest.ts';
import { sweepLoop } from './sweep.ts';
import type { Waker } from './waker.ts';

export async function runLoops(context: Context, channels: Channel[], client: Client, waker: Waker, signal: AbortSignal): Promise<void> {
  // Each loop listens to the signal, and so does the sender of each chat.
  setMaxListeners(0, signal);
  const pacer = createPacer();
  const rest = createRest(context.bus, signal);
  const scanning = (loop: Loop): Loop => inLulls(context.bus, resting(rest, loop, 5 * MINUTE));
  const loops = [
    resting(rest, dispatcherLoop(context, channels, pacer, signal)),
    resting(rest, presenceLoop(context, channels, pacer, signal)),
    resting(rest, cardsLoop(context)),
    resting(rest, sweepLoop(context, waker, rest, signal)),
    lostProcessesLoop(context),
    resting(rest, schedulesLoop(context, client, signal)),
    doctorLoop(context, channels),
    foldingLoop(context),
    scanning(memoryScanLoop(context, signal)),
    newAgentsLoop(context),
    inLulls(context.bus, messageIndexLoop(context, signal)),
    embedderLoop(context, signal),
    forgettingLoop(context),
    scanning(fileIndexLoop(context, signal)),
    scanning(trackingLoop(context, signal)),
    inLulls(context.bus, indexingLoop(context, signal)),
    arrivalsLoop(context, signal),
    receiptsLoop(context),
    offerLoop(context),
    staleGrantsLoop(context),
    briefOfferLoop(context),
    settingsEventLoop(context),
    usageDaysLoop(context),
    pruningLoop(context, signal),
  ];
  await Promise.all(loops.map((loop) => pollLoop(loop, context.log, signal)));
}
