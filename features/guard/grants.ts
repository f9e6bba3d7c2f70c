// The standing approvals that "Always allow" leaves.
import { isMcpName, isOfServer } from '../../core/mcp/names.ts';
import { granteeOf, type Scope, spaceOf } from '../../core/scope.ts';
import { slug } from '../../core/text.ts';
import type { GrantView } from '../../core/views/runs.ts';
import type { Loop } from '../../core/wakeup.ts';
import { type Sql, type Tx, transact } from '../../store/db.ts';
import type { Context } from '../context.ts';
import { isChat } from '../workspace/chats.ts';
import type { Grant } from './rules.ts';

const RETRY_MS = 5000;

export type NewGrant = Grant & { grantee: string };

/** A host or a recipient is safe whoever reaches it, so such a grant also covers the agent's sub-agents. */
export const granteeFor = (scope: Scope, { tool }: Grant): string =>
  tool === 'host' || tool === 'recipient' ? spaceOf(scope) : granteeOf(scope);

export async function grantsIn(sql: Sql, scope: Scope): Promise<Grant[]> {
  const rows = await sql<NewGrant[]>`
    select grantee, tool, pattern from grants where revoked_at is null and grantee in (${spaceOf(scope)}, ${granteeOf(scope)})`;
  return rows.filter((grant) => grant.grantee === granteeFor(scope, grant));
}

export async function addGrants({ sql, emit }: Tx, grants: NewGrant[]): Promise<void> {
  await sql`insert into grants ${sql(grants)} on conflict do nothing`;
  emit('grants', {});
}

/** The name of each shared chat and guest, by each form in which a grant may refer to it. */
async function chatNames(sql: Sql): Promise<Map<string, string>> {
  const chats = await sql<{ id: string; name: string }[]>`
    select channel || ':default:' || user_id as id, name from people where name <> user_id
    union all select id, title from sessions where shared and ${isChat(sql)} and title <> split_part(id, ':', 3)`;
  return new Map(chats.flatMap(({ id, name }) => [slug(id), id.replace(':default:', ':')].map((key) => [key, name] as const)));
}

export async function listGrants(sql: Sql): Promise<GrantView[]> {
  const [grants, names] = await Promise.all([
    sql<GrantView[]>`
      select id, grantee, tool, pattern, (extract(epoch from created_at) * 1000)::bigint as created_at from grants where revoked_at is null order by id`,
    chatNames(sql),
  ]);
  return grants.map((grant) => ({
    ...grant,
    chatName: names.get(grant.grantee.match(/^shared\/([^/]+)/)?.[1] ?? ''),
    recipientName: grant.tool === 'recipient' ? names.get(grant.pattern) : undefined,
  }));
}

export async function revokeGrant({ sql, emit }: Tx, id: number): Promise<boolean> {
  const { count } = await sql`update grants set revoked_at = now() where id = ${id} and revoked_at is null`;
  if (count > 0) emit('grants', {});
  return count > 0;
}

/** Revokes the grants for an MCP server's tools once it is removed, so that a later server of that name does not inherit them. */
export function staleGrantsLoop({ db, settings }: Pick<Context, 'db' | 'settings'>): Loop {
  return {
    purpose: 'revoke the grants of removed MCP servers',
    everyMs: (hasFailed) => (hasFailed ? RETRY_MS : Number.POSITIVE_INFINITY),
    listen: (wake) => [settings.onChange(wake)],
    async work() {
      const grants = await listGrants(db);
      const { servers } = settings.config().mcp;
      for (const { id, tool } of grants)
        if (isMcpName(tool) && !servers.some(({ name }) => isOfServer(tool, name))) await transact(db, (tx) => revokeGrant(tx, id));
    },
  };
}
