// Finds files by their names and by what they say, with the page or the line of each hit.
import { accessTo, type Rules } from '../../core/scope.ts';
import { clip, oneLine } from '../../core/text.ts';
import type { FileMatch } from '../../core/views/workspace.ts';
import type { Sql } from '../../store/db.ts';
import { letterPatterns } from '../memory/search/spellings.ts';
import { fold, hashTerm, termsOf } from '../memory/search/terms.ts';
import { isUnder } from '../workspace/file-index.ts';
import { isKirasOwn } from '../workspace/own-files.ts';
import { hashesOf, type Part } from './indexing.ts';

const MAX_WORDS = 8;
const EXCERPT = 200;

/** One word of a query. A text has it if it has all of `hashes`, and may have a form of it if it has `hint`. */
interface Word {
  text: string;
  hashes: number[];
  hint?: number;
}

/** Small words such as "the" are left out, unless the query has no others. */
function wordsIn(query: string): Word[] {
  const words = query.split(/\s+/).filter(Boolean);
  const isSmall = (word: string): boolean => termsOf(word).length > 0 && termsOf(word).every(({ kind }) => kind === 'stop');
  return (words.every(isSmall) ? words : words.filter((word) => !isSmall(word))).slice(0, MAX_WORDS).map((text) => {
    const terms = termsOf(text);
    const [whole, hints] = [terms.filter(({ kind }) => kind !== 'hint'), terms.filter((term) => term.text.endsWith('*'))];
    const hint = whole.length === 1 ? hints[0] : undefined;
    return { text, hashes: whole.map((term) => hashTerm(term.text)), hint: hint && hashTerm(hint.text) };
  });
}

const scoreOf = (words: Word[], hashes: number[]): number =>
  words.reduce(
    (sum, word) =>
      sum +
      (word.hashes.length > 0 && word.hashes.every((hash) => hashes.includes(hash)) ? 2 : Number(hashes.includes(word.hint ?? Number.NaN))),
    0,
  );

/** The line of these parts that has most of the words, cut short round the first of them. */
function bestLine(parts: Part[], words: Word[]): Pick<FileMatch, 'place' | 'excerpt'> {
  let best: { score: number; part: Part; text: string; index: number } | undefined;
  for (const part of parts)
    for (const [index, text] of part.text.split('\n').entries()) {
      const score = scoreOf(words, hashesOf(text));
      if (score > (best?.score ?? 0)) best = { score, part, text, index };
    }
  if (!best) return {};
  const text = oneLine(best.text);
  const starts = words.map((word) => text.search(new RegExp(letterPatterns(word.text).slice(0, 4).join(''), 'u'))).filter((at) => at >= 0);
  const from = text.length > EXCERPT && starts.length > 0 ? Math.max(0, Math.min(...starts) - EXCERPT / 3) : 0;
  const excerpt = `${from > 0 ? '…' : ''}${clip(text.slice(from), EXCERPT)}`.toWellFormed();
  return { place: best.part.place ?? `line ${best.part.line + best.index}`, excerpt };
}

/** The pattern knows every capital and accent, and is slow, so it is kept for the names that are not plain ASCII. */
const hasInName = (sql: Sql, { text }: Word) => sql`
  case when octet_length(path) = length(path) then strpos(lower(path), ${fold(text)}) > 0 else path ~ ${letterPatterns(text).join('')} end`;

const hasWord = (sql: Sql, { hashes, hint }: Word, isLoose: boolean) =>
  hashes.length === 0
    ? sql`false`
    : isLoose && hint !== undefined
      ? sql`terms && ${[...hashes, hint]}::int[]`
      : sql`terms @> ${hashes}::int[]`;

/** The paths that have every word in their name or their text. Those with more of the words in the name come first, then the newest. */
async function matchingPaths(sql: Sql, words: Word[], folder: string, isLoose: boolean): Promise<string[]> {
  const ofWord = (word: Word, index: number) => sql`
    select path, ${index}::int as word, 1 as in_name from files where ${isUnder(sql, folder)} and ${hasInName(sql, word)}
    union all select path, ${index}::int, 0 from file_parts where ${isUnder(sql, folder)} and ${hasWord(sql, word, isLoose)}`;
  const found = words.map(ofWord).reduce((before, one) => sql`${before} union all ${one}`);
  const rows = await sql<{ path: string }[]>`
    select path from (
      select path, sum(in_name) as in_name from (${found}) as found group by path having bit_or(1 << word) = ${2 ** words.length - 1}::int
    ) as matches left join files using (path) order by in_name desc, case when in_name > 0 then length(path) end, mtime desc, path`;
  return rows.map(({ path }) => path);
}

interface Search {
  query: string;
  rules: Rules;
  /** A file or a folder to keep to. */
  folder?: string;
  offset?: number;
  limit: number;
}

/** If no file has the very words, those with words that begin alike are given, which finds other forms in most languages. */
export async function searchFiles(sql: Sql, { query, rules, folder = '', offset = 0, limit }: Search): Promise<FileMatch[]> {
  const words = wordsIn(query).filter(({ text }) => fold(text));
  if (words.length === 0) return [];
  async function page(isLoose: boolean): Promise<string[]> {
    const visible: string[] = [];
    for (const path of await matchingPaths(sql, words, folder, isLoose)) {
      if (!isKirasOwn(path) && accessTo(rules, path) !== 'none') visible.push(path);
      if (visible.length === offset + limit) break;
    }
    return visible;
  }
  const exact = await page(false);
  const paths = (exact.length > 0 ? exact : await page(true)).slice(offset);
  const wanted = words.flatMap(({ hashes, hint }) => [...hashes, ...(hint === undefined ? [] : [hint])]);
  const rows = await sql<(Pick<FileMatch, 'path' | 'size' | 'mtime'> & { part: Part | null })[]>`
    select wanted.path, coalesce(size, 0) as size, coalesce(mtime, 0) as mtime, (
      select json_build_object('place', place, 'line', line, 'text', text) from file_parts where path = wanted.path and terms && ${wanted}::int[]
      order by (select count(*) from unnest(${wanted}::int[]) as term where term = any(terms)) desc, position limit 1) as part
    from unnest(${paths}::text[]) with ordinality as wanted (path, rank) left join files using (path) order by rank`;
  return rows.map(({ part, ...file }) => ({ ...file, ...bestLine(part ? [part] : [], words) }));
}
