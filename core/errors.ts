// The kinds of failure that callers tell apart.

export type UserErrorCode =
  'invalid' | 'unauthorized' | 'forbidden' | 'not_found' | 'conflict' | 'too_large' | 'rate_limited' | 'unavailable';

/** What is wrong with one field of a form. */
export interface Fault {
  /** A dotted path, such as `budget.daily_usd`. It is empty if the fault is in the whole. */
  field: string;
  remedy: string;
}

/** An expected "no". Its message is written for whoever asked, a person or the model, and names the remedy. */
export class UserError extends Error {
  override name = 'UserError';
  constructor(
    message: string,
    readonly code: UserErrorCode = 'invalid',
    /** The same as the message, for a form to word with its own labels. */
    readonly faults?: Fault[],
  ) {
    super(message);
  }
}

/** A fault that may be gone in a moment, so the same call is worth trying again. */
export class TransientError extends Error {
  override name = 'TransientError';
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message || error.name : String(error));

/** The system or driver code of an error, or of the nearest cause that has one. */
export function codeOf(error: unknown): string | undefined {
  if (typeof error !== 'object' || error === null) return undefined;
  if ('code' in error && typeof error.code === 'string') return error.code;
  return 'cause' in error ? codeOf(error.cause) : undefined;
}

/** For `.catch()`: turns "no such file" into undefined, and lets every other failure through. */
export function ignoreMissing(error: unknown): undefined {
  if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
  throw error;
}

/** The same for a synchronous call. */
export function unlessMissing<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch (error) {
    return ignoreMissing(error);
  }
}
