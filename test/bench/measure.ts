// What the benchmarks share: a Kira with many chats, timing a turn, and reading memory.
import { readFileSync } from 'node:fs';
import { pause } from '../../core/time.ts';
import { createKira } from '../support/kira.ts';
import { familyOf } from '../support/processes.ts';
import { call } from '../support/stand-ins/anthropic/replies.ts';
import { OWNER } from '../support/talk.ts';

const PLENTY = 1e6;

export const GUESTS = Array.from({ length: 100 }, (_, index) => ({ id: 2000 + index, name: `Guest ${index}` }));

export const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.max(Math.ceil(share * values.length) - 1, 0)];
export const median = (values) => percentile(values, 0.5);
export const spread = (values) => [0.5, 0.95, 1].map((share) => Math.round(percentile(values, share))).join(' / ');

export async function waitFor(check, everyMs = 100) {
  for (const deadline = Date.now() + 900_000; Date.now() < deadline; await pause(everyMs)) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for: ${check}`);
}

/** `prepare` is given the home before Kira first starts in it. */
export async function withKira(work, settings = {}, prepare = undefined) {
  const config = {
    budget: { daily_usd: PLENTY, monthly_usd: PLENTY, shared_usd: PLENTY, task_usd: PLENTY },
    heartbeat: { enabled: false },
    tasks: { max_steps: 600 },
    ...settings,
  };
  const kira = createKira({ config, env: { TELEGRAM_ALLOWED_USERS: [OWNER, ...GUESTS].map(({ id }) => id).join() } });
  try {
    await prepare?.(await kira.prepare());
    await kira.start();
    const figures = await work(kira);
    if (kira.model.refusals.length > 0) throw new Error(`The model's API refused: ${kira.model.refusals[0]}`);
    return figures;
  } finally {
    await kira.dispose();
  }
}

/** From Telegram's having the message to the model's request, and to Telegram's having the reply. */
export async function timeTurn(kira, user = OWNER) {
  const [text, sentAt] = [`Turn ${crypto.randomUUID()}`, Date.now()];
  const id = kira.telegram.write(user, text).message.message_id;
  const { at } = await waitFor(() => kira.telegram.sent.findLast((message) => message.chatId === user.id && message.id > id));
  const requests = kira.model.turns.filter((request) => request.at >= sentAt && request.history?.includes(text));
  return { sentAt, toModel: requests[0]?.at - sentAt, toReply: at - sentAt, requests };
}

/** A turn in which the model reads five new files, one after the other. */
export function timeReads(kira, turn) {
  const paths = [1, 2, 3, 4, 5].map((round) => `file-${turn}-${round}.txt`);
  for (const path of paths) kira.write(path, path);
  kira.model.script(...paths.map((path) => call('read_file', { path })));
  return timeTurn(kira);
}

/** The time from each of a turn's replies to the request that follows it. */
export const roundsOf = ({ requests }) => requests.slice(1).map(({ at }, index) => at - requests[index].endedAt);

/** Further apart than the one message a second that Telegram allows a chat. */
export async function paced(count, turn) {
  const results = [];
  while (results.length < count) results.push(await pause(1100).then(() => turn(results.length)));
  return results;
}

/** Proportional set size, so that pages shared between processes count once. Linux only. */
export function memoryMb(pids) {
  const kilobytes = (pid) => {
    try {
      return Number(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8').match(/^Pss:\s+(\d+)/m)?.[1] ?? 0);
    } catch {
      return 0;
    }
  };
  return Math.round(pids.reduce((sum, pid) => sum + kilobytes(pid), 0) / 1024);
}

/** The Node process, Postgres and Temporal. */
export const memoryByPart = (kira) => [[kira.process.pid], familyOf(kira.pidOf('postgres')), [kira.pidOf('temporal')]].map(memoryMb);
