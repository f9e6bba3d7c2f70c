// The search index.

import { notify } from '../../../store/bus.ts';
import { json, one, type Sql } from '../../../store/db.ts';
import type { Candidate } from './ranking.ts';
import { dateTerms, hashTerm, termsOf } from './terms.ts';

export interface NewPassage {
  space: string;
  /** Passages of one document with adjacent positions are neighbours. */
  document: string;
  position: number;
  source: string;
  day: string;
  text: string;
  weight: number;
  messageId?: number;
  factId?: number;
}

export interface Passage extends Candidate {
  source: string;
  day: string;
  messageId: number | null;
  factId: number | null;
}

/** The passages of a space from an id on. */
export interface Addition {
  space: string;
  fromId: number;
}

/** The time that opens a note is not one of its words. */
const termHashes = ({ text, day }: NewPassage): number[] =>
  [...termsOf(text.replace(/^- \d\d:\d\d /, '')).map((term) => term.text), ...dateTerms(day)].map(hashTerm);

export async function addPassages(sql: Sql, passages: NewPassage[]): Promise<void> {
  if (passages.length === 0) return;
  const rows = passages.map(({ messageId, factId, ...passage }) => ({
    ...passage,
    message_id: messageId,
    fact_id: factId,
    terms: termHashes(passage),
  }));
  const additions = await sql<Addition[]>`
    with added as (
      insert into passages (space, document, position, source, day, text, weight, terms, message_id, fact_id)
      select space, document, position, source, day, text, weight, terms, message_id, fact_id from json_populate_recordset(null::passages, ${json(sql, rows)})
      on conflict do nothing returning space, id)
    select space, min(id) as from_id from added group by space`;
  await Promise.all(additions.map((addition) => notify(sql, 'passages', addition)));
}

/**
 * Makes these a document's passages, and writes only those that differ. A new passage takes the position after the one before it.
 * If that is taken it goes to the end, and does without its neighbours, since making room would rewrite the rest of the document.
 */
export async function replacePassages(sql: Sql, document: string, passages: Omit<NewPassage, 'position'>[]): Promise<void> {
  const stored = await sql<
    Pick<NewPassage, 'text' | 'position'>[]
  >`select text, position from passages where document = ${document} order by position desc`;
  const unused = new Map<string, number[]>();
  for (const { text, position } of stored) if (!unused.get(text)?.push(position)) unused.set(text, [position]);
  const kept = passages.map(({ text }) => unused.get(text)?.pop());
  const gone = [...unused.values()].flat();
  if (gone.length > 0) await sql`delete from passages where document = ${document} and position = any(${gone}::bigint[])`;

  const taken = new Set(kept);
  let [position, last] = [-1, kept.reduce<number>((highest, own) => Math.max(highest, own ?? -1), -1)];
  const added = passages.flatMap((passage, index) => {
    position = kept[index] ?? (taken.has(position + 1) ? last + 2 : position + 1);
    last = Math.max(last, position);
    taken.add(position);
    return kept[index] === undefined ? [{ ...passage, position }] : [];
  });
  await addPassages(sql, added);
}

export async function nextPosition(sql: Sql, document: string): Promise<number> {
  return one(await sql<{ next: number }[]>`select coalesce(max(position) + 1, 0) as next from passages where document = ${document}`).next;
}

export const columns = (sql: Sql) => sql`document, position, source, day::text, text, weight, terms, message_id, fact_id`;
export const isLive = (sql: Sql) => sql`(fact_id is null or exists (select from live_facts where id = fact_id))`;

export async function passagesOfFacts(sql: Sql, factIds: number[]): Promise<Passage[]> {
  return sql`select ${columns(sql)} from passages where document = any(${factIds.map((id) => `fact:${id}`)}::text[]) and ${isLive(sql)}`;
}

/** How many passages each document has whose name starts like this. */
export async function countPassagesUnder(sql: Sql, prefix: string): Promise<Map<string, number>> {
  const rows = await sql<{ document: string; count: number }[]>`
    select document, count(*) from passages where starts_with(document, ${prefix}) group by document`;
  return new Map(rows.map(({ document, count }) => [document, count]));
}
