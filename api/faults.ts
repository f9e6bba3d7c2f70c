import { Refusal } from '../core/errors.ts';
import type { Context } from '../store/context.ts';
import { isOutage } from '../store/db.ts';

/** For `.catch()` on a command or a press. A channel tries a failed one again and again, with every later message waiting behind it. */
export const refuseFault =
  ({ log }: Context) =>
  (err: unknown): never => {
    if (err instanceof Refusal || isOutage(err)) throw err;
    log.error({ err }, 'A command or a press failed');
    throw new Refusal("Something went wrong. Kira's log has the cause.", 'unavailable');
  };
