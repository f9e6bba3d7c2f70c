// Which folder under shared/ belongs to which guest or group.
import { MAIN_AGENT } from '../../core/agent.ts';
import { spaceOf } from '../../core/scope.ts';
import type { Sql } from '../../store/db.ts';

interface SharedChat {
  id: string;
  /** Its people choose this, so it is outside text. */
  title: string;
  folder: string;
}

/**
 * What a chat starts has a session of its own, which is no chat and shares the chat's folder.
 * The index `sessions_of_chats` has this very condition, and serves a query only while the two agree.
 */
export const isChat = (sql: Sql) => sql`sessions.id !~ '^(subagent|job|task):'`;

/** The most recently active come first. */
export async function sharedChats(sql: Sql): Promise<SharedChat[]> {
  const rows = await sql<
    Omit<SharedChat, 'folder'>[]
  >`select id, title from sessions where shared and ${isChat(sql)} order by updated_at desc`;
  return rows.map((row) => ({ ...row, folder: spaceOf({ agent: MAIN_AGENT, shared: row.id }) }));
}

export const hasSharedChats = async (sql: Sql): Promise<boolean> =>
  (await sql`select from sessions where shared and ${isChat(sql)} limit 1`).length > 0;
