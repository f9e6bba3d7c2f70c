<!-- Tasks, newest first. -->
<script lang="ts">
  import ListChecks from '@lucide/svelte/icons/list-checks';
  import type { TaskView } from '../../core/views/runs.ts';
  import { get, url } from '../lib/api.ts';
  import { cost } from '../lib/format.ts';
  import { arrowKeys } from '../lib/keys.ts';
  import { idOf, merge, type Pages } from '../lib/lists.ts';
  import { Live } from '../lib/live.svelte.ts';
  import Badge from '../ui/Badge.svelte';
  import Empty from '../ui/Empty.svelte';
  import Loaded from '../ui/Loaded.svelte';
  import More from '../ui/More.svelte';
  import Row from '../ui/Row.svelte';
  import Status from '../ui/Status.svelte';
  import Time from '../ui/Time.svelte';
  import { elapsedOf } from './task.ts';

  const PAGE = 50;
  const { withJobs }: { withJobs: boolean } = $props();
  const combine = (tasks: TaskView[], newer: TaskView[]): TaskView[] => merge(tasks, newer, idOf).sort((a, b) => b.createdAt - a.createdAt);

  async function fetchPage(before?: string | number): Promise<Pages<TaskView>> {
    const items = await get<TaskView[]>(`/tasks?limit=${PAGE}&withJobs=${withJobs}${before ? url`&before=${before}` : ''}`);
    const last = items[PAGE - 1];
    // One millisecond of overlap, or a task made in the same one as the last would be skipped.
    return { items, before: last && last.createdAt + 1 };
  }

  const tasks = new Live(fetchPage, {
    task: (pages, task) => (withJobs || task.jobId === null ? { ...pages, items: combine(pages.items, [task]) } : pages),
  });

  async function loadOlder(): Promise<void> {
    const older = await fetchPage(tasks.value?.before);
    tasks.update(({ items }) => ({ ...older, items: combine(older.items, items) }));
  }
</script>

<Loaded live={tasks} what="the tasks">
  {#snippet children({ items, before })}
    {#if items.length === 0}
      <Empty
        icon={ListChecks}
        title="No tasks yet"
        text="A task works in the background while you carry on chatting. Start one here, or with /task in any chat."
      />
    {:else}
      <ul aria-label="Tasks" {@attach arrowKeys}>
        {#each items as task (task.id)}
          <Row title={task.title} detail={task.step} href={url`/tasks/${task.id}`}>
            {#snippet before()}
              <Status status={task.status} />
            {/snippet}
            {#if task.jobId !== null}
              <Badge text="job" />
            {/if}
            {#if task.runtime !== 'kira'}
              <Badge text={task.runtime} tone="accent" />
            {/if}
            <span class="number wide muted figure">{cost(task.costUsd)}</span>
            <span class="number wide muted figure">{elapsedOf(task)}</span>
            <span class="number"><Time at={task.createdAt} /></span>
          </Row>
        {/each}
      </ul>
      {#if before}
        <More label="Show older tasks" load={loadOlder} />
      {/if}
    {/if}
  {/snippet}
</Loaded>

<style>
  .number {
    flex: none;
    width: 62px;
    text-align: end;
  }
  @media (width <= 760px) {
    .wide {
      display: none;
    }
  }
</style>
