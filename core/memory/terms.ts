// Turns text in any script into search terms. The index stores these, so a change here needs a migration that rebuilds it.
import { stemmer } from 'stemmer';
import { baseForm, isStopWord } from './english.ts';

const LETTERS: Record<string, string> = {
  đ: 'd',
  ð: 'd',
  ł: 'l',
  ø: 'o',
  ß: 'ss',
  æ: 'ae',
  œ: 'oe',
  ı: 'i',
  þ: 'th',
  ς: 'σ',
  ى: 'ي',
  ة: 'ه',
};
// Accents, and the vowel points of Hebrew and Arabic. Marks that carry meaning, as in Indic scripts and kana, stay.
const OPTIONAL_MARKS = /[\u0300-\u036f]|[\u0591-\u05bd]|[\u05c1-\u05c7]|[\u064b-\u065f]|\u0640|\u0670|\u00ad|\u200c|\u200d|\ufe0f/g;
const UNSPACED = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}ー\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}';
const WORD = new RegExp(`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])+`, 'gu');
const LONGEST_WORD = 40;

/** Lower case, without accents. */
export function fold(text: string): string {
  const bare = text.normalize('NFKD').toLowerCase().replace(OPTIONAL_MARKS, '').normalize('NFC');
  return bare.replace(/[đðłøßæœıþςىة]/g, (letter) => LETTERS[letter] ?? letter);
}

interface Term {
  text: string;
  /** A `word` counts in full. A `hint` is weaker evidence: the start of a word, or a single character. */
  kind: 'word' | 'hint' | 'stop';
}

/** Scripts without spaces have no words to find, so each pair of characters stands for one. */
function unspacedTerms(run: string): Term[] {
  const characters = [...run];
  const singles = characters.map((text): Term => ({ text, kind: characters.length === 1 ? 'word' : 'hint' }));
  return [...characters.slice(1).map((second, index): Term => ({ text: characters[index] + second, kind: 'word' })), ...singles];
}

function wordTerms(word: string): Term[] {
  if (isStopWord(word)) return [{ text: word, kind: 'stop' }];
  const isLatin = /^[a-z]+$/.test(word);
  const terms: Term[] = [{ text: isLatin ? stemmer(baseForm(word)) : word.slice(0, LONGEST_WORD), kind: 'word' }];
  // Words that start alike often share a root, which stands in for a stemmer in other languages.
  const start = isLatin ? 5 : 4;
  if (word.length >= start && !/\d/.test(word)) terms.push({ text: `${word.slice(0, start)}*`, kind: 'hint' });
  return terms;
}

export function termsOf(text: string): Term[] {
  const words = fold(text)
    .replace(/n['’]t\b/g, ' not')
    .replace(/(?<=\p{L})['’](s|re|ve|ll|d|m)\b/gu, '')
    .replace(/\b(\d+)(st|nd|rd|th)\b/g, '$1');
  return [...words.matchAll(WORD)].flatMap(([word, unspaced]) => (unspaced ? unspacedTerms(unspaced) : wordTerms(word)));
}

export const wordsOf = (text: string): string[] => termsOf(text).flatMap(({ text, kind }) => (kind === 'word' ? [text] : []));

/** 32-bit FNV-1a. Integers make the index far smaller, and a collision only adds a stray candidate. */
export function hashTerm(term: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < term.length; index += 1) hash = Math.imul(hash ^ term.charCodeAt(index), 0x01000193);
  return hash | 0;
}

const MONTHS = 'january february march april may june july august september october november december'.split(' ');

/** Lets "in March 2026" find what was written then. Day, month and year are also paired, so that a full date counts for more. */
export function dateTerms(day: string): string[] {
  const [year = '', month = '', date = ''] = day.split('-');
  const name = MONTHS[Number(month) - 1] ?? '';
  return [`@${year}`, `@${name}`, `@${name} ${year}`, `@${name} ${Number(date)}`];
}

/** The date terms that a query asks for. */
export function dateTermsIn(query: string): string[] {
  const text = fold(query);
  const days = [...text.matchAll(/\b\d{4}-\d\d-\d\d\b/g)].flatMap(([day]) => dateTerms(day));
  const years = [...text.matchAll(/\b(?:19|20)\d\d\b/g)].map(([year]) => year);
  const day = '(\\d\\d?)(?:st|nd|rd|th)?\\b';
  const months = [...text.matchAll(new RegExp(`\\b(?:${day} (?:of )?)?(${MONTHS.join('|')})\\b(?: ${day})?`, 'g'))].flatMap(
    ([, before, name, after]) => [
      `@${name}`,
      ...years.map((year) => `@${name} ${year}`),
      ...(before || after ? [`@${name} ${Number(before ?? after)}`] : []),
    ],
  );
  return [...new Set([...days, ...years.map((year) => `@${year}`), ...months])];
}
