// Takes logged changes back. Whatever has been changed again since is left alone.

import { messageOf, TransientError, UserError } from '../../core/errors.ts';
import { groupedBy } from '../../core/groups.ts';
import type { UndoView } from '../../core/views/changes.ts';
import { type Tx, transact } from '../../store/db.ts';
import { type Change, changesOfRun, setStatus } from '../changes/log.ts';
import type { Context } from '../context.ts';
import { catchUp } from '../files/tracking.ts';
import { undoInMail } from '../mail/filing.ts';
import { undoCorrection } from '../memory/corrections/correct.ts';
import { findCorrection } from '../memory/corrections/corrections.ts';
import { undoInEvent } from './events.ts';
import { undoInFile, undoMove } from './files.ts';
import { undoInJob, undoInSetting } from './settings.ts';

async function undoInCorrection(context: Context, [change]: Change[]): Promise<string> {
  const correction = await findCorrection(context.db, Number(change?.subject));
  if (!correction || correction.undoneAt) return '';
  await transact(context.db, (tx) => undoCorrection(context, tx, correction.id, 'undo'));
  return `Took back the correction of "${correction.wrong}"`;
}

/** Each takes back the changes to one thing, and resolves to what it did in words, or to '' if there was nothing to do. */
const UNDOERS: { [Kind in Change['kind']]: (context: Context, changes: Change<Kind>[], hasTwin: boolean) => Promise<string> } = {
  correction: undoInCorrection,
  event: undoInEvent,
  file: undoInFile,
  move: undoMove,
  mail: undoInMail,
  job: undoInJob,
  setting: undoInSetting,
};

const undoSubject = <Kind extends Change['kind']>(
  context: Context,
  kind: Kind,
  changes: Change<Kind>[],
  hasTwin: boolean,
): Promise<string> => UNDOERS[kind](context, changes, hasTwin);

const hashIn = (state: Change['before'] | undefined): string | undefined => (state && 'hash' in state ? state.hash : undefined);

/** Each thing's changes together, in the order in which they are taken back. None of them is a move. */
function bySubject(changes: Change[]): Change[][] {
  const subjects = groupedBy(changes, ({ kind, subject }) => `${kind} ${subject}`);
  const replaced = new Set(changes.map(({ before }) => hashIn(before)));
  // A correction puts its own lines back. A new file may have taken a folder's place, unless a command has only moved it.
  const rankOf = ([first]: Change[]): number =>
    first?.kind === 'correction' ? 0 : first?.before ? 2 : replaced.has(hashIn(first?.after)) ? 3 : 1;
  return [...subjects.values()].sort((a, b) => rankOf(a) - rankOf(b));
}

/** A move changes what the paths before it mean, so it is taken back in its place among the others. */
function inOrder(changes: Change[]): Change[][] {
  const at = changes.findLastIndex(({ kind }) => kind === 'move');
  return at < 0 ? bySubject(changes) : [...bySubject(changes.slice(at + 1)), changes.slice(at, at + 1), ...inOrder(changes.slice(0, at))];
}

/**
 * `changes` are oldest first. Safe to repeat.
 * With `request`, the log shows the undo as finished only once that transaction commits. So a request that a crash brings back finds
 * these changes again, and not the ones before them.
 */
export async function undoChanges(context: Context, changes: Change[], request?: Tx): Promise<UndoView> {
  const view: UndoView = { undone: [], left: [] };
  const restored = new Set<string>();
  const groups = inOrder(changes.filter(({ status }) => status !== 'undone'));
  // What was taken back before a move cannot be found again after it, so it is logged at once.
  const firstHeld = Math.min(groups.findLastIndex(([first]) => first?.kind === 'move') + 1, groups.length - 1);
  for (const [index, own] of groups.entries()) {
    const [first] = own;
    let status: Change['status'] = 'undone';
    try {
      const done = await undoSubject(context, first?.kind ?? 'file', own, restored.has(hashIn(own.at(-1)?.after) ?? ''));
      if (done) view.undone.push(`${done}.`);
      restored.add(hashIn(first?.before) ?? 'none');
    } catch (error) {
      // A server that is away leaves the change as it is in the log, so that the undo can be tried again.
      if (error instanceof TransientError)
        throw new UserError(`Not all could be undone, because ${error.message} Try again later.`, 'unavailable');
      if (!(error instanceof UserError)) throw error;
      view.left.push(messageOf(error));
      status = 'left';
    }
    await (request && index >= firstHeld ? setStatus(request, own, status) : transact(context.db, (tx) => setStatus(tx, own, status)));
  }
  return view;
}

export async function undoRun(context: Context, runId: string, request?: Tx): Promise<UndoView> {
  await catchUp(context);
  return undoChanges(context, await changesOfRun(context.db, runId), request);
}

const LINES_LISTED = 15;

const listed = (lines: string[], shown: (line: string) => string): string[] => [
  ...lines.slice(0, LINES_LISTED).map((line) => `- ${shown(line)}`),
  ...(lines.length > LINES_LISTED ? [`- And ${lines.length - LINES_LISTED} more.`] : []),
];

/** The lines hold the names of files and jobs, which `shown` may keep from being read as Markdown. */
export const describeUndo = ({ undone, left }: UndoView, shown: (line: string) => string = String): string =>
  [...listed(undone, shown), ...(left.length > 0 ? ['', 'Left alone:', ...listed(left, shown)] : [])].join('\n').trim() ||
  'All was as before already.';
