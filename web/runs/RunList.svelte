<!-- Every run, or those of one session, newest first. -->
<script lang="ts">
  import Activity from '@lucide/svelte/icons/activity';
  import CornerDownRight from '@lucide/svelte/icons/corner-down-right';
  import { onMount } from 'svelte';
  import type { RunView } from '../../core/views/runs.ts';
  import { get, url } from '../lib/api.ts';
  import { now } from '../lib/clock.ts';
  import { listen } from '../lib/connection.svelte.ts';
  import { cost, count, duration } from '../lib/format.ts';
  import { arrowKeys } from '../lib/keys.ts';
  import { idOf, merge, type Pages } from '../lib/lists.ts';
  import { Live } from '../lib/live.svelte.ts';
  import { useOverview } from '../lib/overview.ts';
  import Button from '../ui/Button.svelte';
  import Empty from '../ui/Empty.svelte';
  import Header from '../ui/Header.svelte';
  import Loaded from '../ui/Loaded.svelte';
  import More from '../ui/More.svelte';
  import Status from '../ui/Status.svelte';
  import Time from '../ui/Time.svelte';

  const PAGE = 50;
  const { sessionId }: { sessionId: string | undefined } = $props();
  const { sessions } = useOverview();
  const titleOf = (id: string): string | undefined => sessions.value?.find((session) => session.id === id)?.title;
  const combine = (runs: RunView[], newer: RunView[]): RunView[] => merge(runs, newer, idOf).sort((a, b) => b.startedAt - a.startedAt);

  async function fetchPage(before?: string | number): Promise<Pages<RunView>> {
    const filters = (sessionId ? url`&sessionId=${sessionId}` : '') + (before ? url`&before=${before}` : '');
    const items = await get<RunView[]>(`/runs?limit=${PAGE}${filters}`);
    const last = items[PAGE - 1];
    // One millisecond of overlap, or a run that started in the same one as the last would be skipped.
    return { items, before: last && last.startedAt + 1 };
  }

  const runs = new Live(fetchPage, {
    run: (pages, run) => (sessionId && run.sessionId !== sessionId ? pages : { ...pages, items: combine(pages.items, [run]) }),
  });

  // A run's totals come with it only as it starts and ends, so they are read again after each call that was paid for.
  async function readTotals(): Promise<void> {
    const latest = new Map((await fetchPage()).items.map((run) => [run.id, run]));
    const withTotals = (run: RunView): RunView => {
      const { tokens, costUsd } = latest.get(run.id) ?? run;
      return tokens > run.tokens ? { ...run, tokens, costUsd } : run;
    };
    runs.update((pages) => ({ ...pages, items: pages.items.map(withTotals) }));
  }

  onMount(() =>
    listen(({ name, data }) => {
      if (name === 'step' && data.tokens) readTotals().catch((error) => console.warn('The totals stay as they were', error));
    }),
  );

  /** Each sub-agent under its parent, if that is listed. */
  function nested(all: RunView[]): { run: RunView; isChild: boolean }[] {
    const ids = new Set<string | null>(all.map(idOf));
    const under = (parent: RunView): RunView[] => all.filter(({ parentId }) => parentId === parent.id).toReversed();
    const withChildren = (run: RunView, isChild: boolean): ReturnType<typeof nested> => [
      { run, isChild },
      ...under(run).flatMap((child) => withChildren(child, true)),
    ];
    return all.filter(({ parentId }) => !ids.has(parentId)).flatMap((run) => withChildren(run, false));
  }

  async function loadOlder(): Promise<void> {
    const older = await fetchPage(runs.value?.before);
    runs.update(({ items }) => ({ ...older, items: combine(older.items, items) }));
  }
</script>

<Header title={sessionId ? `Runs in ${titleOf(sessionId) ?? sessionId}` : 'Runs'}>
  {#if sessionId}
    <Button variant="quiet" href="/runs">Show all</Button>
  {/if}
</Header>

<div class="scroll">
  <Loaded live={runs} what="the runs">
    {#snippet children({ items, before })}
      {#if items.length === 0}
        <Empty
          icon={Activity}
          title="No runs yet"
          text="Each time Kira works on something, its model calls and tools appear here as they happen."
        >
          <Button href="/chat/main">Write to Kira</Button>
        </Empty>
      {:else}
        <div class="row head" aria-hidden="true">
          <span>Run</span><span class="wide">Session</span><span class="number wide">Tokens</span><span class="number wide">Cost</span>
          <span class="number">Duration</span><span class="number">Started</span>
        </div>
        <ul aria-label="Runs" {@attach arrowKeys}>
          {#each nested(items) as { run, isChild } (run.id)}
            <li>
              <a class="row" href={url`/runs/${run.id}`} data-row>
                <span class="title">
                  {#if isChild}
                    <CornerDownRight class="muted" />
                  {/if}
                  <Status status={run.status} />
                  <span class="clip">{run.title || 'Untitled'}</span>
                  {#if run.kind !== 'chat' && !isChild}
                    <span class="muted">{run.kind}</span>
                  {/if}
                </span>
                <span class="muted clip wide">{titleOf(run.sessionId) ?? run.label ?? ''}</span>
                <span class="number wide">{count(run.tokens)}<span class="unseen">tokens</span></span>
                <span class="number wide">{cost(run.costUsd)}</span>
                <span class="number">{duration((run.endedAt ?? now()) - run.startedAt)}</span>
                <span class="number"><Time at={run.startedAt} /></span>
              </a>
            </li>
          {/each}
        </ul>
        {#if before}
          <More label="Show older runs" load={loadOlder} />
        {/if}
      {/if}
    {/snippet}
  </Loaded>
</div>

<style>
  .row {
    display: grid;
    grid-template-columns: minmax(0, 1fr) 120px repeat(4, 72px);
    gap: 12px;
    align-items: center;
    height: calc(var(--control) + 10px);
    padding: 0 var(--gutter);
    border-bottom: 1px solid var(--line);
  }
  a:hover {
    background: var(--raised);
  }
  .head {
    position: sticky;
    top: 0;
    z-index: 1;
    height: 32px;
    background: var(--raised);
    color: var(--muted);
    font-size: var(--small);
  }
  .title {
    display: flex;
    gap: 10px;
    align-items: center;
    font-weight: 500;
  }
  .number {
    color: var(--muted);
    font-variant-numeric: tabular-nums;
    text-align: end;
    white-space: nowrap;
  }
  @media (width <= 900px) {
    .row {
      grid-template-columns: minmax(0, 1fr) 58px 62px;
      gap: 8px;
    }
    .wide {
      display: none;
    }
  }
</style>
