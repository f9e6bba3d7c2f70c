// Markdown as plain text with styled spans. Nothing needs escaping in that form, so no input can fail to parse.
import { Marked, type MarkedToken, type Token, type Tokens } from 'marked';
import { extensionsFor, withCellBreaks } from '../core/markdown.ts';
import { gridOf } from './grid.ts';
import type { Span } from './split.ts';

type Style =
  | { type: 'bold' | 'italic' | 'strikethrough' | 'code' | 'blockquote' }
  /** A bare address, which the platform links by itself. It is marked only so that no cut falls inside it. */
  | { type: 'address' }
  | { type: 'pre'; language?: string }
  | { type: 'link'; url: string };

export interface Styled {
  text: string;
  spans: (Span & Style)[];
}

const TABLE_WIDTH = 58;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;
const ENTITIES = new Map(Object.entries({ amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", '#39': "'", nbsp: '\u00a0' }));

const plain = (text: string): Styled => ({ text, spans: [] });

function join(pieces: Styled[], separator = ''): Styled {
  const whole = plain('');
  for (const piece of pieces.filter(({ text }) => text)) {
    if (whole.text) whole.text += separator;
    for (const span of piece.spans) whole.spans.push({ ...span, offset: span.offset + whole.text.length });
    whole.text += piece.text;
  }
  return whole;
}

function styled(style: Style, { text, spans }: Styled): Styled {
  return text
    ? { text, spans: [{ ...style, offset: 0, length: text.length }, ...spans.filter(({ type }) => type !== style.type)] }
    : plain('');
}

function link(label: Styled, url: string): Styled {
  if (/^https?:\/\/[^\s/]+\.[^\s]+$/i.test(url) && URL.canParse(url)) return styled({ type: 'link', url }, label.text ? label : plain(url));
  return join([label, plain(url && url !== label.text ? ` (${url})` : '')]);
}

/** A code block cannot show a link or what is struck out, and right-to-left text would reorder its columns. */
const suitsGrid = ({ text, spans }: Styled): boolean =>
  !RIGHT_TO_LEFT.test(text) && !spans.some(({ type }) => type === 'link' || type === 'strikethrough');

/** A narrow table stays a grid in a fixed-width font. A wide one would wrap, so each row becomes labelled lines. */
function table({ header, rows }: Tokens.Table): Styled {
  const cells = [header, ...rows].map((row) => row.map(({ tokens }) => inline(withCellBreaks(tokens))));
  const grid = gridOf(cells.map((row) => row.map(({ text }) => text)));
  if (rows.length === 0 || (grid.width <= TABLE_WIDTH && cells.flat().every(suitsGrid))) return styled({ type: 'pre' }, plain(grid.text));
  const [names = [], ...body] = cells;
  const labelled = (cell: Styled, column: number): Styled => join([styled({ type: 'bold' }, names[column] ?? plain('')), cell], ': ');
  return join(
    body.map((row) => join(row.map(labelled), '\n')),
    '\n\n',
  );
}

function list({ items, ordered, start, loose }: Tokens.List, depth: number): Styled {
  const lines = items.map((item, index) => {
    const bullet = ordered ? `${Number(start) + index}.` : '•';
    const marker = item.task ? (item.checked ? '☑' : '☐') : bullet;
    return join([plain(`${'   '.repeat(depth)}${marker} `), blocks(item.tokens, '\n', depth + 1)]);
  });
  return join(lines, loose ? '\n\n' : '\n');
}

function render(token: MarkedToken, depth: number): Styled {
  switch (token.type) {
    case 'space':
    case 'checkbox':
      return plain('');
    case 'br':
      return plain('\n');
    case 'hr':
      return plain('———');
    case 'escape':
      return plain(token.text);
    case 'text':
      return token.tokens
        ? inline(token.tokens)
        : plain(token.text.replace(/&(\w+|#39);/g, (entity, name) => ENTITIES.get(name) ?? entity));
    case 'paragraph':
      return inline(token.tokens);
    case 'heading':
    case 'strong':
      return styled({ type: 'bold' }, inline(token.tokens));
    case 'em':
      return styled({ type: 'italic' }, inline(token.tokens));
    case 'del':
      return styled({ type: 'strikethrough' }, inline(token.tokens));
    case 'codespan':
      return styled({ type: 'code' }, plain(token.text));
    case 'code':
      return styled({ type: 'pre', language: token.lang?.match(/^[\w+#-]{1,30}/)?.[0] }, plain(token.text));
    case 'blockquote':
      return styled({ type: 'blockquote' }, blocks(token.tokens, '\n\n', depth));
    case 'link':
      return token.raw.startsWith('[') ? link(inline(token.tokens), token.href) : styled({ type: 'address' }, plain(token.raw));
    case 'image':
      return link(plain(token.text), token.href);
    case 'list':
      return list(token, depth);
    case 'table':
      return table(token);
    default:
      return plain(token.raw.replace(/\n+$/, ''));
  }
}

const blocks = (tokens: Token[], separator: string, depth: number): Styled =>
  join(
    tokens.map((token) => render(token as MarkedToken, depth)),
    separator,
  );
const inline = (tokens: Token[]): Styled => blocks(tokens, '', 0);

export function styleMarkdown(markdown: string): Styled {
  try {
    const result = blocks(new Marked(...extensionsFor(markdown)).lexer(markdown), '\n\n', 0);
    return result.text.trim() ? result : plain(markdown);
  } catch {
    // Nesting deep enough to overflow the stack is still worth delivering.
    return plain(markdown);
  }
}
