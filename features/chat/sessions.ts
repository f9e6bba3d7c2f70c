// A session is one chat, whichever channel it is reached by.
import type { Scope } from '../../core/scope.ts';
import type { SessionView } from '../../core/views/chat.ts';
import { one, type Sql, type Tx } from '../../store/db.ts';
import { removeWidgets } from '../widgets/widgets.ts';
import { isChat } from '../workspace/chats.ts';
import { startConversation } from './conversations.ts';

export interface Session {
  id: string;
  title: string;
  conversationId: number;
  /** Of its current conversation. */
  scope: Scope;
  /** The model that /model chose. */
  route: string | null;
}

export type NewSession = Omit<Session, 'conversationId' | 'route'>;

export async function findSession(sql: Sql, id: string): Promise<Session | undefined> {
  return (
    await sql<Session[]>`
      select sessions.*, scope from sessions join conversations on conversations.id = conversation_id where sessions.id = ${id}`
  )[0];
}

/** Holds the session's row to the end of the transaction, which orders a command against the turn that it affects. */
export async function lockSession(sql: Sql, id: string): Promise<void> {
  await sql`select from sessions where id = ${id} for no key update`;
}

export async function lockSessionOfRun(sql: Sql, runId: string): Promise<void> {
  await sql`select from sessions where id = (select session_id from runs where id = ${runId}) for no key update`;
}

/** Creates the session if it is new, and locks it. Under another scope it starts a new conversation, so that no context crosses over. */
export async function touchSession(tx: Tx, { id, title, scope }: NewSession): Promise<Session> {
  const { sql } = tx;
  const touched = sql`
    insert into sessions (id, title, shared) values (${id}, ${title}, ${scope.shared !== null})
    on conflict (id) do update set updated_at = now(), title = excluded.title, shared = excluded.shared`.execute();
  const [, known] = await Promise.all([touched, findSession(sql, id)]);
  if (known?.scope.agent === scope.agent && known.scope.shared === scope.shared) return known;
  tx.emit('session', { id, title, agent: scope.agent, shared: scope.shared !== null, updatedAt: Date.now(), runId: null });
  const conversationId = await startConversation(sql, id, scope);
  if (known) await removeWidgets(tx, { sessionId: id });
  return { id, title, scope, route: known?.route ?? null, conversationId };
}

export async function currentConversation(sql: Sql, sessionId: string): Promise<number> {
  return one(await sql<{ conversationId: number }[]>`select conversation_id from sessions where id = ${sessionId}`).conversationId;
}

/** The chats. A sub-agent's or a job's session is reached through its run. */
export async function listSessions(sql: Sql): Promise<SessionView[]> {
  return sql<SessionView[]>`
    select sessions.id, sessions.title, shared, conversations.scope ->> 'agent' as agent, runs.id as run_id, (extract(epoch from updated_at) * 1000)::bigint as updated_at
    from sessions join conversations on conversations.id = conversation_id
    left join runs on runs.session_id = sessions.id and runs.ended_at is null and runs.kind in ('chat', 'compaction') and not background
    where ${isChat(sql)} order by sessions.id = 'main' desc, sessions.updated_at desc limit 1000`;
}

export async function setRoute(sql: Sql, id: string, route: string | null): Promise<void> {
  await sql`update sessions set route = ${route} where id = ${id}`;
}

/** Whether Kira has been spoken to in this chat, or in a thread of it. */
export async function hasSessionIn(sql: Sql, chat: string): Promise<boolean> {
  const rows = await sql`select from sessions where ${isChat(sql)} and (id = ${chat} or starts_with(id, ${`${chat}:`})) limit 1`;
  return rows.length > 0;
}
