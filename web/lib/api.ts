// Calls Kira's HTTP API. Every failure is an error whose message can be shown as it is.
import { coverLastClick } from './presses.ts';
import { inWords } from './refusals.ts';
import { keyFor, spendKey } from './request-keys.ts';

class ApiError extends Error {
  override name = 'ApiError';
  constructor(
    message: string,
    /** 0 when no answer came. */
    readonly status: number,
  ) {
    super(message);
  }
}

export const isConflict = (error: unknown): boolean => error instanceof ApiError && error.status === 409;

/** The request may have been carried out all the same, and may work if it is sent again. */
export const isUnanswered = (error: unknown): boolean => error instanceof ApiError && (error.status < 400 || error.status >= 500);

const TIMEOUT_MS = 20_000;

/** Fires `expired` when the API no longer accepts the login. */
export const login = new EventTarget();

async function request<Result>(path: string, init?: RequestInit): Promise<Result> {
  const response = await fetch(`/api${path}`, { signal: AbortSignal.timeout(TIMEOUT_MS), ...init }).catch(() => {
    throw new ApiError('Kira is out of reach. Check that it is running.', 0);
  });
  // A proxy's error page is not JSON, and a 204 has no body.
  const body = await response.json().catch(() => undefined);
  if (response.ok && (body !== undefined || response.status === 204)) return body;
  if (response.status === 401 && path !== '/login') login.dispatchEvent(new Event('expired'));
  throw new ApiError(
    body?.error?.message ? inWords(body.error) : `The answer could not be read (HTTP ${response.status}).`,
    response.status,
  );
}

/** A request whose answer may rearrange the page. */
const change = <Result>(path: string, init: RequestInit): Promise<Result> => request<Result>(path, init).finally(coverLastClick);

export const get = <Result>(path: string): Promise<Result> => request(path);

/** For an answer that may take long, such as a large document's text. */
export const getAndWait = <Result>(path: string): Promise<Result> => request(path, { signal: null });

const asJson = (body: unknown, headers?: Record<string, string>): RequestInit => ({
  headers: { 'content-type': 'application/json', ...headers },
  body: JSON.stringify(body),
});

/** For a POST that can be repeated as it is: one that only reads, or that has an id of its own. */
export const postRepeatable = <Result>(path: string, body: unknown): Promise<Result> => request(path, { method: 'POST', ...asJson(body) });

/** Acts once, also if the answer is lost and the owner sends the same again. */
export async function post<Result>(path: string, body: unknown = {}): Promise<Result> {
  // Nothing that is made from the token may be kept.
  const key = keyFor(path, path === '/login' ? '' : JSON.stringify(body));
  try {
    const result = await change<Result>(path, { method: 'POST', ...asJson(body, { 'idempotency-key': key }) });
    spendKey(path, key);
    return result;
  } catch (error) {
    if (!isUnanswered(error)) spendKey(path, key);
    throw error;
  }
}

/** For work that takes longer the more Kira has stored. */
export const postAndWait = <Result>(path: string, body: unknown): Promise<Result> =>
  change(path, { method: 'POST', ...asJson(body), signal: null });

export const patch = <Result>(path: string, body: unknown): Promise<Result> => change(path, { method: 'PATCH', ...asJson(body) });

/** For a change that Kira first tries against another service, which may take a while to answer. */
export const sendAndWait = <Result>(method: 'POST' | 'PUT' | 'PATCH', path: string, body: unknown): Promise<Result> =>
  change(path, { method, ...asJson(body), signal: AbortSignal.timeout(5 * TIMEOUT_MS) });

export const remove = <Result>(path: string): Promise<Result> => change(path, { method: 'DELETE' });

/** A workspace file's address under /api. */
export const filePath = (path: string): string => `/files/${path.split('/').map(encodeURIComponent).join('/')}`;

/** With no time limit, since a large file on a slow line takes as long as it takes. */
export const upload = (path: string, body: Blob | string, headers?: HeadersInit): Promise<{ path: string; etag: string }> =>
  request(filePath(path), { method: 'PUT', headers, body, signal: null });

/** A template tag that keeps each value within one segment of an address. */
export const url = (parts: TemplateStringsArray, ...values: (string | number)[]): string =>
  String.raw({ raw: parts }, ...values.map(encodeURIComponent));
