// The runs that changed something or reached out, kept current and grouped by day.
import type { KiraEvent } from '../../core/events.ts';
import { groupedBy } from '../../core/groups.ts';
import type { ActivityView } from '../../core/views/guard.ts';
import { get } from '../lib/api.ts';
import { day } from '../lib/format.ts';
import { merge } from '../lib/lists.ts';
import { watchedPages } from '../lib/watched.svelte.ts';

const PAGE = 25;

/** A departure has no event of its own. It is logged during a step, or before a job's run ends. */
export const mayHaveDeparted = ({ name, data }: KiraEvent): boolean =>
  (name === 'step' && data.endedAt !== null) || (name === 'run' && data.endedAt !== null) || name === 'approval';

/** Make one while a component starts. */
export const watchedActivity = (): ReturnType<typeof watchedPages<ActivityView & { id: number }>> =>
  watchedPages(
    // Pages overlap by a millisecond, or a run from the same one as the last would be skipped.
    async (page) => (await get<ActivityView[]>(`/activity?${page}`)).map((item) => ({ ...item, id: item.run.startedAt + 1 })),
    (event) => event.name === 'change' || mayHaveDeparted(event),
    PAGE,
  );

/** Each run once, under the name of the day on which it began. */
export function byDay(items: ActivityView[]): Map<string, ActivityView[]> {
  const distinct = merge([], items, ({ run }) => run.id);
  return groupedBy(distinct, ({ run }) => day(run.startedAt));
}
