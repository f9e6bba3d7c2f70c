// Deletes what `retention` no longer keeps, at the start and every six hours. docs/retention.md has the rule for each table and folder.

import { copyFile, stat, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import type { Config } from '../../core/config.ts';
import { ignoreMissing } from '../../core/errors.ts';
import { HOUR } from '../../core/time.ts';
import type { Loop } from '../../core/wakeup.ts';
import { type Database, type Sql, transact } from '../../store/db.ts';
import type { Context } from '../context.ts';
import { retireJob } from '../jobs/edit.ts';
import { finishedOneOffs } from '../jobs/jobs.ts';
import { pruneSavedOutput } from '../runs/saved-output.ts';
import type { Home } from '../settings/home.ts';
import { pruneLoopbacks } from '../shell/loopback.ts';
import { pruneRoutineRuns } from './routine-runs.ts';

const BATCH = 5000;
const LOGS = ['postgres.log', 'temporal.log', 'service.log'];
const MAX_LOG_BYTES = 10 * 2 ** 20;

export const pruningLoop = ({ db, home, settings, log }: Context, signal: AbortSignal): Loop => ({
  purpose: 'prune saved tool output and logs',
  everyMs: () => 6 * HOUR,
  async work() {
    const { retention } = settings.config();
    await prune(db, retention, signal).catch((err) => log.warn({ err }, 'Could not prune old events and traces'));
    await pruneSavedOutput(db, home.workspace, new Date(Date.now() - retention.traces), signal);
    await pruneLoopbacks(home);
    await rotateLogs(home);
  },
});

/** A log is emptied in place, because the program that writes it holds it open. */
export async function rotateLogs({ state }: Pick<Home, 'state'>): Promise<void> {
  for (const path of LOGS.map((name) => join(state, name)))
    if (((await stat(path).catch(ignoreMissing))?.size ?? 0) > MAX_LOG_BYTES)
      await copyFile(path, `${path}.old`).then(() => truncate(path));
}

/** The files that wait to be sent, and the pictures that are still in the context of a conversation which has had a run since `before`. */
const blobsInUse = (sql: Sql, before: Date) => sql`
  select content ->> 'blob' from outbox where closed_at is null and strpos(content::text, '"blob":') > 0
  union all select (regexp_matches(blocks::text, '"id": ?"([0-9a-f-]{36})"', 'g'))[1]
  from conversations join entries on conversation_id = conversations.id and (entries.id > after or entries.id = any(lead))
  where conversations.id in (select conversation_id from runs where ended_at is null or ended_at >= ${before})`;

/** By table, which rows go. A table comes before those that it refers to. */
const rulesFor = (sql: Sql, eventsBefore: Date, before: Date) => ({
  // The last event stays, since clients resume from its number.
  events: sql`created_at < ${eventsBefore} and seq < (select max(seq) from events)`,
  steps: sql`run_id in (select id from runs where ended_at < ${before})`,
  task_events: sql`starts_with(event::text, '{"type":"step"') and created_at < ${before} and task_id in (select id from tasks where status <> 'running')`,
  job_runs: sql`ended_at < ${before}`,
  reminders: sql`created_at < ${before} and next_at is null`,
  questions: sql`run_id in (select id from runs where ended_at < ${before})`,
  processes: sql`ended_at < ${before}`,
  outbox: sql`closed_at < ${before}`,
  routing_decisions: sql`created_at < ${before}`,
  inbox: sql`closed_at < ${before} and id not in (select inbox_id from routing_decisions)`,
  widget_interactions: sql`created_at < ${before}`,
  mail_refs: sql`seen_at < ${before}`,
  calendar_events: sql`seen_at < ${before}`,
  mail_sends: sql`created_at < ${eventsBefore}`,
  api_requests: sql`created_at < ${eventsBefore}`,
  departures: sql`created_at < ${before}`,
  known_addresses: sql`seen_at < ${before} or (source <> 'typed' and seen_at < now() - interval '14 days')`,
  spent_logins: sql`expires_at < now()`,
  incidents: sql`resolved_at < ${before}`,
  blobs: sql`created_at < ${before} and not exists (select from (${blobsInUse(sql, before)}) as used (id) where used.id = blobs.id::text)`,
  // A prompt names its date, so no new run can be about to use one that is two days old.
  prompts: sql`created_at < now() - interval '2 days' and not exists (select from runs where prompt_id = prompts.id)`,
  pairing_requests: sql`created_at < now() - interval '90 days'`,
  budget_raises: sql`created_at < now() - interval '90 days'`,
  notices_given: sql`created_at < now() - interval '90 days' and key ~ '^(budget|fallback|not taken|unattended) '`,
});

export async function prune(db: Database, { events, traces, routine_runs }: Config['retention'], signal: AbortSignal): Promise<void> {
  const [eventsBefore, before] = [new Date(Date.now() - events), new Date(Date.now() - traces)];
  async function inBatches(change: () => PromiseLike<{ count: number }>): Promise<void> {
    for (let count = BATCH; count === BATCH && !signal.aborted; ) ({ count } = await change());
  }
  for (const [table, isOld] of Object.entries(rulesFor(db, eventsBefore, before)))
    await inBatches(
      () => db`delete from ${db(table)} where ctid = any(array(select ctid from ${db(table)} where ${isOld} limit ${BATCH}))`,
    );
  // Their transcripts go with them, so only the owner can ask for this.
  if (routine_runs !== undefined) await pruneRoutineRuns(db, new Date(Date.now() - Math.max(routine_runs, traces)), signal);
  for (const job of signal.aborted ? [] : await finishedOneOffs(db, before)) await transact(db, (tx) => retireJob(tx, job));
  // Only a run's steps need its prompt. One that no run names any more goes in the next round.
  await inBatches(
    () => db`
      update runs set prompt_id = null
      where id = any(array(select id from runs where prompt_id is not null and ended_at < ${before} limit ${BATCH}))`,
  );
}
