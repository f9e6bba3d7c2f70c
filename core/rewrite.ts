// Changes a file's text and keeps every other byte: its encoding, its byte order mark, its line ends and any stray byte.
import { type Change, diffChars } from 'diff';
import iconv from 'iconv-lite';
import { detectEncoding, plainLineEnds } from './encoding.ts';
import { UserError } from './errors.ts';

const FIRST_LINE_END = /\r\r?\n|\r|\n/;
const LINE_END = new RegExp(FIRST_LINE_END, 'g');
const DIFF_MS = 1000;

type Piece = Pick<Change, 'value'> & Partial<Pick<Change, 'added' | 'removed'>>;

/** Replaces every `oldText`, in which a line end matches any kind. The new lines end as those that they replace did. */
export function replaced(text: string, oldText: string, newText: string): { text: string; count: number } {
  const [wanted, lines] = [plainLineEnds(oldText), plainLineEnds(newText).split('\n')];
  const kept = plainLineEnds(text).split(wanted);
  let at = 0;
  /** Takes the next stretch of the text that has this length once its line ends are plain. */
  function take(length: number): string {
    const from = at;
    for (let left = length; left > 0; left -= 1) at += text.startsWith('\r\r\n', at) ? 3 : text.startsWith('\r\n', at) ? 2 : 1;
    return text.slice(from, at);
  }
  let lineEnd = text.match(FIRST_LINE_END)?.[0] ?? '\n';
  const pieces = kept.map(({ length }, index) => {
    const before = take(length);
    if (index === kept.length - 1) return before;
    const ends: string[] = take(wanted.length).match(LINE_END) ?? [];
    lineEnd = text.slice(at, at + 1000).match(FIRST_LINE_END)?.[0] ?? lineEnd;
    const oldLines = wanted.split('\n');
    let from = 0;
    const ended = lines.slice(0, -1).map((line, row) => {
      // A line that the edit only repeats keeps its own end, wherever it moves to.
      const same = oldLines.indexOf(line, from);
      if (same >= 0) from = same + 1;
      return line + (ends[same >= 0 ? same : row] ?? ends.at(-1) ?? lineEnd);
    });
    return before + ended.join('') + lines.at(-1);
  });
  return { text: pieces.join(''), count: kept.length - 1 };
}

function differences(before: string, after: string): Piece[] | undefined {
  const shortest = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shortest && before[start] === after[start]) start += 1;
  if (/[\ud800-\udbff]/.test(before.charAt(start - 1))) start -= 1;
  while (end < shortest - start && before.at(-1 - end) === after.at(-1 - end)) end += 1;
  if (/[\udc00-\udfff]/.test(before.charAt(before.length - end))) end -= 1;
  const changed = diffChars(before.slice(start, before.length - end), after.slice(start, after.length - end), { timeout: DIFF_MS });
  return changed && [{ value: before.slice(0, start) }, ...changed];
}

/** `text` is what `decodeExactly` gave for `bytes`, with changes. Refuses if those cannot be written in the file's encoding. */
export function rewritten(bytes: Uint8Array, text: string): Buffer {
  const { name } = detectEncoding(bytes);
  const encode = (part: string): Buffer => iconv.encode(part, name);
  const decode = (part: Uint8Array): string => iconv.decode(part, name, { stripBOM: false }).toWellFormed().replaceAll('\0', '\ufffd');
  const whole = decode(bytes);
  const wanted = (whole.startsWith('\ufeff') ? '\ufeff' : '') + text.toWellFormed().replaceAll('\0', '');

  /** How many of the bytes from `at` make up `part`. Where some are stray, encoding it again does not tell. */
  function sizeOf(part: string, at: number): number {
    const usual = encode(part).length;
    if (decode(bytes.subarray(at, at + usual)) === part && !part.endsWith('\ufffd')) return usual;
    if (name.startsWith('utf-16')) return usual;
    let [low, high] = [0, Math.min(4 * part.length, bytes.length - at)];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (decode(bytes.subarray(at, at + middle)).length <= part.length) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  function spliced(pieces: Piece[]): Buffer {
    let at = 0;
    const parts = pieces.flatMap(({ value, added, removed }) => {
      if (added) return [encode(value)];
      const from = at;
      at += sizeOf(value, at);
      return removed ? [] : [bytes.subarray(from, at)];
    });
    return Buffer.concat([...parts, bytes.subarray(at)]);
  }

  const pieces = encode(whole).equals(bytes)
    ? [
        { value: whole, removed: true },
        { value: wanted, added: true },
      ]
    : differences(whole, wanted);
  const result = pieces && spliced(pieces);
  if (result && decode(result) === wanted) return result;
  const lacking = [...new Set(wanted)].find((character) => character !== '\ufffd' && decode(encode(character)) !== character);
  const why = lacking ? `is in ${name}, which has no "${lacking}"` : `has bytes that are not ${name}, and this change could damage them`;
  throw new UserError(`The file ${why}, so nothing was changed. Save it as UTF-8 first.`);
}
