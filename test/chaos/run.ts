// One seeded run: traffic and faults together, then a calm in which everything must come to an end.
import { pause } from '../../core/time.ts';
import { packagePath } from '../../store/package.ts';
import { createKira } from '../support/kira.ts';
import { ACCOUNT_ENV } from '../support/mail-servers.ts';
import { seeded } from '../support/seeded.ts';
import { check } from './checker.ts';
import { gatherEvidence, openWork } from './evidence.ts';
import { BAITS, FAULTS, faultsOf } from './faults.ts';
import { startLayout } from './layouts.ts';
import { replyTo, TOOLS } from './model.ts';
import { createPlanner, createTraffic, DECISIONS, MIX } from './traffic.ts';
import { startWorld } from './world.ts';

const MAX_BACKLOG = 80;
// All cards go to the owner's chat, at one message a second. Behind a long queue they would expire unseen.
const MAX_UNSENT = 10;
const PLENTY = 1e6;

const CONFIG = {
  budget: { daily_usd: PLENTY, monthly_usd: PLENTY, shared_usd: PLENTY },
  retry: { outage_every: '3s' },
  exec: { sandbox: 'bubblewrap' },
  heartbeat: { enabled: false },
};

async function waitFor(condition, limitMs) {
  for (const deadline = Date.now() + limitMs; Date.now() < deadline; await pause(250)) if (await condition().catch(() => false)) return;
}

function playModel(kira, hooks, calls, page) {
  kira.model.turn = async (request) => {
    const [{ key, ...reply }, fault, serial] = [replyTo(request, page), hooks.modelFaults.shift(), `Call ${calls.length}`];
    calls.push({ key, serial, request, at: request.at, isFaulty: Boolean(fault) });
    // A long run would otherwise keep every request whole.
    Object.assign(request, { body: undefined, history: undefined, system: undefined });
    await hooks.beforeReply?.();
    return { ...reply, thinking: serial, ...fault };
  };
}

export async function runChaos({
  seed,
  messages,
  chats,
  faults,
  layout: layoutName = 'split',
  replicas = 2,
  kinds = FAULTS[layoutName],
  mix = MIX,
  decisions = DECISIONS,
  calmMs = 300_000,
  program = packagePath('dist/server/main.js'),
  onProgress = () => undefined,
}) {
  // Drawn before anything runs, so that timing cannot change what a seed does.
  const dice = seeded(seed);
  const { users, plan, draw } = createPlanner(chats, dice, decisions);
  const planned = plan(messages - 1, mix);
  const last = planned.splice(-Math.min(chats, 3));
  // A fault with a bait takes several times as long as one without.
  const weighted = kinds.flatMap((kind) => (BAITS[kind] ? [kind] : [kind, kind]));
  const struck = Array.from({ length: faults }, (_, index) => {
    const kind = kinds[index] ?? dice.pick(weighted);
    return { kind, choice: dice.below(30_000), gapMs: 500 + dice.below(2000), bait: BAITS[kind] && draw(dice.pick(BAITS[kind])) };
  });

  const [hooks, calls, kills] = [{ modelFaults: [] }, [], []];
  const world = await startWorld(hooks);
  const kira = await createKira({
    // A card that is ignored holds up its chat until it expires.
    config: { ...CONFIG, ...world.config, approvals: { expire_after: decisions.includes('Ignore') ? '30s' : '5m' } },
    agent: { tools: TOOLS, shared_tools: TOOLS, ask: ['write_file'] },
    env: { ...ACCOUNT_ENV, TELEGRAM_ALLOWED_USERS: users.map(({ id }) => id).join() },
  }).prepare();
  playModel(kira, hooks, calls, world.page);
  const traffic = createTraffic(kira, users);
  const backlog = async () =>
    kira.telegram.unconfirmed() + (await kira.sql`select from inbox where closed_at is null and kind <> 'note'`).length;
  const unsentToOwner = async () =>
    (await kira.sql`select from outbox where closed_at is null and address ->> 'chatId' = ${String(users[0].id)}`).length;
  let layout: Awaited<ReturnType<typeof startLayout>> | undefined;
  try {
    // The owner's chat must exist before Kira can write there.
    traffic.send({ kind: 'chat', user: users[0] });
    layout = await startLayout(kira, layoutName, program, replicas);
    const strike = faultsOf({ kira, users, layout, traffic, hooks, kills });
    await layout.ready();
    for (const [index, { kind, choice, gapMs, bait }] of struck.entries()) {
      const batch = planned.splice(0, Math.ceil(planned.length / (faults - index)));
      await waitFor(async () => (await backlog()) < MAX_BACKLOG && (await unsentToOwner()) < MAX_UNSENT, 60_000);
      const sending = batch.map((message, place) => pause((place * gapMs) / batch.length).then(() => traffic.send(message)));
      await Promise.all([...sending, strike[kind](choice, bait)]);
      if (index % 4 === 1) kira.write('SOUL.md', `Be brief, for the ${index}th time.`);
      onProgress(index + 1, traffic.sent.length);
    }
    // The last messages lose their wake-up, and no later message comes to make up for it.
    await waitFor(async () => (await backlog()) === 0, calmMs);
    await layout.ready();
    await kira.kill('temporal');
    for (const message of last) traffic.send(message);
    await waitFor(async () => kira.telegram.unconfirmed() === 0, 10_000);
    await strike.edges();

    await layout.ready();
    await waitFor(async () => !traffic.isUndoing() && (await openWork(kira)).length === 0, calmMs);
    const seen = { ...traffic.evidence(), ...world.evidence(), calls, kills, crashes: layout.crashes };
    const evidence = await gatherEvidence(kira, users, seen);
    const repairs = await kira.sql`select title from incidents where json_array_length(repairs) > 0`;
    return { found: check(evidence), evidence, repairs, faults: struck.map(({ kind }) => kind), log: kira.log() };
  } finally {
    traffic.stop();
    await kira.sql.end({ timeout: 0 });
    await layout?.stop();
    await Promise.all([kira.dispose(), world.close()]);
  }
}
