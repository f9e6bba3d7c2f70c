// RSS, Atom, RDF and JSON Feed, as a list of items.
import { type AnyFeed, parseFeed } from 'feedsmith';
import { clip, oneLine } from '../../../core/text.ts';
import { type Feed, type Open, type Source, whole } from '../document.ts';
import { decodePage } from './decode.ts';
import { outlineOf } from './outline.ts';

interface Item {
  id?: string;
  title?: string;
  link?: string;
  /** Each `xml:base` around the link, from the outermost. */
  bases?: (string | undefined)[];
  date?: string;
  summary?: string;
  content?: string;
}

const plain = (html: string | undefined, limit: number): string => clip(oneLine(outlineOf(html ?? '').text), limit);
const asHtml = (text: string | undefined): string | undefined => text?.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
/** In Atom, text is not markup unless its type says so. */
const atomHtml = (text?: { value?: string; type?: string }): string | undefined =>
  /html/.test(text?.type ?? '') ? text?.value : asHtml(text?.value);

function itemsOf({ format, feed }: AnyFeed): Item[] | undefined {
  if (format === 'atom')
    return feed.entries?.map(({ id, title, links = [], published, updated, summary, content, media, xml }) => ({
      id,
      title: atomHtml(title),
      date: published ?? updated,
      bases: [feed.xml?.base, xml?.base],
      link: (links.find(({ rel = 'alternate' }) => rel === 'alternate') ?? links[0])?.href,
      summary: atomHtml(summary),
      content: atomHtml(content) ?? asHtml(media?.groups?.[0]?.description?.value),
    }));
  if (format === 'json')
    return feed.items?.map((item) => ({
      id: item.id,
      title: asHtml(item.title),
      link: item.url ?? item.external_url,
      date: item.date_published ?? item.date_modified,
      summary: asHtml(item.summary),
      content: item.content_html ?? asHtml(item.content_text),
    }));
  if (format === 'rdf')
    return feed.items?.map(({ title, link, description, content, dc }) => ({
      title,
      link,
      date: dc?.dates?.[0],
      summary: description,
      content: content?.encoded,
    }));
  return feed.items?.map(({ guid, title, link, pubDate, description, content, dc, xml, enclosures }) => ({
    id: guid?.value,
    title,
    date: pubDate ?? dc?.dates?.[0],
    bases: [feed.xml?.base, xml?.base],
    link: link ?? (guid?.isPermaLink !== false && /^https?:/.test(guid?.value ?? '') ? guid?.value : guid && enclosures?.[0]?.url),
    summary: description,
    content: content?.encoded,
  }));
}

function textOf({ title, link, bases = [], date, summary, content }: Item, url: string | undefined): string {
  const resolved = (from: string | undefined, to: string | undefined): string | undefined =>
    to && URL.canParse(to, from) ? new URL(to, from).href : from;
  const address = link && (resolved(bases.reduce(resolved, url), link) ?? link);
  const when = date && (new Date(date).toJSON() ?? plain(date, 60));
  return [`- ${plain(title, 200)}`, clip(address ?? '', 400), when, plain(summary, 700) || plain(content, 700)]
    .filter(Boolean)
    .join('\n  ');
}

function parsed(text: string): AnyFeed | undefined {
  try {
    return parseFeed(text);
  } catch {
    return undefined;
  }
}

/** Undefined if it is not a feed. */
export function feedOf(source: Source): Feed | undefined {
  const text = decodePage(source);
  // A podcast's feed is often longer than what is fetched, and its whole items still count.
  const end = Math.max(text.lastIndexOf('</item>'), text.lastIndexOf('</entry>'));
  const found = parsed(text) ?? parsed(text.slice(0, text.indexOf('>', end) + 1));
  if (!found) return undefined;
  const items = (itemsOf(found) ?? []).map((item) => ({
    // Jobs have stored these keys, so a change to them would report old items again.
    key: item.id || item.link || `${item.title} ${item.summary ?? (item.title ? undefined : item.content)}`,
    text: textOf(item, source.url),
  }));
  return { title: plain(found.format === 'atom' ? atomHtml(found.feed.title) : found.feed.title, 200), items };
}

export const open: Open = (source) => {
  const feed = feedOf(source);
  if (!feed?.items.length) return whole({ text: decodePage(source) }, false);
  return whole({ text: [`# ${feed.title}\n`, ...feed.items.map(({ text }) => text)].join('\n') });
};
