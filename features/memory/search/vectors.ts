// The passages' vectors. Their table is made at run time, since it needs pgvector, and no backup holds it.
import { codeOf, messageOf, UserError } from '../../../core/errors.ts';
import { json, one, type Sql } from '../../../store/db.ts';
import { type Addition, columns, isLive, type Passage } from './index-table.ts';

// A search compares the signs of every vector in scope, and then these many in full. An index of pgvector's would
// have to be filtered by scope afterwards, and would make every passage undeletable if the extension went missing.
const SHORTLIST = 400;
const NEAREST = 50;
const [NO_TABLE, NO_PRIVILEGE] = ['42P01', '42501'];

export interface Unembedded {
  id: number;
  space: string;
  text: string;
}

const signsOf = (vector: number[]): string => vector.map((value) => (value > 0 ? '1' : '0')).join('');

/** Why this server cannot hold vectors, if it cannot. */
export async function lackOfPgvector(sql: Sql): Promise<string | undefined> {
  const { isThere, major } = one(
    await sql<{ isThere: boolean; major: number }[]>`
      select exists (select from pg_available_extensions where name = 'vector') as is_there,
        current_setting('server_version_num')::int / 10000 as major`,
  );
  return isThere ? undefined : `This Postgres ${major} does not have pgvector. Install it, as docs/semantic-search.md describes.`;
}

export async function prepareVectors(sql: Sql): Promise<void> {
  const lack = await lackOfPgvector(sql);
  if (lack) throw new UserError(lack);
  await sql`create extension if not exists vector`.catch((error) => {
    if (codeOf(error) !== NO_PRIVILEGE) throw error;
    throw new UserError(
      `Kira may not turn pgvector on (${messageOf(error)}). As a superuser, run "create extension vector" in its database.`,
    );
  });
  // A row with no vector is a passage that the model refused.
  await sql`
    create table if not exists passage_vectors (
      space text not null,
      passage_id bigint not null,
      model text not null,
      signs bit varying,
      embedding vector,
      primary key (space, passage_id),
      foreign key (space, passage_id) references passages (space, id) on delete cascade)`;
}

/** Drops the vectors of other models, and of facts that no longer hold. */
export async function dropStaleVectors(sql: Sql, model: string): Promise<void> {
  await sql`delete from passage_vectors where model <> ${model}`;
  await sql`delete from passage_vectors where (space, passage_id) in (select space, id from passages where not ${isLive(sql)})`;
}

/** Drops the vectors of any other size, since a server can change its model and keep the name. Returns how many it dropped. */
export async function dropOtherSizes(sql: Sql, dimensions: number): Promise<number> {
  return (await sql`delete from passage_vectors where length(signs) <> ${dimensions}`).count;
}

/** The newest passages come first, so that what was just said is found soonest. */
export async function unembedded(sql: Sql, beforeId: number, limit: number, among?: Addition): Promise<Unembedded[]> {
  return sql<Unembedded[]>`
    select id, space, text from passages where id < ${beforeId} and ${isLive(sql)}
      ${among ? sql`and space = ${among.space} and id >= ${among.fromId}` : sql``}
      and not exists (select from passage_vectors where space = passages.space and passage_id = passages.id and passage_id >= ${among?.fromId ?? 0})
    order by id desc limit ${limit}`;
}

/** A passage that was deleted in the meantime gets no vector. */
export async function saveVectors(sql: Sql, model: string, passages: Unembedded[], vectors: number[][]): Promise<void> {
  const rows = passages.map(({ id, space }, index) => {
    const vector = vectors[index];
    return { id, space, signs: vector && signsOf(vector), embedding: vector && JSON.stringify(vector) };
  });
  await sql`
    insert into passage_vectors (space, passage_id, model, signs, embedding)
    select space, id, ${model}, signs::varbit, embedding::vector
    from json_to_recordset(${json(sql, rows)}) as given (id bigint, space text, signs text, embedding text)
    join passages using (space, id) for key share of passages
    on conflict do nothing`;
}

/** The nearest passage comes first. */
export async function nearestPassages(
  sql: Sql,
  spaces: string[],
  model: string,
  vector: number[],
  minSimilarity: number,
): Promise<Passage[]> {
  return sql<Passage[]>`
    with shortlist as materialized (
      select space, passage_id from passage_vectors
      where space = any(${spaces}::text[]) and model = ${model} and length(signs) = ${vector.length}
      order by bit_count(signs # ${signsOf(vector)}::text::varbit), passage_id desc limit ${SHORTLIST}
    ), measured as materialized (
      select space, passage_id as id, embedding <=> ${JSON.stringify(vector)}::text::vector as distance
      from shortlist join passage_vectors using (space, passage_id))
    select ${columns(sql)} from measured join passages using (space, id)
    where distance <= ${1 - minSimilarity}::float8 and ${isLive(sql)} order by distance, id desc limit ${NEAREST}`;
}

/** Returns zero if the table has not been made yet. */
export async function countVectors(sql: Sql, model: string): Promise<number> {
  const rows = await sql<{ count: number }[]>`select count(signs) from passage_vectors where model = ${model}`.catch((error) => {
    if (codeOf(error) !== NO_TABLE) throw error;
  });
  return rows?.[0]?.count ?? 0;
}

export const hasVectors = async (sql: Sql): Promise<boolean> =>
  (await sql`select where to_regclass('passage_vectors') is not null`).length > 0;
