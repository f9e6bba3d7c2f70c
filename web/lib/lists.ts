// Lists that grow from both ends: by events, and by older pages.
import { Live, type Reducers } from './live.svelte.ts';

/** Adds the items, each replacing the one that has its key. */
export const merge = <Item>(items: Item[], newer: Item[], keyOf: (item: Item) => string): Item[] => [
  ...new Map([...items, ...newer].map((item) => [keyOf(item), item])).values(),
];

export const idOf = ({ id }: { id: string }): string => id;

export interface Pages<Item> {
  items: Item[];
  /** What to ask for as `before` to get the next page. Unset once there is none. */
  before: string | number | undefined;
}

export interface LivePages<Item> {
  live: Live<Pages<Item>>;
  more(): Promise<void>;
}

const PAGE = 50;

/** A list that is paged by time, newest first. `reducersWith` is given the way to add or replace an item. */
export function livePages<Item extends { id: string }>(
  fetchItems: (query: string) => Promise<Item[]>,
  timeOf: (item: Item) => number,
  reducersWith: (put: (pages: Pages<Item>, item: Item) => Pages<Item>) => Reducers<Pages<Item>>,
): LivePages<Item> {
  const combine = (items: Item[], newer: Item[]): Item[] => merge(items, newer, idOf).sort((a, b) => timeOf(b) - timeOf(a));

  async function fetchPage(before?: string | number): Promise<Pages<Item>> {
    const items = await fetchItems(`limit=${PAGE}${before ? `&before=${before}` : ''}`);
    const last = items[PAGE - 1];
    // One millisecond of overlap, or an item from the same one as the last would be skipped.
    return { items, before: last && timeOf(last) + 1 };
  }

  const live = new Live(
    fetchPage,
    reducersWith((pages, item) => ({ ...pages, items: combine(pages.items, [item]) })),
  );

  async function more(): Promise<void> {
    const older = await fetchPage(live.value?.before);
    live.update(({ items }) => ({ ...older, items: combine(older.items, items) }));
  }
  return { live, more };
}
