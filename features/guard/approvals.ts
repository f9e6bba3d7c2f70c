// Requests for the owner's approval, the cards that show them, and their decisions.

import { cardText, describeGrant } from '../../core/approvals.ts';
import { UserError } from '../../core/errors.ts';
import type { ApprovalView, Wording } from '../../core/views/runs.ts';
import { json, type Sql, type Tx } from '../../store/db.ts';
import { type ReplyTarget, revise, type Shown, say, shownColumns } from '../chat/messages.ts';
import { startClock, wakeRun } from '../runs/control.ts';
import type { Judged } from './actions.ts';
import { addGrants, type NewGrant } from './grants.ts';

type Status = ApprovalView['status'];

/** The last two are null in a request that an earlier release made. */
export interface Approval extends ApprovalView {
  /** Empty for a call's first request. One that it makes while it runs has a name. */
  part: string;
  grants: NewGrant[] | null;
  /** What the call may do if it is approved. */
  judged: Judged[] | null;
}

export type NewApproval = Omit<Approval, 'id' | 'status' | 'messageId' | 'decidedBy' | 'createdAt' | 'expiresAt' | 'decidedAt'>;

const inMs = (sql: Sql, column: string) => sql`(extract(epoch from ${sql(column)}) * 1000)::bigint`;

const columns = (sql: Sql) => sql`
  id, run_id, step_key, part, session_id, tool, detail, wording, grantee, pattern, grants, judged, status, decided_by, message_id,
  ${inMs(sql, 'created_at')} as created_at, ${inMs(sql, 'expires_at')} as expires_at, ${inMs(sql, 'decided_at')} as decided_at`;

const grantsOf = ({ grants, grantee, tool, pattern }: Approval): NewGrant[] =>
  grants ?? (pattern === null ? [] : [{ grantee, tool, pattern }]);

/** A request from an earlier release has no wording of its own. */
function worded(approval: Approval): Approval {
  const requests = [{ what: `use "${approval.tool}"`, shown: approval.detail, why: 'Your settings say to ask before this.' }];
  const plain: Wording = { who: 'Kira', occasion: '', purpose: '', requests, always: grantsOf(approval).map(describeGrant) };
  return { ...approval, wording: approval.wording ?? plain };
}

const viewOf = ({ part: _part, grants: _grants, judged: _judged, ...view }: Approval): ApprovalView => view;

/** A call's requests, oldest first. */
export async function approvalsOfStep(sql: Sql, runId: string, stepKey: string): Promise<Approval[]> {
  return (await sql<Approval[]>`select ${columns(sql)} from approvals where run_id = ${runId} and step_key = ${stepKey} order by id`).map(
    worded,
  );
}

export async function awaitsApproval(sql: Sql, sessionId: string): Promise<boolean> {
  return (await sql`select from approvals where session_id = ${sessionId} and status = 'pending' limit 1`).length > 0;
}

export async function wasWithdrawnIn(sql: Sql, runId: string): Promise<boolean> {
  return (await sql`select from approvals where run_id = ${runId} and status = 'withdrawn' limit 1`).length > 0;
}

/** Returns those that were new. */
async function insert(sql: Sql, approvals: NewApproval[], status: Status, waitMs: number): Promise<Approval[]> {
  const createdAt = new Date();
  const times = { createdAt, expiresAt: new Date(createdAt.getTime() + waitMs), decidedAt: status === 'pending' ? null : createdAt };
  const added: Approval[] = [];
  for (const { wording, grants, judged, ...approval } of approvals) {
    const row = { ...approval, ...times, status, wording: json(sql, wording), grants: json(sql, grants), judged: json(sql, judged) };
    added.push(...(await sql<Approval[]>`insert into approvals ${sql(row)} on conflict do nothing returning ${columns(sql)}`));
  }
  return added;
}

/** Adds to the audit list a request that was settled without being shown. */
export async function recordApproval(tx: Tx, approval: NewApproval, status: 'granted' | 'withdrawn'): Promise<void> {
  for (const added of await insert(tx.sql, [approval], status, 0)) tx.emit('approval', viewOf(added));
}

/** Shows those that have not been shown yet, on one card. Resolves to whether there were any. */
export async function askForApproval(tx: Tx, target: ReplyTarget, approvals: NewApproval[], waitMs: number): Promise<boolean> {
  const added = await insert(tx.sql, approvals, 'pending', waitMs);
  if (!added[0]) return false;
  const choices = { approve: 'Approve', ...(added.every(({ grants }) => grants?.length) && { always: 'Always allow' }), deny: 'Deny' };
  const buttons = Object.entries(choices).map(([choice, label]) => ({ label, action: `approval:${added[0]?.id}:${choice}` }));
  const messageId = await say(tx, target, { text: cardText(added), buttons, notice: true });
  await tx.sql`update approvals set message_id = ${messageId} where id = any(${added.map(({ id }) => id)}::bigint[])`;
  for (const approval of added) tx.emit('approval', viewOf({ ...approval, messageId }));
  return true;
}

/** Locks the requests that share a card with this one, itself included. */
async function lockCard(sql: Sql, id: number): Promise<Approval[]> {
  const rows = await sql<Approval[]>`
    select ${columns(sql)} from approvals where id = ${id} or message_id = (select message_id from approvals where id = ${id})
    order by id for update`;
  return rows.map(worded);
}

type Which = { id: number } | { runId: string } | { sessionId: string } | { messageId: number };

/** Settles and returns the matching requests that are still pending, and has each card show its outcome. Only the first decision has any effect. */
export async function settleApprovals(tx: Tx, which: Which, status: Status, by: string | null = null): Promise<Approval[]> {
  const { sql } = tx;
  const [[column = 'id', value] = []] = Object.entries(which);
  const rows = await sql<Approval[]>`
    update approvals set status = ${status}, decided_by = ${by}, decided_at = now()
    where ${sql(column)} = ${value} and status = 'pending' returning ${columns(sql)}`;
  for (const approval of rows) tx.emit('approval', viewOf(worded(approval)));
  for (const { id, runId, messageId } of new Map(rows.map((approval) => [approval.messageId, approval])).values()) {
    const card = await lockCard(sql, id);
    await wakeRun(sql, runId);
    if (card.some((approval) => approval.status === 'pending')) continue;
    await revise(tx, messageId, cardText(card));
    await startClock(sql, runId);
  }
  return rows;
}

export type Decision = 'approve' | 'always' | 'deny';

/** Decides one request, or with `isWholeCard` all that still wait on its card. Resolves to a few words for the owner. */
export async function decideApproval(tx: Tx, id: number, decision: Decision, by: string, isWholeCard = false): Promise<string> {
  const { sql } = tx;
  const card = await lockCard(sql, id);
  const found = card.find((approval) => approval.id === id);
  if (!found) throw new UserError('There is no such request.', 'not_found');
  const open = (isWholeCard ? card : [found]).filter(({ status, expiresAt }) => status === 'pending' && expiresAt > Date.now());
  if (open.length === 0)
    throw new UserError(`That request is already ${found.status === 'pending' ? 'expired' : found.status}.`, 'conflict');
  const which = isWholeCard && found.messageId ? { messageId: found.messageId } : { id };
  await settleApprovals(tx, which, decision === 'deny' ? 'denied' : 'approved', by);
  if (decision !== 'always') return decision === 'deny' ? 'Denied.' : 'Approved.';
  if (open.some((approval) => grantsOf(approval).length === 0)) return 'Approved this once: Always allow cannot cover it.';
  await addGrants(tx, open.flatMap(grantsOf));
  return `Approved. From now on you always allow ${[...new Set(open.flatMap(({ wording }) => wording.always))].join(' and ')}.`;
}

export interface WaitingCard extends Shown {
  /** That of its first request. */
  id: number;
  channel: string;
  /** It is still queued for its platform. */
  isUnsent: boolean;
  /** The chat's own turn waits for it. */
  isOwn: boolean;
}

/** The cards that wait in a session's chat. */
export const waitingCards = (sql: Sql, sessionId: string): Promise<WaitingCard[]> => sql<WaitingCard[]>`
  select min(approvals.id) as id, shown.channel, bool_or(approvals.session_id = shown.session_id) as is_own, ${shownColumns(sql)},
    exists (select from outbox where message_id = shown.id and closed_at is null and unanswered = 0) as is_unsent
  from approvals join messages shown on shown.id = message_id
  where status = 'pending' and expires_at > now() and shown.session_id = ${sessionId} group by shown.id`;

export async function listApprovals(
  sql: Sql,
  { status, runId, before, limit }: { status?: Status; runId?: string; before?: number; limit: number },
): Promise<ApprovalView[]> {
  const rows = await sql<Approval[]>`
    select ${columns(sql)} from approvals where id < ${before ?? Number.MAX_SAFE_INTEGER} ${status ? sql`and status = ${status}` : sql``}
      ${runId ? sql`and run_id = ${runId}` : sql``} order by id desc limit ${limit}`;
  return rows.map(worded).map(viewOf);
}
