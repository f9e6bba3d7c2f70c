// Puts chat messages into the search index and the recap, after the fact and off the reply's path.

import { MAIN_SESSION, parseCommand } from '../../../core/message.ts';
import { OWNER_RULES, ownFolder, type Scope, spaceOf } from '../../../core/scope.ts';
import { clip, oneLine } from '../../../core/text.ts';
import { localTime, MINUTE } from '../../../core/time.ts';
import type { Loop } from '../../../core/wakeup.ts';
import type { Database } from '../../../store/db.ts';
import { latestSpoken } from '../../chat/messages.ts';
import { findSession } from '../../chat/sessions.ts';
import type { Context } from '../../context.ts';
import { openWorkspace } from '../../workspace/workspace.ts';
import { addPassages, type NewPassage, nextPosition } from './index-table.ts';
import { ASSISTANT_WEIGHT, piecesOf } from './passages.ts';

const BATCH = 200;
// A message and its quick answer are indexed together.
const SETTLE_MS = 700;

interface Row {
  id: number;
  sessionId: string;
  conversationId: number;
  scope: Scope;
  role: string;
  notice: boolean;
  author: string | null;
  text: string;
  createdAt: Date;
}

/** Indexes the oldest messages that are not indexed yet, and returns the sessions that they are from. */
export function indexMessages(db: Database, timeZone: string): Promise<string[]> {
  return db.begin(async (sql) => {
    await sql`select pg_advisory_xact_lock(hashtext('index messages'))`;
    const rows = await sql<Row[]>`
      with batch as (update messages set indexed = true where id in (select id from messages where not indexed order by id limit ${BATCH}) returning *)
      select batch.*, scope from batch join conversations on conversations.id = conversation_id order by batch.id`;
    const positions = new Map<string, number>();
    const passages: NewPassage[] = [];
    for (const { id, sessionId, conversationId, scope, role, notice, author, text, createdAt } of rows) {
      if (notice || scope.subagent || parseCommand(text)?.args === '') continue;
      const day = localTime(createdAt, timeZone).date;
      const document = `chat:${conversationId}:${day}`;
      const first = positions.get(document) ?? (await nextPosition(sql, document));
      const pieces = piecesOf(`${role === 'user' ? (author ?? 'User') : 'Assistant'}: ${text}`);
      const shared = {
        space: spaceOf(scope),
        document,
        source: `chat:${sessionId}#${id}`,
        day,
        weight: role === 'user' ? 1 : ASSISTANT_WEIGHT,
        messageId: id,
      };
      passages.push(...pieces.map((piece, index) => ({ ...shared, position: first + index, text: piece })));
      positions.set(document, first + pieces.length);
    }
    await addPassages(sql, passages);
    return [...new Set(rows.map(({ sessionId }) => sessionId))];
  });
}

const RECAP_MESSAGES = 50;
const CHARACTERS_EACH = 160;

/** Writes the main session's last messages in brief to memory/context-buffer.md, without a model. */
async function writeRecap({ db, home, settings }: Context): Promise<void> {
  const session = await findSession(db, MAIN_SESSION);
  if (!session) return;
  const lines = (await latestSpoken(db, session, RECAP_MESSAGES)).map(({ role, text, createdAt }) => {
    const { date, time } = localTime(createdAt, settings.config().timezone);
    return `- ${date} ${time} ${role === 'user' ? 'Owner' : 'You'}: ${clip(oneLine(text), CHARACTERS_EACH)}`;
  });
  await openWorkspace(home.workspace, OWNER_RULES).write(
    `${ownFolder(session.scope)}memory/context-buffer.md`,
    `# The last ${RECAP_MESSAGES} messages\n\n${lines.join('\n')}\n`,
  );
}

/** Indexes the new messages, and rewrites the recap if any of them is the main session's. */
export const messageIndexLoop = (context: Context, signal: AbortSignal): Loop => ({
  purpose: 'index the new messages',
  everyMs: () => MINUTE,
  settleMs: () => SETTLE_MS,
  listen: (wake) => [context.bus.on('events', wake)],
  async work() {
    let isRecapDue = false;
    while (!signal.aborted) {
      const sessions = await indexMessages(context.db, context.settings.config().timezone);
      if (sessions.length === 0) break;
      isRecapDue ||= sessions.includes(MAIN_SESSION);
    }
    if (isRecapDue) await writeRecap(context);
  },
});
