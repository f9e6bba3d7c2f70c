// Says in one message which servers could not be had, and how to get them.
import { UserError } from '../../core/errors.ts';

export interface Missing {
  /** Such as "the Temporal CLI". */
  what: string;
  /** The command that installs it. */
  line: string;
  /** The variable that names such a server elsewhere. */
  variable: string;
}

export class MissingServers extends UserError {
  constructor(readonly missing: Missing[]) {
    const [them, lines] = missing.length > 1 ? ['they are', 'these'] : ['it is', 'this'];
    super(
      `Kira needs ${missing.map(({ what }) => what).join(' and ')}, but ${them} not on this machine and could not be installed. ` +
        `Run ${lines}, then start Kira again (or set ${missing.map(({ variable }) => variable).join(' and ')}):\n\n` +
        missing.map(({ line }) => `  ${line}`).join('\n'),
    );
  }
}

/** Resolves to what each finder found. They run one after the other, so that a question is not mixed up with the other's progress. */
export async function findInTurn(...finders: (false | (() => Promise<string>))[]): Promise<(string | undefined)[]> {
  const found: (string | undefined)[] = [];
  const missing: Missing[] = [];
  for (const find of finders)
    try {
      found.push(find ? await find() : undefined);
    } catch (error) {
      if (!(error instanceof MissingServers)) throw error;
      missing.push(...error.missing);
    }
  if (missing.length > 0) throw new MissingServers(missing);
  return found;
}
