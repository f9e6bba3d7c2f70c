// Bytes that must not change once they are referred to: what the model was shown, and files on their way out.
import { LRUCache } from 'lru-cache';
import { MINUTE } from '../../core/time.ts';
import type { Sql } from '../../store/db.ts';

const shown = new LRUCache<string, Buffer>({
  maxSize: 32 * 2 ** 20,
  sizeCalculation: (bytes) => bytes.length || 1,
  ttl: 5 * MINUTE,
  ttlAutopurge: true,
  updateAgeOnGet: true,
});

export async function addBlob(sql: Sql, id: string, bytes: Uint8Array): Promise<void> {
  await sql`insert into blobs (id, bytes) values (${id}, ${bytes}) on conflict do nothing`;
}

export async function loadBlobs(sql: Sql, ids: string[]): Promise<Map<string, Buffer>> {
  const rows = ids.length > 0 ? await sql<{ id: string; bytes: Buffer }[]>`select id, bytes from blobs where id = any(${ids}::uuid[])` : [];
  return new Map(rows.map(({ id, bytes }) => [id, bytes]));
}

/** For the pictures of a conversation, which each of its model calls sends again. They stay in memory for as long as the calls go on. */
export async function loadShownBlobs(sql: Sql, ids: string[]): Promise<Map<string, Buffer>> {
  const blobs = new Map<string, Buffer>();
  for (const id of ids) {
    const bytes = shown.get(id);
    if (bytes) blobs.set(id, bytes);
  }
  const missing = ids.filter((id) => !blobs.has(id));
  for (const [id, bytes] of await loadBlobs(sql, missing)) {
    blobs.set(id, bytes);
    shown.set(id, bytes);
  }
  return blobs;
}

export async function removeBlob(sql: Sql, id: string): Promise<void> {
  shown.delete(id);
  await sql`delete from blobs where id = ${id}`;
}
