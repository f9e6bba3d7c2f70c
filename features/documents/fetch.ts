// Fetches an address that the model or a web page chose, without letting it reach private networks.

import type { Response } from 'undici';
import { codeOf, messageOf, TransientError, UserError } from '../../core/errors.ts';
import { parseAddress } from '../../core/hosts.ts';
import { clip } from '../../core/text.ts';
import { pinnedTo, type Vetting, vet } from '../network/addresses.ts';
import { proxyFor } from '../network/outbound.ts';

interface FetchOptions extends Vetting {
  signal: AbortSignal;
  maxBytes?: number;
  /** Rejects to stop a redirect, before its host is looked up. */
  beforeRedirect?(address: string): Promise<void>;
}

export interface Fetched {
  url: string;
  contentType: string;
  bytes: Buffer;
  isWhole: boolean;
}

const MAX_REDIRECTS = 5;
const MAX_BYTES = 5 * 2 ** 20;
const TIMEOUT_MS = 30_000;
const HEADERS = {
  'user-agent': 'Mozilla/5.0 (compatible; Kira)',
  accept: 'text/html, text/markdown, application/json, text/*;q=0.9, */*;q=0.5',
};

async function readBody(response: Response, maxBytes = MAX_BYTES): Promise<Pick<Fetched, 'bytes' | 'isWhole'>> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
  }
  return { bytes: Buffer.concat(chunks).subarray(0, maxBytes), isWhole: size <= maxBytes };
}

async function follow(url: URL, options: FetchOptions, redirects: number): Promise<Fetched> {
  // undici costs memory, so it is loaded at the first fetch.
  const [addresses, { Agent, fetch }] = await Promise.all([vet(url, options), import('undici')]);
  // A proxy is given the name, by the global dispatcher, because its rules go by names and its DNS may be the only true one.
  const dispatcher = proxyFor(url) ? undefined : new Agent({ connect: { lookup: pinnedTo(addresses) } });
  // This frees the connection of a body that was not read.
  const ended = new AbortController();
  try {
    const signal = AbortSignal.any([options.signal, ended.signal]);
    const response = await fetch(url, { dispatcher, redirect: 'manual', headers: HEADERS, signal });
    const { status, headers } = response;
    const location = status >= 300 && status < 400 && headers.get('location');
    if (location && redirects >= MAX_REDIRECTS) throw new UserError(`${url.host} redirects more than ${MAX_REDIRECTS} times.`);
    if (location) {
      const next = new URL(location, url);
      const address = parseAddress(next.href);
      if (address) await options.beforeRedirect?.(address);
      return await follow(next, options, redirects + 1);
    }
    if (status === 408 || status === 429 || status >= 500) throw new TransientError(`${url.host} answered ${status}.`);
    if (!response.ok) throw new UserError(`${url.host} answered ${status} ${response.statusText}.`);
    return { url: url.href, contentType: headers.get('content-type') ?? '', ...(await readBody(response, options.maxBytes)) };
  } finally {
    ended.abort();
    await dispatcher?.destroy();
  }
}

export async function fetchPublic(address: string, options: FetchOptions): Promise<Fetched> {
  if (!URL.canParse(address)) throw new UserError(`"${clip(address, 200)}" is not a full address, such as https://example.com/page.`);
  const url = new URL(address);
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(new Error(`no answer in ${TIMEOUT_MS / 1000} s`)), TIMEOUT_MS);
  try {
    return await follow(url, { ...options, signal: AbortSignal.any([options.signal, timeout.signal]) }, 0);
  } catch (error) {
    if (error instanceof UserError || error instanceof TransientError) throw error;
    const code = codeOf(error);
    const message = `${url.host} could not be fetched (${code ?? messageOf(error)}).`;
    throw code === 'ENOTFOUND' || code === 'ERR_INVALID_URL' || /CERT|^PROXY_(LOGIN|ANSWERED_403)/.test(code ?? '')
      ? new UserError(message)
      : new TransientError(message);
  } finally {
    clearTimeout(timer);
  }
}
