<!-- One task: its progress, each request with its tool calls and result, and a box to continue it. -->
<script lang="ts">
  import Download from '@lucide/svelte/icons/download';
  import { prunedCallsNote, shortId } from '../../core/tasks.ts';
  import { get, url } from '../lib/api.ts';
  import type { Live } from '../lib/live.svelte.ts';
  import { watched } from '../lib/watched.svelte.ts';
  import Badge from '../ui/Badge.svelte';
  import Button from '../ui/Button.svelte';
  import Callout from '../ui/Callout.svelte';
  import Header from '../ui/Header.svelte';
  import Loaded from '../ui/Loaded.svelte';
  import Section from '../ui/Section.svelte';
  import Continue from './Continue.svelte';
  import Leg from './Leg.svelte';
  import Progress from './Progress.svelte';
  import { legsOf, liveTask, type StoredEvent } from './task.ts';

  const { id }: { id: string } = $props();
  const live = liveTask(() => id);

  async function fetchEvents(): Promise<StoredEvent[]> {
    const known = events.value ?? [];
    return [...known, ...(await get<StoredEvent[]>(url`/tasks/${id}/events?after=${known.at(-1)?.id ?? 0}`))];
  }
  const events: Live<StoredEvent[]> = watched(fetchEvents, ({ name, data }) => name === 'task' && data.id.startsWith(id));
</script>

<Header title={live.value?.title ?? 'Task'} crumbs={[{ title: 'Tasks', href: '/tasks' }]}>
  {#if live.value}
    <Badge text={live.value.runtime} />
    <Button href={url`/api/tasks/${id}/log`} icon={Download} label="Export the trace as Markdown">Trace</Button>
  {/if}
</Header>

<div class="scroll">
  <Loaded {live} what="this task">
    {#snippet children(task)}
      <Section title="Task {shortId(task.id)}" padded><Progress {task} /></Section>
      <Loaded live={events} what="its events">
        {#snippet children(all)}
          {const legs = $derived(legsOf(all))}
          <!-- While a task works, its count runs ahead of the events that have been fetched. -->
          {const note = $derived(legs.at(-1)?.ended && prunedCallsNote(task, all))}
          {#if note}
            <Section title="Trace" padded><Callout>{note}</Callout></Section>
          {/if}
          {#each legs as leg, index (index)}
            <Leg {leg} title={index === 0 ? 'Request' : `Continuation ${index}`} />
          {/each}
        {/snippet}
      </Loaded>
      {#if task.jobId === null}
        <Continue {task} />
      {/if}
    {/snippet}
  </Loaded>
</div>
