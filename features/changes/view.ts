// A logged change as people see it.
import { providerInWords, providersOf, scriptOfProvider } from '../../core/jobs/providers.ts';
import { inWords, repeatInWords } from '../../core/jobs/words.ts';
import { listInWords } from '../../core/text.ts';
import type { ChangeView } from '../../core/views/changes.ts';
import { type Change, isOfKind, type JobState } from './log.ts';

const FIELDS: [keyof JobState, string][] = [
  ['schedule', 'time'],
  ['timezone', 'time zone'],
  ['task', 'text'],
  ['kind', 'kind'],
  ['provider', 'source'],
  ['contextFiles', 'files'],
  ['outputChannel', 'destination'],
  ['catchUp', 'catching up'],
  ['repeatUntilDone', 'repeating'],
];

export const differingFields = (before: JobState, after: JobState): (keyof JobState)[] =>
  [...FIELDS.map(([key]) => key), 'enabled' as const].filter((key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]));

/** When it runs, and what the owner would not expect of it. */
function outlineOf({ schedule, zoneUsed, provider, outputChannel, recipient, repeatUntilDone }: JobState): string {
  const when = inWords(schedule, zoneUsed).replace(/^\p{Lu}/u, (letter) => letter.toLowerCase());
  const sources = providersOf({ provider }).filter((each) => !scriptOfProvider(each));
  const source = listInWords(new Set(sources.map(providerInWords)));
  const output = recipient ? `writing to ${recipient}` : outputChannel === 'silent' && 'without telling you of its runs';
  return [when, repeatUntilDone && repeatInWords(repeatUntilDone), source && `reading ${source}`, output].filter(Boolean).join(', ');
}

function describeJob({ before, after }: Change<'job'>): string {
  if (!after) return `Deleted the job "${before?.name}"`;
  if (!before) return `Scheduled "${after.name}": ${outlineOf(after)}`;
  const keys = differingFields(before, after);
  const changed = FIELDS.flatMap(([key, word]) => (keys.includes(key) ? word : []));
  if (changed.length === 0) return `${after.enabled ? 'Resumed' : 'Paused'} "${after.name}"`;
  return `Changed the ${listInWords(changed)} of "${after.name}": ${after.enabled ? outlineOf(after) : 'paused'}`;
}

/** One sentence of plain text, with no full stop. */
export function describeChange(change: Change): string {
  if (isOfKind(change, 'event')) return (change.after ?? change.before)?.summary ?? '';
  if (isOfKind(change, 'job')) return describeJob(change);
  if (isOfKind(change, 'setting'))
    return `Changed ${change.after?.name}${change.after?.value && ` from ${change.before?.value} to ${change.after.value}`}`;
  if (isOfKind(change, 'mail')) return change.after?.summary ?? '';
  if (isOfKind(change, 'move')) return `Moved ${change.before?.path} to ${change.subject}`;
  if (isOfKind(change, 'correction')) return 'Corrected a memory';
  const { before, after, subject } = change;
  return `${before ? (after ? 'Changed' : 'Deleted') : 'Created'} ${subject}`;
}

export function changeView(change: Change): ChangeView {
  const { id, kind, subject, before, after, author, runId, status, createdAt } = change;
  const action = !before ? 'created' : after ? 'modified' : 'deleted';
  const from = before && 'path' in before ? before.path : undefined;
  return { id, kind, subject, from, action, summary: describeChange(change), author, runId, status, timestamp: createdAt.getTime() };
}
