<!-- A tool call on one line, which opens to its details. -->
<script lang="ts">
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import type { ComponentProps, Snippet } from 'svelte';
  import Status from './Status.svelte';

  interface Props {
    name: string;
    status: ComponentProps<typeof Status>['status'];
    summary: string | undefined;
    /** How long it took, or what it waits for. */
    figure?: string;
    onopen?: () => void;
    children: Snippet;
  }

  const { name, status, summary, figure, onopen, children }: Props = $props();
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
    <span class="summary mono clip">{summary}</span>
    <span class="figure">{figure}</span>
    <span class={['chevron', { turned: isOpen }]}><ChevronRight /></span>
  </button>
  {#if isOpen}
    <div class="detail">{@render children()}</div>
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
