<!-- The scrolling column of a conversation. It follows new text only while the reader is at the end. -->
<script lang="ts">
  import ArrowDown from '@lucide/svelte/icons/arrow-down';
  import type { Snippet } from 'svelte';
  import Button from '../ui/Button.svelte';

  const NEAR_PX = 32;
  const { children }: { children: Snippet } = $props();
  let viewport: HTMLElement;
  let isFollowing = $state(true);
  let lastTop = 0;

  export function toEnd(): void {
    isFollowing = true;
    viewport.scrollTop = viewport.scrollHeight;
  }

  export function reveal(element: Element): void {
    isFollowing = false;
    element.scrollIntoView({ block: 'center' });
    onscroll();
  }

  /** Holds what is on screen still while `addAbove` runs. */
  export async function keepPlace(addAbove: () => Promise<void>): Promise<void> {
    const fromEnd = viewport.scrollHeight - viewport.scrollTop;
    await addAbove();
    viewport.scrollTop = viewport.scrollHeight - fromEnd;
  }

  // Growing content also leaves the end behind, so only a move upwards counts as the reader's.
  function onscroll(): void {
    const { scrollTop, scrollHeight, clientHeight } = viewport;
    if (scrollHeight - scrollTop - clientHeight < NEAR_PX) isFollowing = true;
    else if (scrollTop < lastTop) isFollowing = false;
    lastTop = scrollTop;
  }

  function follow(column: HTMLElement): () => void {
    const observer = new ResizeObserver(() => isFollowing && toEnd());
    for (const element of [column, column.parentElement]) if (element) observer.observe(element);
    return () => observer.disconnect();
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls, so the keyboard must reach it) -->
<div class="scroll" role="log" aria-label="Messages" tabindex="0" bind:this={viewport} {onscroll}>
  <div class="column" {@attach follow}>{@render children()}</div>
</div>
{#if !isFollowing}
  <div class="jump"><Button icon={ArrowDown} label="Go to the latest message" onclick={toEnd} /></div>
{/if}

<style>
  .column {
    display: flex;
    flex-direction: column;
    gap: 20px;
    max-width: var(--column);
    min-height: 100%;
    margin: 0 auto;
    padding: var(--gutter);
  }
  /* A message, and the reply in progress. */
  .column :global(article) {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 4px;
    font-size: var(--reading);
    line-height: 1.6;
  }
  .jump {
    align-self: center;
    height: 0;
    translate: 0 calc(-10px - var(--control));
  }
</style>
