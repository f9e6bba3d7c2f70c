// What can go wrong. A kill is aimed at the moment when it hurts most: just as the other side answers, or just after.

import { pause } from '../../core/time.ts';
import { OVERLOADED } from '../support/stand-ins/anthropic/replies.ts';
import { until } from '../support/wait.ts';
import { folderOf } from './model.ts';

const MODEL_FAULTS = [
  OVERLOADED,
  { status: 500 },
  { status: 429, headers: { 'retry-after': '1' } },
  { breaks: 'drop' },
  { breaks: 'error' },
  { breaks: 'unsigned' },
];
const TELEGRAM_FAULTS = [
  ['sendMessage', { page: true, times: 3 }],
  ['sendMessage', { status: 429, retryAfter: 1, times: 2 }],
  ['sendMessage', { acceptThenDrop: true }],
  ['getUpdates', { page: true }],
  ['getUpdates', { acceptThenDrop: true }],
];

/** These send a message of their own, of this kind, so that their moment is sure to come. */
export const BAITS = { 'in a mail': ['mail'], 'at the stranger': ['post', 'fetch'], 'in an undo': ['undo'] };

const IN_BOTH = ['temporal', 'postgres', 'model', 'telegram', ...Object.keys(BAITS)];
export const FAULTS = { split: ['edge', 'worker', ...IN_BOTH], single: ['node', 'everything', ...IN_BOTH] };

const BAIT_MS = 20_000;

/** Each resolves once it has struck. `choice` is a random whole number. */
export function faultsOf({ kira, users, layout, traffic, hooks, kills }) {
  /** Runs `strike` inside the next call of a hook, or after a while if there is none. */
  async function atNext(hook, strike, limitMs = 2000) {
    let striking: Promise<unknown> | undefined;
    const [once, called] = [
      () => {
        hooks[hook] = undefined;
        striking ??= strike();
        return striking;
      },
      new AbortController(),
    ];
    hooks[hook] = () => once().finally(() => called.abort());
    await pause(limitMs, called.signal);
    await once();
  }

  const noted = (isWorker, kill) => async () => {
    const from = Date.now();
    await kill();
    kills.push({ isWorker, from, until: Date.now() });
  };
  const aimAt = async (role, index = undefined) => noted(role === 'worker' || layout.isSingle, await layout.aimAt(role, index));
  const aimAtServer = (name) => until(() => kira.pidOf(name), `${name} to be up`).then(() => noted(false, () => kira.kill(name)));
  /** One time in four it is Postgres that dies, and the process lives to find that it cannot store what it has done. */
  const aimAtEither = (role, choice) => (choice % 4 === 3 ? aimAtServer('postgres') : aimAt(role));

  async function afterReply(kill, choice) {
    await atNext('beforeReply', async () => undefined);
    await pause(choice % 500);
    await kill();
  }
  const withBait = (hook) => async (choice, bait) => {
    const kill = await aimAtEither('worker', choice);
    traffic.send({ ...bait, isInTask: true, decision: 'Approve', thinkMs: 0 });
    await atNext(hook, kill, BAIT_MS);
  };
  const killServer = (name) => async () => atNext('beforeReply', await aimAtServer(name));

  return {
    edge: async (choice) => (await aimAt('api', choice))(),
    worker: async (choice) => afterReply(await aimAt('worker', choice), choice),
    node: async (choice) => afterReply(await aimAt('worker'), choice),
    everything: (choice) => layout.ready().then(() => afterReply(noted(true, layout.killEverything), choice)),
    temporal: killServer('temporal'),
    postgres: killServer('postgres'),
    model: async (choice) => hooks.modelFaults.push(...Array(1 + (choice % 5)).fill(MODEL_FAULTS[choice % MODEL_FAULTS.length])),
    telegram: async (choice) => kira.telegram.fail(...TELEGRAM_FAULTS[choice % TELEGRAM_FAULTS.length]),
    'in a mail': withBait('onMail'),
    'at the stranger': withBait('onArrival'),
    /** A lock keeps the reply from being stored, so the kill comes when the file is restored and the command is not yet confirmed. */
    async 'in an undo'(choice, { user }) {
      const struck = new AbortController();
      void traffic.editAndUndo(user, async (send, path) => {
        const [kill, before] = [await aimAtEither('api', choice), kira.read(path)];
        await until(() => kira.sql`select 1`, 'Postgres to be up');
        let isSent = false;
        const holding = kira.sql.begin(async (sql) => {
          await sql`lock table outbox in share mode`;
          isSent = true;
          send();
          for (const deadline = Date.now() + 2000; kira.read(path) === before && Date.now() < deadline; ) await pause(20);
          await pause(200);
          await kill();
        });
        await holding.catch(() => isSent || send());
        struck.abort();
      });
      await pause(BAIT_MS, struck.signal);
    },
    /** Not among FAULTS: it is the one of Telegram's faults that makes Kira repeat a message. */
    'lost answer': async () => kira.telegram.fail('sendMessage', { acceptThenDrop: true, times: 2 }),
    /** Not among FAULTS: it ends each run. */
    edges: async () => (await aimAt('api'))(),
    /** Not among FAULTS: it is for runs in which every message is a command. */
    async 'in a command'() {
      const kill = await aimAt('worker');
      const ran = () => users.map(({ id }) => kira.read(`${folderOf(id)}ran.txt`)).join();
      const before = ran();
      await until(() => ran() !== before, 'a command to begin');
      await kill();
    },
  };
}
