// Gathers what a run has left behind, for the checker.
import { existsSync, readdirSync } from 'node:fs';
import { connectTemporal } from '../../worker/waker.ts';
import { folderOf } from './model.ts';

/** What Postgres, Telegram and Temporal still hold open. */
export async function openWork(kira) {
  const rows = await kira.sql`
    select 'run ' || id || ' in ' || session_id as what from runs where ended_at is null
    union all select 'inbox row ' || key from inbox where closed_at is null
    union all select 'outbox row ' || id from outbox where closed_at is null
    union all select 'job ' || name from jobs where next_run is not null and source = 'chat'
    union all select 'background command ' || id from processes where ended_at is null
    union all select 'question ' || id from questions where status = 'pending'
    union all select 'approval ' || id from approvals where status = 'pending'
    union all select 'task ' || title from tasks where status = 'running'
    union all select 'job run ' || id from job_runs where ended_at is null`;
  const open = [...rows.map(({ what }) => what), ...(kira.telegram.unconfirmed() > 0 ? ["Telegram's queue"] : [])];
  if (open.length > 0) return open;
  const client = connectTemporal({ address: kira.temporalAddress(), namespace: 'default' });
  try {
    // The list lags behind, so it can lack the latest workflows, and after a crash can be wrong for a while.
    const latest = await kira.sql`select workflow_id from runs where workflow_run_id <> '' and ended_at > now() - interval '1 minute'`;
    const ids = new Set(latest.map(({ workflowId }) => workflowId));
    for await (const { workflowId } of client.workflow.list({ query: "ExecutionStatus = 'Running'" })) ids.add(workflowId);
    for (const id of ids) if ((await client.workflow.getHandle(id).describe()).status.name === 'RUNNING') open.push(`workflow ${id}`);
  } finally {
    await client.connection.close();
  }
  return open;
}

/** Replies that Kira has said it could not give, or could not confirm. */
async function explainedIn({ sql, telegram }, sent) {
  const failed = await sql`
    select inbox.text, (outbox.address ->> 'chatId')::bigint as chat_id, outbox.results from inbox join runs on runs.id = inbox.run_id and status = 'failed'
    join outbox on outbox.run_id = runs.id and content ->> 'text' = ending ->> 'text'`;
  const told = failed.filter(({ chatId, results }) =>
    telegram.sent.some((message) => message.chatId === chatId && String(message.id) === results[0]?.messageId),
  );
  const unconfirmed = await sql`select content ->> 'text' as text from outbox where results -> 0 ->> 'status' = 'unconfirmed'`;
  return [
    ...sent.filter(({ id }) => told.some(({ text }) => new RegExp(`${id}\\b`).test(text))).map(({ id }) => `Answer ${id}`),
    ...unconfirmed.flatMap(({ text }) => text.match(/\w+ #[\d-]+/g) ?? []),
  ];
}

/** `seen` is what the run has noted as it went. */
export async function gatherEvidence(kira, users, { calls, ...seen }) {
  const { sql, telegram, model } = kira;
  const column = async (query) => (await query).map((row) => Object.values(row)[0]);
  const stored = new Set(await column(sql`select blocks -> 0 ->> 'thinking' from entries where role = 'assistant'`));
  const folders = users.map(({ id }) => folderOf(id));
  // A kill can leave the hidden file that a write goes to before it gets its name.
  const filesIn = (folder) => (existsSync(kira.path(folder)) ? readdirSync(kira.path(folder)).filter((name) => name[0] !== '.') : []);
  return {
    ...seen,
    calls: calls.map(({ serial, request, isFaulty, ...call }) => ({
      ...call,
      isWhole: !isFaulty && !request.aborted,
      isStored: stored.has(serial),
    })),
    delivered: telegram.sent,
    explained: await explainedIn(kira, seen.sent),
    statuses: (
      await sql`select from outbox where run_id is null and content ->> 'text' like '%Spent today%' and results -> 0 ->> 'status' <> 'refused'`
    ).length,
    reminders: await column(sql`select name from jobs where source = 'chat'`),
    helpers: await column(sql`select '#' || substr(label, 8) from runs where kind = 'subagent'`),
    tasks: await column(sql`select substring(title from '#.*') from tasks where job_id is null`),
    ran: folders.flatMap((folder) => kira.read(`${folder}ran.txt`)?.trim().split('\n') ?? []),
    written: folders.flatMap((folder) => filesIn(`${folder}approved`).map((name) => `#${name}`)),
    // Two edges that overlap for a moment make Telegram end the older one's poll. An edit or a deletion may be repeated.
    refusals: [
      ...model.refusals,
      ...telegram.refusals.filter((refusal) => !/^Conflict|message is not modified|message to delete not found/.test(refusal)),
    ],
    open: await openWork(kira),
  };
}
