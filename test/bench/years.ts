// Whether a reply, the sweep, /metrics and the dashboard's lists cost more with a million runs and ten years of jobs in the database.
import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { startPostgres } from '../../cli/servers/postgres.ts';
import { pause } from '../../core/time.ts';
import { overdueAlarms } from '../../features/jobs/jobs.ts';
import { overdueReminders } from '../../features/jobs/reminders.ts';
import { openWork, overdueRuns } from '../../features/runs/control.ts';
import { expireChoices } from '../../features/tasks/routing.ts';
import { connect } from '../../store/db.ts';
import { baseEnv } from '../support/processes.ts';
import { ONE_PAGE, TEN_YEARS, upgradePast, writePast } from '../support/years.ts';
import { median, paced, timeTurn, waitFor, withKira } from './measure.ts';

const FIRST_TASK = createHash('md5').update('task1').digest('hex').slice(0, 8);
const PATHS = [
  ...['/sessions', '/sessions/main/messages', '/sessions/main/subagents', '/sessions/main/context'],
  ...['/runs', '/runs?open=true', '/runs?sessionId=main', '/usage?days=30', '/budget', '/activity', '/changes'],
  ...['/jobs', '/jobs/1/runs', '/tasks', '/tasks?withJobs=false', `/tasks/${FIRST_TASK}`, '/routing', '/processes', '/questions'],
  ...['/approvals', '/approvals?status=pending', '/grants', '/health', '/incidents', '/widgets', '/agents', '/pairing'],
].map((path) => `/api${path}`);
const [WARM_UP, ROUNDS] = [15, 60];
// The worst case: nothing is ever pruned.
const SETTINGS = { retention: { traces: '4000d', files: '4000d' } };
const log = { ...console, debug: () => undefined };

async function withDatabase(kira, work) {
  const server = await startPostgres(join(kira.home, 'state'), kira.sockets, baseEnv(), log, new AbortController().signal);
  const db = connect({ socketFolder: kira.sockets });
  await work(db).finally(() => db.end().then(server.stop));
}

/** Writing ten years takes minutes, so they are kept in the folder `kept`, if one is named. */
const withPast = (size, kept) => async (kira) => {
  const data = join(kira.home, 'state/postgres');
  const copy = (from, to) => {
    mkdirSync(to, { recursive: true, mode: 0o700 });
    cpSync(from, to, { recursive: true });
  };
  if (kept && existsSync(kept)) return copy(kept, data);
  await withDatabase(kira, (db) => writePast(db, size).then(() => upgradePast(db)));
  if (kept) copy(data, kept);
};

async function timed(work) {
  const from = performance.now();
  await work();
  return performance.now() - from;
}

const sweep = async ({ sql }) => {
  for (const query of [(db) => overdueRuns(db, 0), expireChoices, overdueAlarms, overdueReminders, openWork]) await query(sql);
};

const getting = (path) => async (kira) => {
  const response = await fetch(kira.url + path, { headers: { authorization: `Bearer ${kira.token}` } });
  const body = await response.text();
  if (!response.ok) throw new Error(`${path}: ${response.status} ${body}`);
};

function compared(pairs) {
  const [young, old] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])));
  return `${young.toFixed(1)}; ${old.toFixed(1)} (× ${(old / young).toFixed(2)})`;
}

/** The two homes take turns, so that the machine's moods fall on both alike. */
async function compare(young, old) {
  // The first round of pruning reads the old rows once.
  await pause(5000);
  await waitFor(async () => (await old.sql`select from pg_stat_activity where state = 'active'`).length === 1, 1000);
  const replies = await paced(35, async () => [await timeTurn(young), await pause(400).then(() => timeTurn(old))]);
  const figures = {
    'Reply in a new home; after ten years, ms': compared(replies.slice(5).map((pair) => pair.map(({ toReply }) => toReply))),
  };
  for (const [what, work] of [['The sweep', sweep], ...['/metrics', ...PATHS].map((path) => [path, getting(path)])]) {
    const pairs = [];
    while (pairs.length < WARM_UP + ROUNDS) pairs.push([await timed(() => work(young)), await timed(() => work(old))]);
    figures[`${what}, ms`] = compared(pairs.slice(WARM_UP));
  }
  return figures;
}

export const years = () =>
  withKira(
    (old) => withKira((young) => compare(young, old), SETTINGS, withPast(ONE_PAGE)),
    SETTINGS,
    withPast(TEN_YEARS, process.env.KEEP_IN),
  );
