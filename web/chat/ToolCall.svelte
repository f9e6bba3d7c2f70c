<!-- A tool call on one line, which opens to its input and output. -->
<script lang="ts">
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import type { StepStatus, StepView } from '../../core/views/runs.ts';
  import { now } from '../lib/clock.ts';
  import { duration } from '../lib/format.ts';
  import StepDetail from '../runs/StepDetail.svelte';
  import { waitOf } from '../runs/steps.ts';
  import Callout from '../ui/Callout.svelte';
  import Skeleton from '../ui/Skeleton.svelte';
  import Status from '../ui/Status.svelte';

  interface Props {
    name: string;
    status: StepStatus;
    /** Unset until it has loaded. */
    step: StepView | undefined;
    /** Why it did not load. */
    problem?: string;
    onopen?: () => void;
  }

  const { name, status, step, problem, onopen }: Props = $props();
  let isOpen = $state(false);

  function onclick(): void {
    isOpen = !isOpen;
    if (isOpen) onopen?.();
  }
</script>

<li>
  <button type="button" aria-expanded={isOpen} {onclick}>
    <Status {status} />
    <span class="name clip">{name}</span>
    <span class="summary mono clip">{step?.summary}</span>
    {#if step}
      {const end = $derived(step.endedAt ?? now())}
      <span class="figure">{waitOf(step, end) ?? duration(end - step.startedAt)}</span>
    {/if}
    <span class={['chevron', { turned: isOpen }]}><ChevronRight /></span>
  </button>
  {#if isOpen}
    <div class="detail">
      {#if step}
        <StepDetail {step} />
      {:else if problem}
        <Callout tone="error">{problem}</Callout>
      {:else}
        <Skeleton />
      {/if}
    </div>
  {/if}
</li>

<style>
  /* Neighbours join into one box. */
  li {
    border: 1px solid var(--line);
    background: var(--raised);
  }
  li:not(:first-child) {
    border-top: 0;
  }
  li:first-child {
    border-start-start-radius: var(--radius);
    border-start-end-radius: var(--radius);
  }
  li:last-child {
    margin-bottom: 6px;
    border-end-start-radius: var(--radius);
    border-end-end-radius: var(--radius);
  }
  button {
    display: flex;
    gap: 8px;
    align-items: center;
    width: 100%;
    height: var(--control);
    padding: 0 6px 0 9px;
    border-radius: inherit;
    color: var(--muted);
    font-size: var(--small);
  }
  button:hover,
  .name {
    color: var(--text);
  }
  .name {
    font-weight: 500;
  }
  .summary {
    flex: 1;
  }
  .chevron {
    display: flex;
  }
  .turned {
    rotate: 90deg;
  }
  .detail {
    padding: 2px 10px 10px;
  }
</style>
