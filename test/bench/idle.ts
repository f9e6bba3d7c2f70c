// What Kira costs while nobody writes to it: CPU time and wake-ups from /proc, and the bytes that Postgres logs. Linux only.
import { readdirSync, readFileSync } from 'node:fs';
import { MINUTE, pause } from '../../core/time.ts';
import { familyOf } from '../support/processes.ts';
import { timeTurn, withKira } from './measure.ts';

// Postgres vacuums what the start wrote, and V8 shrinks its heap, in the first two minutes.
const SETTLE_MINUTES = Number(process.env.SETTLE_MINUTES ?? 3);
const MINUTES = Number(process.env.MINUTES ?? 5);
const MS_PER_TICK = 10;

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** A process's own time, and that of its children that have ended. */
function cpuMsOf(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return sum(fields.slice(11, 15).map(Number)) * MS_PER_TICK;
}

/** By thread, how often it has gone to sleep. */
const sleepsOf = (pid) =>
  readdirSync(`/proc/${pid}/task`).map((thread) => {
    const status = readFileSync(`/proc/${pid}/task/${thread}/status`, 'utf8');
    return [thread, Number(status.match(/^voluntary_ctxt_switches:\s+(\d+)/m)[1])];
  });

async function sample(kira) {
  const [{ wal }] = await kira.sql`select (pg_current_wal_insert_lsn() - '0/0')::bigint as wal`;
  const [postgres, temporal] = ['postgres', 'temporal'].map((server) => familyOf(kira.pidOf(server)));
  const node = familyOf(kira.process.pid).filter((pid) => !postgres.includes(pid) && !temporal.includes(pid));
  const parts = [node, postgres, temporal];
  return { wal, cpuMs: parts.map((pids) => sum(pids.map(cpuMsOf))), sleeps: parts.map((pids) => new Map(pids.flatMap(sleepsOf))) };
}

export const idle = () =>
  withKira(
    async (kira) => {
      await timeTurn(kira);
      await pause(SETTLE_MINUTES * MINUTE);
      const before = await sample(kira);
      await pause(MINUTES * MINUTE);
      const after = await sample(kira);
      const shares = after.cpuMs.map((ms, part) => (100 * (ms - before.cpuMs[part])) / (MINUTES * MINUTE));
      const wakeups = after.sleeps.map(
        (threads, part) => sum([...threads].map(([thread, count]) => count - (before.sleeps[part].get(thread) ?? 0))) / MINUTES,
      );
      const byPart = (values, digits) =>
        `${sum(values).toFixed(digits)} (Node, Postgres, Temporal: ${values.map((value) => value.toFixed(digits)).join(', ')})`;
      return {
        'Idle CPU, % of a core': byPart(shares, 2),
        'Idle wake-ups a minute': byPart(wakeups, 0),
        'Idle WAL, kB a minute': ((after.wal - before.wal) / MINUTES / 1000).toFixed(1),
      };
    },
    { heartbeat: {} },
  );
