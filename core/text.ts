// Text from outside: making it safe to store, and cutting it.

/** Removes what Postgres or the model's API would refuse: NUL and lone surrogates. */
export const cleanText = (text: string): string => text.toWellFormed().replaceAll('\0', '');

export const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim();

/** The first `limit` UTF-16 units, never ending in half a surrogate pair. */
export function head(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return text.slice(0, limit).replace(/[\ud800-\udbff]$/, '');
}

export function tail(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return text.slice(text.length - limit).replace(/^[\udc00-\udfff]/, '');
}

export const clip = (text: string, limit: number): string => (text.length <= limit ? text : `${head(text, limit - 1)}…`);

/** The first lines, as many as fit in `limit` characters together with their line ends. */
export function linesThatFit(lines: string[], limit: number): string[] {
  let left = limit;
  return lines.filter((line) => {
    left -= line.length + 1;
    return left >= 0;
  });
}

/** The lines of `text` that `other` lacks, blank ones aside. */
export function linesOnlyIn(text: string, other: string): string[] {
  const known = new Set(other.split('\n'));
  return text.split('\n').filter((line) => line.trim() && !known.has(line));
}

/** `*` in a pattern stands for anything. */
export function matchesAny(patterns: readonly string[], name: string): boolean {
  return patterns.some((pattern) => {
    const [first = '', ...parts] = pattern.split('*');
    const last = parts.pop();
    if (last === undefined) return name === first;
    let at = first.length;
    for (const part of parts) {
      at = name.indexOf(part, at);
      if (at < 0) return false;
      at += part.length;
    }
    return name.startsWith(first) && name.endsWith(last) && at <= name.length - last.length;
  });
}

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** As in "a, b and c". */
export const listInWords = (items: Iterable<string>): string => new Intl.ListFormat('en-GB').format(items);

export const plural = (count: number, noun: string): string => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** UTF-16 is known by its byte order mark or, without one, by NULs on one side of most byte pairs. */
export function utf16Order(bytes: Uint8Array): 'utf-16le' | 'utf-16be' | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf-16le';
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'utf-16be';
  const sample = bytes.subarray(0, 512);
  const share = (side: number): number => sample.filter((byte, index) => byte === 0 && index % 2 === side).length / (sample.length / 2);
  if (share(1) > 0.5 && share(0) < 0.1) return 'utf-16le';
  if (share(0) > 0.5 && share(1) < 0.1) return 'utf-16be';
  return undefined;
}

export const isBinary = (bytes: Uint8Array): boolean => !utf16Order(bytes) && bytes.subarray(0, 8192).includes(0);

/** Undefined if the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const SHORTEST_SECRET = 6;

export function maskSecrets(text: string, secrets: readonly string[]): string {
  const longestFirst = secrets.filter((secret) => secret.length >= SHORTEST_SECRET).sort((a, b) => b.length - a.length);
  return longestFirst.reduce((masked, secret) => masked.replaceAll(secret, '[secret]'), text);
}

/** A copy of JSON data with the secrets masked in every string. */
export const maskedIn = <Data>(data: Data, secrets: readonly string[]): Data =>
  JSON.parse(JSON.stringify(data), (_key, value) => (typeof value === 'string' ? maskSecrets(value, secrets) : value));

/** A name that is safe as one path segment on every file system. */
export const slug = (text: string): string => head(text.replace(/[^\p{L}\p{N}._-]+/gu, '_').replace(/^[._]+/, ''), 80) || 'unnamed';

/** A short, safe name for a file that somebody sent. It keeps the extension, and no folder. */
export function safeFileName(sent: string): string {
  const [, stem = '', extension = ''] =
    sent
      .split(/[/\\]/)
      .at(-1)
      ?.match(/^(.+?)(\.\w{1,10})?$/s) ?? [];
  return head(slug(stem), 50) + extension.toLowerCase();
}
