// Cuts a document into parts that fit, each of which says where the next begins.
import { UserError } from '../../core/errors.ts';
import { capitalised, cleanText, clip, head, maskSecrets, plural } from '../../core/text.ts';
import type { DocumentQuery } from '../../core/views/workspace.ts';
import type { Document, Part, Passage, Request } from './document.ts';

// Drawing a scan is slow on a small machine. Its part ends early, well before the whole read would be refused.
const DRAWING_MS = 15_000;

/** The first and the last section that a query asks for, counted from 0. */
function rangeOf({ unit, sections }: Document, { pages, sheet }: DocumentQuery): [first: number, last: number] {
  if (unit === 'sheet' && sheet) {
    const index = sections.findIndex(({ name }) => name.trim().toLowerCase() === sheet.trim().toLowerCase());
    if (index >= 0) return [index, index];
    throw new UserError(
      `it has no sheet "${clip(sheet, 60)}". Its sheets are ${clip(JSON.stringify(sections.map(({ name }) => name)), 1000)}`,
    );
  }
  if (!pages || !unit) return [0, sections.length - 1];
  const [, from, dash, to] = pages.trim().match(/^(\d+) *([-–])? *(\d+)?$/) ?? [];
  const [first, last] = [Number(from), Number(to ?? (dash ? Number.POSITIVE_INFINITY : from))];
  if (!(first >= 1 && last >= first) || (to && !dash)) throw new UserError('pages must be a number or a range, such as 3 or 11-20');
  if (first > sections.length) throw new UserError(`it has only ${plural(sections.length, unit)}`);
  return [first - 1, Math.min(last, sections.length) - 1];
}

/** As much as fits, ending with a whole line unless that would waste half of the room. */
function fitting(text: string, room: number): string {
  const lineEnd = text.lastIndexOf('\n', room - 1);
  return text.length > room && lineEnd > room / 2 ? text.slice(0, lineEnd + 1) : head(text, room);
}

export async function partOf(document: Document, request: Request): Promise<Part> {
  const { unit, sections, isMarkdown } = document;
  const { characters, pictures = 0, secrets = [] } = request;
  const [first, last] = rangeOf(document, request);
  const drawUntil = Date.now() + DRAWING_MS;
  const part: Part = { text: '', isMarkdown, pictures: [], notes: [] };
  if (unit === 'sheet') part.sheets = sections.map(({ name }) => cleanText(name));
  if (unit === 'page') part.pageCount = sections.length;
  if ((request.pages && !unit) || (request.sheet && unit !== 'sheet'))
    part.notes.push(`This file has no ${request.sheet ? 'sheets' : 'numbered pages'}, so none was chosen.`);
  const queryFor = (index: number): DocumentQuery => {
    if (unit === 'sheet') return { sheet: part.sheets?.[index] };
    return unit ? { pages: `${index + 1}-${index > last ? sections.length : last + 1}` } : {};
  };
  const endBefore = (index: number): Part =>
    index < sections.length ? { ...part, cut: `after ${unit} ${index} of ${sections.length}`, next: queryFor(index) } : part;
  const safe = (text: string): string => maskSecrets(cleanText(text), secrets);

  for (const [index, { name, read }] of [...sections.entries()].slice(first, last + 1)) {
    const section = await read();
    const [all, offset] = [safe(section.text), index === first ? (request.offset ?? 0) : 0];
    if (offset > 0 && offset >= all.length)
      throw new UserError(
        `${unit ? `the offset counts within ${unit} ${index + 1}, which` : 'it'} has only ${plural(all.length, 'character')}`,
      );
    // A page that is asked for alone is also shown, so that its charts and its layout can be seen.
    const isShown = pictures > 0 && section.draw && (section.isPicture || (request.pages && first === last && offset === 0));
    const title = unit && `${capitalised(unit)} ${safe(name)}`;
    const lead = [
      index > first && '\n\n',
      title && (isMarkdown ? `## ${title}\n\n` : `[${title}]\n`),
      section.isPicture &&
        `[${unit ? 'A scan, or a page whose text is incomplete' : 'A picture'}${isShown ? ', shown after this text' : ''}.]${all && '\n'}`,
      offset > 0 && section.header && `${head(safe(section.header), characters / 4)}\n`,
    ]
      .filter(Boolean)
      .join('');
    const isFull =
      part.text.length + lead.length + all.length > characters || (isShown && (part.pictures.length >= pictures || Date.now() > drawUntil));
    if (index > first && isFull) return endBefore(index);
    if (isShown && section.draw) part.pictures.push(await section.draw());
    const text = fitting(all.slice(offset), Math.max(characters - lead.length, 100));
    part.text += lead + text;
    const end = offset + text.length;
    if (end < all.length) {
      const within = unit ? ` in ${unit} ${index + 1} of ${sections.length}` : '';
      return { ...part, cut: `at character ${end} of ${all.length}${within}`, next: { ...queryFor(index), offset: end } };
    }
  }
  return endBefore(last + 1);
}

export async function passagesOf({ unit, sections }: Document, characters: number): Promise<Passage[]> {
  const passages: Passage[] = [];
  let room = characters;
  for (const { name, read } of sections) {
    if (room <= 0) break;
    const text = head(cleanText((await read()).text), room);
    if (text.trim()) passages.push(unit ? { place: `${unit} ${cleanText(name)}`, text } : { text });
    room -= text.length;
  }
  return passages;
}
