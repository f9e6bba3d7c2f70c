<!-- A run on a time axis. It owns the axis and the columns, so that any number of lanes line up under it. -->
<script lang="ts">
  import Activity from '@lucide/svelte/icons/activity';
  import { now } from '../lib/clock.ts';
  import { arrowKeys } from '../lib/keys.ts';
  import Empty from '../ui/Empty.svelte';
  import type { Family } from './family.ts';
  import Lane from './Lane.svelte';
  import { axisOf, percentAt } from './timeline.ts';

  const LEGEND = [
    ['model', 'Model'],
    ['tool', 'Tool'],
    ['agent', 'Sub-agent'],
    ['failed', 'Failed'],
    ['wait', 'Waiting'],
  ];
  const { family }: { family: Family } = $props();
  const { run, children, steps } = $derived(family);
  const end = $derived(
    Math.max(...[run, ...children].map(({ endedAt }) => endedAt ?? now()), ...steps.map((step) => step.endedAt ?? step.startedAt)),
  );
  const axis = $derived(axisOf(run.startedAt, end));
</script>

<section class="timeline" aria-label="Timeline" {@attach arrowKeys}>
  {#if steps.length === 0}
    {#if run.endedAt}
      <Empty
        icon={Activity}
        title="This run has no steps"
        text="It ended before its first, or they are older than Kira keeps them (retention.traces)."
      />
    {:else}
      <Empty icon={Activity} title="Waiting for the first step" />
    {/if}
  {:else}
    <div class="head" aria-hidden="true">
      <span class="wide">Step</span>
      <span class="axis">
        {#each axis.ticks as { at, label } (at)}
          {const left = $derived(percentAt(axis, at))}
          {#if left < 85}
            <span class="figure" style:left="{left}%">{label}</span>
          {/if}
        {/each}
      </span>
      {#each ['Duration', 'Tokens', 'Cached', 'Cost'] as column (column)}
        <span class="number wide">{column}</span>
      {/each}
    </div>
    <Lane {family} runId={run.id} {axis} {end} />
    <p class="legend muted" aria-hidden="true">
      {#each LEGEND as [paint, label] (paint)}
        <span data-paint={paint}>{label}</span>
      {/each}
    </p>
  {/if}
</section>

<style>
  .timeline {
    --columns: minmax(220px, 32%) minmax(0, 1fr) 60px 52px 48px 60px;
    container-type: inline-size;
    border-top: 1px solid var(--line);
  }
  .head {
    position: sticky;
    top: 0;
    z-index: 1;
    display: grid;
    grid-template-columns: var(--columns);
    gap: 12px;
    padding: 0 var(--gutter);
    border-bottom: 1px solid var(--line);
    background: var(--raised);
    color: var(--muted);
    font-size: var(--small);
    line-height: 31px;
  }
  .axis {
    position: relative;
    height: 31px;
  }
  .axis span {
    position: absolute;
    padding-left: 5px;
    border-left: 1px solid var(--line);
  }
  .number {
    text-align: end;
  }
  .legend {
    display: flex;
    flex-wrap: wrap;
    gap: 4px 16px;
    justify-content: end;
    padding: 12px var(--gutter);
    font-size: var(--small);
  }
  .legend span::before {
    display: inline-block;
    width: 14px;
    height: 8px;
    margin-right: 6px;
    border-radius: 2px;
    background: var(--paint);
    content: "";
  }
  .timeline :global([data-paint="model"]) {
    --paint: var(--bar-model);
  }
  .timeline :global([data-paint="tool"]) {
    --paint: var(--bar-tool);
  }
  .timeline :global([data-paint="agent"]) {
    --paint: var(--muted);
  }
  .timeline :global([data-paint="failed"]) {
    --paint: var(--bar-failed);
  }
  .timeline :global([data-paint="wait"]) {
    --paint: repeating-linear-gradient(-45deg, var(--bar-wait) 0 1.5px, var(--warn-soft) 1.5px 5px);
  }
  @container (width < 720px) {
    .head {
      grid-template-columns: 1fr;
    }
    .wide {
      display: none;
    }
  }
</style>
