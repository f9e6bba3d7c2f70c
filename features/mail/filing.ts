// Moves and marks messages, and takes that back. Nothing here deletes or expunges.
import { TransientError, UserError } from '../../core/errors.ts';
import { groupedBy } from '../../core/groups.ts';
import { plural } from '../../core/text.ts';
import { type Sql, transact } from '../../store/db.ts';
import { type Author, type Change, changesOfRun, isOfKind, logChange, unlogChange } from '../changes/log.ts';
import type { Context } from '../context.ts';
import { checked, folderFor, folderNamed, foldersOf, type Mailbox, noSuchFolder, withMailbox } from './imap.ts';
import { findRefs, moveRefs, openFolder, type Ref, uidsOf } from './refs.ts';

const MARKS = {
  read: { flag: '\\Seen', isSet: true, word: 'read' },
  unread: { flag: '\\Seen', isSet: false, word: 'unread' },
  flag: { flag: '\\Flagged', isSet: true, word: 'flagged' },
  unflag: { flag: '\\Flagged', isSet: false, word: 'not flagged' },
};

export const FILINGS = ['archive', 'trash', 'move', 'read', 'unread', 'flag', 'unflag'] as const;

export interface Filing {
  action: (typeof FILINGS)[number];
  folder?: string;
  /** A folder that does not exist is made. */
  create?: boolean;
}

const UNDO_MS = 120_000;

/** How many messages a run has moved or marked. */
export const filedIn = async (sql: Sql, runId: string): Promise<number> =>
  (await changesOfRun(sql, runId)).reduce((sum, change) => sum + (isOfKind(change, 'mail') ? (change.before?.ids.length ?? 0) : 0), 0);

async function destinationOf(mailbox: Mailbox, { action, folder = '', create }: Filing): Promise<string> {
  if (action !== 'move') return folderFor(mailbox, action === 'trash' ? 'Trash' : 'Archive');
  const folders = await foldersOf(mailbox);
  const found = folderNamed(folders, folder) ?? (create && (await mailbox.client.mailboxCreate(folder.trim().split('/'))).path);
  if (!found) throw new UserError(`${noSuchFolder(folders, folder).message} Set create to make it.`, 'not_found');
  return found;
}

async function move(sql: Sql, { client, account }: Mailbox, found: Map<Ref, number>, folder: string): Promise<void> {
  // Where a server does not list MOVE, the library would copy and expunge. Some, such as iCloud, take it all the same, and the rest refuse.
  client.capabilities.set('MOVE', true);
  const answer = await client.messageMove([...found.values()], folder, { uid: true });
  if (!answer && client.usable)
    throw new UserError(
      `The mail server of ${account.name} refused to move messages to ${folder}. It may be full, or lack IMAP's MOVE.`,
      'conflict',
    );
  if (!answer) throw new TransientError('the connection was lost, so the messages may or may not have moved.');
  const { uidMap, uidValidity } = answer;
  const moved = [...found].map(([{ id }, uid]) => ({ id, uid: uidMap?.get(uid) ?? null }));
  await moveRefs(sql, { folder, uidValidity: String(uidValidity ?? '') }, moved);
}

async function mark({ client }: Mailbox, uids: number[], flag: string, isSet: boolean): Promise<void> {
  checked(await client[isSet ? 'messageFlagsAdd' : 'messageFlagsRemove'](uids, [flag], { uid: true }), 'mark the messages');
}

/** Returns those that are no longer where their id says. Each change is logged first, so that a crash cannot leave one that has no undo. */
export async function fileMail({ db }: Context, mailbox: Mailbox, refs: Ref[], filing: Filing, author: Author): Promise<Ref[]> {
  const { action } = filing;
  const marking = action === 'archive' || action === 'trash' || action === 'move' ? undefined : MARKS[action];
  const destination = marking ? '' : await destinationOf(mailbox, filing);
  const gone: Ref[] = [];
  for (const [folder, own] of groupedBy(refs, (ref) => ref.folder)) {
    const place = await openFolder(mailbox, folder, false);
    const found = await uidsOf(mailbox, place, own);
    gone.push(...own.filter((ref) => !found.has(ref)));
    const states = marking && found.size > 0 ? await mailbox.client.fetchAll([...found.values()], { flags: true }, { uid: true }) : [];
    const isDone = (uid: number): boolean =>
      marking ? states.some((state) => state.uid === uid && state.flags?.has(marking.flag) === marking.isSet) : folder === destination;
    const due = new Map([...found].filter(([, uid]) => !isDone(uid)));
    if (due.size === 0) continue;
    const [ids, count] = [[...due.keys()].map(({ id }) => id), plural(due.size, 'message')];
    const summary = marking ? `Marked ${count} in ${folder} as ${marking.word}` : `Moved ${count} from ${folder} to ${destination}`;
    const after = { ids, summary, folder: destination || folder, mark: marking && { flag: marking.flag, isSet: marking.isSet } };
    const change = { kind: 'mail', subject: mailbox.account.name, before: { ids, folder }, after } as const;
    const id = await transact(db, (tx) => logChange(tx, change, author));
    if (marking) await mark(mailbox, [...due.values()], marking.flag, marking.isSet);
    else
      await move(db, mailbox, due, destination).catch(async (error) => {
        const isUnmoved = error instanceof UserError && (await uidsOf(mailbox, place, [...due.keys()])).size === due.size;
        if (isUnmoved) await transact(db, (tx) => unlogChange(tx, id));
        throw error;
      });
  }
  return gone;
}

/** Returns how many of its messages could not be found. A draft that Kira wrote goes to the trash. */
async function takeBack(sql: Sql, mailbox: Mailbox, { before, after }: Change<'mail'>): Promise<number> {
  if (!after) return 0;
  const refs = await findRefs(sql, after.ids);
  const home = before?.folder ?? (await folderFor(mailbox, 'Trash'));
  let missing = after.ids.length - refs.length;
  for (const [folder, own] of groupedBy(refs, (ref) => (after.mark ? ref.folder : after.folder))) {
    const found = await uidsOf(mailbox, await openFolder(mailbox, folder, false), own);
    missing += own.filter((ref) => !found.has(ref) && (after.mark || ref.folder !== home)).length;
    if (found.size === 0) continue;
    await (after.mark ? mark(mailbox, [...found.values()], after.mark.flag, !after.mark.isSet) : move(sql, mailbox, found, home));
  }
  return missing;
}

/** `changes` are one account's, oldest first. */
export async function undoInMail(context: Context, changes: Change<'mail'>[]): Promise<string> {
  const name = changes[0]?.subject;
  const account = context.settings.config().accounts.find((each) => each.name === name && each.imap);
  if (!account) throw new UserError(`The account ${name} is no longer set up.`, 'conflict');
  const missing = await withMailbox(context, account, AbortSignal.timeout(UNDO_MS), async (mailbox) => {
    let count = 0;
    for (const change of changes.toReversed()) count += await takeBack(context.db, mailbox, change);
    return count;
  });
  if (missing > 0)
    throw new UserError(
      `${plural(missing, 'message')} in the account ${name} had been moved or deleted since. Any others are back as they were.`,
      'conflict',
    );
  const count = plural(new Set(changes.flatMap(({ after }) => after?.ids ?? [])).size, 'message');
  return changes.some(({ before }) => before)
    ? `Put ${count} back as before, in the account ${name}`
    : `Moved the new draft to the trash of the account ${name}`;
}
