// Receipts. Kira writes them from the logs, so a fooled model can neither word one nor leave it out.
import type postgres from 'postgres';
import { asCode, literally } from '../../core/fences.ts';
import { isWithin } from '../../core/jobs/window.ts';
import { clip, listInWords } from '../../core/text.ts';
import { DAY, localTime, MINUTE } from '../../core/time.ts';
import type { Loop } from '../../core/wakeup.ts';
import { type Sql, type Tx, transact } from '../../store/db.ts';
import { type Change, isOfKind, ofRun, tieToMessage } from '../changes/log.ts';
import { changeView, describeChange } from '../changes/view.ts';
import { isFirstNotice, type ReplyTarget, say } from '../chat/messages.ts';
import { ownersReplyTarget } from '../chat/owner.ts';
import type { Context } from '../context.ts';
import type { Departure } from '../guard/departures.ts';
import type { Run } from '../runs/runs.ts';
import { findInstructions, touchesInstructions } from '../workspace/instructions.ts';

export const WITHOUT_ASKING = 'Without asking, I';

const LISTED = 5;
const DAYTIME = { enabled: true, start: '08:00', end: '23:00' };
/** What is older than this was done while the guard was off. */
const SUMMED_UP_FOR_MS = 7 * DAY;

interface Unreported {
  changes: Change[];
  departures: Departure[];
}

/** Memory and ordinary files need no receipt. */
async function findUnreported({ home }: Context, sql: Sql, where: postgres.Fragment): Promise<Unreported> {
  const [changes, departures] = await Promise.all([
    sql<Change[]>`select * from changes where ${where} and run_id is not null and message_id is null and status = 'made' order by id`,
    sql<
      Departure[]
    >`select * from departures where ${where} and (basis = 'told' or (basis = 'granted' and kind = 'message')) and message_id is null order by id`,
  ]);
  const instructions = changes.length > 0 ? findInstructions(home.workspace) : undefined;
  const isOfInstructions = (path = ''): boolean => Boolean(path && instructions && touchesInstructions(instructions, path));
  const needsReceipt = (change: Change): boolean =>
    isOfKind(change, 'file') || isOfKind(change, 'move')
      ? isOfInstructions(change.subject) || isOfInstructions(changeView(change).from)
      : change.kind !== 'correction';
  return { changes: changes.filter(needsReceipt), departures };
}

/** Each gives Markdown. An address must not become a link, since it may hold the owner's data. */
const DEPARTURES: Record<Departure['kind'], (target: string) => string> = {
  fetch: (address) => `opened ${asCode(clip(address.replace(/^https?:\/\//, ''), 100))}`,
  search: (query) => `searched for ${asCode(clip(query, 60))}`,
  connection: (host) => `let a command reach ${asCode(host)}`,
  command: (command) => `ran ${asCode(clip(command, 60))} with the network open`,
  message: (name) => `wrote to ${literally(name)}`,
  tool: (name) => `used ${asCode(name)}`,
};

const someOf = (lines: string[]): string[] => {
  const distinct = [...new Set(lines)];
  return distinct.length > LISTED
    ? [...distinct.slice(0, LISTED), `${distinct.length - LISTED} more, which are under Activity on the dashboard`]
    : distinct;
};

function linesOf({ changes, departures }: Unreported): string[] {
  const told = someOf(departures.map(({ kind, target }) => DEPARTURES[kind](target)));
  const lines = [
    ...someOf(changes.map(describeChange).map(literally)),
    ...(told.length > 0 ? [`${WITHOUT_ASKING} ${listInWords(told)}`] : []),
  ];
  return lines.map((line) => `${line}.`);
}

async function tell(tx: Tx, target: ReplyTarget, text: string, { changes, departures }: Unreported): Promise<void> {
  const buttons = changes[0] && [{ label: 'Undo', action: `receipt:${changes[0].id}:undo` }];
  // It has no run, so that whoever waits for a run's last message still gets the reply.
  const messageId = await say(tx, { ...target, runId: null }, { text, buttons, notice: true });
  await tieToMessage(tx.sql, changes, messageId);
  await tx.sql`update departures set message_id = ${messageId} where id = any(${departures.map(({ id }) => id)}::bigint[])`;
}

/** For a turn that someone asked for, with its sub-agents. What a shared chat sent out is for the owner's eyes, and waits for the day's summary. */
export async function giveReceipt(context: Context, tx: Tx, run: Run, target: () => Promise<ReplyTarget>): Promise<void> {
  if (context.settings.config().guard.mode === 'off') return;
  const all = await findUnreported(context, tx.sql, ofRun(tx.sql, run.id));
  const own = run.scope.shared ? { ...all, departures: [] } : all;
  const lines = linesOf(own);
  if (lines.length > 0) await tell(tx, await target(), `Receipt: ${lines.join('\n')}`, own);
}

/** Tells the owner, once a day and in the daytime, whatever the days before have left unreported. */
async function sumUpUnattended(context: Context): Promise<void> {
  const now = new Date();
  const { guard, timezone, cron } = context.settings.config();
  if (guard.mode === 'off' || !isWithin(cron.active_window?.enabled ? cron.active_window : DAYTIME, now, timezone)) return;
  const { date } = localTime(now, timezone);
  await transact(context.db, async (tx) => {
    const { sql } = tx;
    if (!(await isFirstNotice(sql, `unattended ${date}`))) return;
    const since = new Date(now.getTime() - SUMMED_UP_FOR_MS);
    const left = await findUnreported(
      context,
      sql,
      sql`created_at > ${since} and created_at < ${date}::text::timestamp at time zone ${timezone}`,
    );
    const lines = linesOf(left).map((line) => `- ${line}`);
    if (lines.length > 0)
      await tell(tx, await ownersReplyTarget(context, sql), `Receipt for work that you did not watch:\n${lines.join('\n')}`, left);
  });
}

export const receiptsLoop = (context: Context): Loop => ({
  purpose: 'sum up unattended work',
  everyMs: () => 10 * MINUTE,
  work: () => sumUpUnattended(context),
});
