// The short ids by which the model names messages. An id follows its message when Kira moves it.
import type { FetchMessageObject } from 'imapflow';
import { UserError } from '../../core/errors.ts';
import type { Sql } from '../../store/db.ts';
import { newCode } from '../chat/people.ts';
import { checked, type Mailbox } from './imap.ts';

export interface Ref {
  id: string;
  account: string;
  folder: string;
  uidValidity: string;
  uid: number | null;
  messageId: string | null;
}

export interface Place {
  folder: string;
  uidValidity: string;
}

export async function openFolder(
  { client }: Mailbox,
  folder: string,
  readOnly = true,
): Promise<Place & { exists: number; uidNext: number }> {
  const { uidValidity, exists, uidNext } = await client.mailboxOpen(folder, { readOnly });
  return { folder, uidValidity: String(uidValidity), exists, uidNext };
}

/** Returns each message's id, by its UID. */
export async function idsFor(
  sql: Sql,
  account: string,
  { folder, uidValidity }: Place,
  messages: Pick<FetchMessageObject, 'uid' | 'envelope'>[],
): Promise<Map<number, string>> {
  if (messages.length === 0) return new Map();
  const rows = messages.map(({ uid, envelope }) => ({
    id: `mail-${newCode(8).toLowerCase()}`,
    account,
    folder,
    uidValidity,
    uid,
    messageId: envelope?.messageId?.match(/<[\x21-\x7e]{1,900}>/)?.[0] ?? null,
  }));
  const refs = await sql<{ id: string; uid: number }[]>`
    insert into mail_refs ${sql(rows)} on conflict (account, folder, uid_validity, uid) do update set seen_at = now() returning id, uid`;
  return new Map(refs.map(({ uid, id }) => [uid, id]));
}

export const findRefs = (sql: Sql, ids: string[]): Promise<Ref[]> => sql<Ref[]>`select * from mail_refs where id = any(${ids})`;

export async function loadRefs(sql: Sql, written: string[]): Promise<Ref[]> {
  const ids = [...new Set(written.map((id) => id.trim().toLowerCase()))];
  const refs = await findRefs(sql, ids);
  const unknown = ids.filter((id) => !refs.some((ref) => ref.id === id));
  if (unknown.length > 0)
    throw new UserError(`there is no message ${unknown.slice(0, 5).join(', ')}. Use an id from mail_search.`, 'not_found');
  return refs;
}

/** The UIDs of those that are in the open folder. A UID that no longer holds is replaced by a search for the Message-ID. */
export async function uidsOf({ client }: Mailbox, { folder, uidValidity }: Place, refs: Ref[]): Promise<Map<Ref, number>> {
  const holds = (ref: Ref): ref is Ref & { uid: number } => ref.uid !== null && ref.folder === folder && ref.uidValidity === uidValidity;
  const known = refs.filter(holds);
  const uid = known.map((ref) => ref.uid).join();
  const present = uid ? checked(await client.search({ uid }, { uid: true }), 'search') : [];
  const found = new Map<Ref, number>(known.flatMap((ref) => (present.includes(ref.uid) ? [[ref, ref.uid]] : [])));
  for (const ref of refs.filter((each) => !holds(each))) {
    const [only, other] = ref.messageId
      ? checked(await client.search({ header: { 'message-id': ref.messageId } }, { uid: true }), 'search')
      : [];
    if (only && !other) found.set(ref, only);
  }
  return found;
}

export async function moveRefs(sql: Sql, { folder, uidValidity }: Place, moved: { id: string; uid: number | null }[]): Promise<void> {
  for (const { id, uid } of moved)
    await sql`
      update mail_refs set folder = ${folder}, uid_validity = ${uidValidity}, seen_at = now(),
        uid = case when not exists (select from mail_refs other where other.account = mail_refs.account
          and other.folder = ${folder} and other.uid_validity = ${uidValidity} and other.uid = ${uid}) then ${uid}::bigint end
      where id = ${id}`;
}
