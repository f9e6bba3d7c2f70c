// The stored corrections, and how they are held against what was said before them: as marks, and as a brief for the model.
import { UserError } from '../../../core/errors.ts';
import { clip } from '../../../core/text.ts';
import type { CorrectionView } from '../../../core/views/memory.ts';
import { json, one, type Sql } from '../../../store/db.ts';
import type { Link } from '../graph/links.ts';
import { type Claim, type LineChange, rewrite, statesWrong } from './words.ts';

/** `before` and `after` are the words that people are shown, and `space` says who may see them. The rest is what an undo needs. */
export type Change = { space: string; before: string; after: string } & Detail;

type Detail =
  | ({ kind: 'file'; path: string } & LineChange)
  | { kind: 'fact'; oldId: number | null; newId: number | null }
  | { kind: 'link'; old: Link; added: Link | null }
  | { kind: 'name'; entityId: number };

export interface Correction extends Claim {
  day: string;
  messageIds: number[];
}

export interface StoredCorrection extends Correction {
  id: number;
  space: string;
  changes: Change[];
  createdAt: Date;
  canUndo: boolean;
  undoneAt: Date | null;
}

const stands = (sql: Sql, spaces: string[]) => sql`space = any(${spaces}::text[]) and withdrawn_by is null and undone_at is null`;

/** The corrections that are in force, oldest first. */
export async function listCorrections(sql: Sql, spaces: string[]): Promise<(Correction & { id: number })[]> {
  return sql`select id, wrong, "right", is_whole_line, day::text, message_ids from corrections where ${stands(sql, spaces)} order by id`;
}

/** A correction that repeats one in force is added to it, so that one undo takes back both. One that it replaces or reverses is withdrawn. */
export async function saveCorrection(
  sql: Sql,
  spaces: string[],
  { space, wrong, right, isWholeLine = false, day, messageIds, changes }: Correction & Pick<StoredCorrection, 'space' | 'changes'>,
): Promise<StoredCorrection> {
  const repeated = await sql<StoredCorrection[]>`
    update corrections set changes = (changes::jsonb || ${json(sql, changes)}::json::jsonb)::json, day = ${day},
      message_ids = message_ids || ${messageIds}::bigint[]
    where id = (select max(id) from corrections where ${stands(sql, spaces)} and wrong = ${wrong} and "right" is not distinct from ${right}
      and is_whole_line = ${isWholeLine} and can_undo)
    returning *, day::text`;
  if (repeated[0]) return repeated[0];
  const ended = (await listCorrections(sql, spaces)).filter((earlier) => earlier.wrong === wrong || statesWrong(right ?? '', earlier));
  const added = one(
    await sql<StoredCorrection[]>`
      insert into corrections (space, wrong, "right", is_whole_line, day, message_ids, changes, can_undo)
      values (${space}, ${wrong}, ${right}, ${isWholeLine}, ${day}, ${messageIds}::bigint[], ${json(sql, changes)}, true)
      returning *, day::text`,
  );
  await sql`update corrections set withdrawn_by = ${added.id} where id = any(${ended.map(({ id }) => id)}::bigint[])`;
  return added;
}

export async function findCorrection(sql: Sql, id: number): Promise<StoredCorrection | undefined> {
  return (await sql<StoredCorrection[]>`select *, day::text from corrections where id = ${id}`)[0];
}

/** Marks a correction as undone, which puts the ones that it withdrew back in force. Without `spaces`, it may be anyone's. */
export async function markUndone(sql: Sql, id: number, spaces?: string[]): Promise<StoredCorrection> {
  const [found] = await sql<StoredCorrection[]>`select *, day::text from corrections where id = ${id} for no key update`;
  if (!found || (spaces && !spaces.includes(found.space))) throw new UserError('There is no such correction.', 'not_found');
  if (spaces && found.changes.some(({ space }) => !spaces.includes(space)))
    throw new UserError("That correction changed another agent's memory too. It can be undone in the dashboard.", 'conflict');
  if (!found.canUndo)
    throw new UserError('That correction is from a release that did not record its changes. Correct it back instead.', 'conflict');
  if (found.undoneAt) throw new UserError('That correction has been undone already.', 'conflict');
  await sql`update corrections set undone_at = now() where id = ${id}`;
  await sql`update corrections set withdrawn_by = null where withdrawn_by = ${id}`;
  return found;
}

/** The facts, properties and relations that these corrections took out of the graph, in words. */
export async function correctedInGraph(sql: Sql, ids: number[]): Promise<string[]> {
  const rows = await sql<{ words: string }[]>`
    select change ->> 'before' as words from corrections, json_array_elements(changes) as change
    where id = any(${ids}::bigint[]) and change ->> 'kind' in ('fact', 'link')`;
  return rows.map(({ words }) => words);
}

export const placeOf = (change: Change): string => (change.kind === 'file' ? change.path : change.kind === 'fact' ? 'Facts' : 'Graph');

export function correctionView({ id, wrong, right, changes, canUndo, createdAt, undoneAt }: StoredCorrection): CorrectionView {
  const shown = changes.map((change) => ({ place: placeOf(change), before: change.before.trim(), after: change.after.trim() }));
  return { id, wrong, right, changes: shown, canUndo, isUndone: undoneAt !== null, timestamp: createdAt.getTime() };
}

/** Newest first, with those that were undone. */
export async function browseCorrections(
  sql: Sql,
  spaces: string[],
  { before, limit }: { before?: number; limit: number },
): Promise<CorrectionView[]> {
  const rows = await sql<StoredCorrection[]>`
    select * from corrections where space = any(${spaces}::text[]) and id < ${before ?? Number.MAX_SAFE_INTEGER} order by id desc limit ${limit}`;
  return rows.map(correctionView);
}

/** Something that was written on a day, and the message that it is from, if it is from one. */
export interface Said {
  text: string;
  day: string;
  messageId?: number | null;
}

const CLAIM_IN_MARK = 120;

/** Each mark names its claim, because the rest of the text may well be true. */
export function marksFor({ text, day, messageId }: Said, corrections: Correction[]): string {
  const marks = corrections.flatMap((correction, index) => {
    const applies = day <= correction.day && (statesWrong(text, correction) || correction.messageIds.some((id) => id === messageId));
    if (!applies) return [];
    const right = corrections.slice(index + 1).reduce(rewrite, correction.right ?? '');
    return `[Corrected since: "${clip(correction.wrong, CLAIM_IN_MARK)}" ${right ? `should be "${clip(right, CLAIM_IN_MARK)}"` : 'is not true'}]`;
  });
  return [...new Set(marks)].slice(-2).join(' ');
}

export const marked = (said: Said, corrections: Correction[]): string => [said.text, marksFor(said, corrections)].filter(Boolean).join(' ');

/** A claim that is made again on a later day is news, so its correction does not bind what is drawn from that material. */
export const isOutdatedBy =
  (material: Said[]) =>
  (correction: Correction): boolean =>
    material.some(({ text, day }) => day > correction.day && statesWrong(text, correction));

export function correctionsBrief(corrections: Correction[]): string {
  const lines = corrections.slice(-100).map(({ day, wrong, right }) => `- ${day} Wrong: ${wrong}${right ? ` | Right: ${right}` : ''}`);
  return lines.length > 0
    ? `<corrections note="These claims were corrected. Never repeat the wrong version, in any words.">\n${lines.join('\n')}\n</corrections>\n\n`
    : '';
}
