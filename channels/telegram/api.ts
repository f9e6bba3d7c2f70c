// grammY's client, and what its errors mean. The web build uses the standard fetch, whose errors say how far a request got.
import { Api, GrammyError, HttpError } from 'grammy/web';
import { codeOf, messageOf, TransientError, UserError } from '../../core/errors.ts';
import type { Media } from '../../core/message.ts';
import { UNTIMED } from '../../core/untimed.ts';
import { SendError } from '../channel.ts';
import { fetchFile, neverConnected } from '../network.ts';

export const POLL_SECONDS = 30;

export const createApi = (token: string, apiRoot: string, timeoutSeconds = POLL_SECONDS + 30): Api =>
  new Api(token, { apiRoot, timeoutSeconds, baseFetchConfig: UNTIMED });

/** grammY's types name a polyfill's AbortSignal, though it takes the standard one. */
export const grammySignal = (signal: AbortSignal): Parameters<Api['getMe']>[0] => signal as unknown as Parameters<Api['getMe']>[0];

/** Says what went wrong without the request's address, which holds the token. */
export function describeError(error: unknown): string {
  if (error instanceof GrammyError) return `Telegram answered ${error.error_code}: ${error.description}`;
  if (error instanceof HttpError) return `Telegram did not answer (${codeOf(error.error) ?? 'network error'})`;
  return messageOf(error);
}

export function sendErrorOf(error: unknown): SendError {
  if (error instanceof SendError) return error;
  const description = describeError(error);
  if (error instanceof GrammyError) {
    const { migrate_to_chat_id: movedTo } = error.parameters;
    if (movedTo) return Object.assign(new SendError('unsent', description, 1), { movedTo: String(movedTo) });
    // A revoked token (401, 404) can be replaced, so the reply is kept.
    const mayPass = [401, 404, 429].includes(error.error_code) || error.error_code >= 500;
    return new SendError(mayPass ? 'unsent' : 'refused', description, error.parameters.retry_after && error.parameters.retry_after * 1000);
  }
  if (!(error instanceof HttpError)) return new SendError('refused', description);
  // A body that is not JSON is a gateway's error page.
  return new SendError(error.error instanceof SyntaxError || neverConnected(error.error) ? 'unsent' : 'unanswered', description);
}

/** Rethrows any error as a SendError. */
export function failSend(error: unknown): never {
  throw sendErrorOf(error);
}

const MAX_BYTES = 20 * 2 ** 20;
const TOO_LARGE = 'it is over 20 MB, which is more than Telegram lets a bot download';

export async function download(api: Api, filesRoot: string, { ref, size }: Media, signal: AbortSignal): Promise<Uint8Array> {
  if ((size ?? 0) > MAX_BYTES) throw new UserError(TOO_LARGE, 'too_large');
  const { file_path: path } = await api.getFile(ref, grammySignal(signal)).catch((error) => {
    const { kind, message } = sendErrorOf(error);
    throw kind === 'refused' ? new UserError(/too big/.test(message) ? TOO_LARGE : message) : new TransientError(message);
  });
  return fetchFile('Telegram', `${filesRoot}/${encodeURI(path ?? '').replace(/[?#]/g, encodeURIComponent)}`, signal);
}
