// Short ids for events, whose addresses are long. The model can name only an event that it has been shown.
import { createHash } from 'node:crypto';
import { UserError } from '../../core/errors.ts';
import type { Sql } from '../../store/db.ts';
import { parseWall, wallText } from '../documents/ical/clock.ts';

export interface Place {
  account: string;
  url: string;
}

export const digestOf = (text: string, length: number): string => createHash('sha256').update(text).digest('hex').slice(0, length);

/** An occurrence's id ends in the time that its series gives it. */
export const idOf = ({ account, url }: Place, key?: number): string =>
  `event-${digestOf(`${account} ${url}`, 12)}${key === undefined ? '' : `_${wallText(key).replace(/\D/g, '')}`}`;

export async function rememberPlaces(sql: Sql, places: Place[]): Promise<void> {
  const byId = new Map(places.map((place) => [idOf(place), place]));
  const rows = [...byId].map(([id, { account, url }]) => ({ id, account, url })).sort((a, b) => a.id.localeCompare(b.id));
  if (rows.length > 0) await sql`insert into calendar_events ${sql(rows)} on conflict (id) do update set seen_at = now()`;
}

export async function placeOf(sql: Sql, id: string): Promise<Place & { key?: number }> {
  const [, event = '', digits] = id.trim().match(/^(event-[\da-f]+)(?:_(\d{14}))?$/) ?? [];
  const [place] = await sql<Place[]>`select account, url from calendar_events where id = ${event}`;
  const key = digits ? parseWall(digits.replace(/(....)(..)(..)(..)(..)(..)/, '$1-$2-$3T$4:$5:$6')) : undefined;
  if (!place || Number.isNaN(key)) throw new UserError('there is no event with that id. Use one from calendar_list.', 'not_found');
  return { ...place, key };
}
