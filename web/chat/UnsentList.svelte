<!-- Messages that Kira does not have yet. -->
<script lang="ts">
  import Button from '../ui/Button.svelte';
  import Callout from '../ui/Callout.svelte';
  import { labelOf } from './attachments.svelte.ts';
  import type { Unsent } from './outbox.svelte.ts';

  const { items, onretry, onedit }: { items: Unsent[]; onretry: (item: Unsent) => void; onedit: (item: Unsent) => void } = $props();
</script>

{#each items as item (item.id)}
  {const gist = $derived(item.text || item.files.map(labelOf).join(', '))}
  {#if item.problem}
    <Callout tone="warning">
      <div class="unsent">
        <div class="text" role="alert">
          <p class="clip">{gist}</p>
          <p class="muted">Not sent. {item.problem}</p>
        </div>
        <Button onclick={() => onedit(item)}>Edit</Button>
        <Button onclick={() => onretry(item)}>Retry</Button>
      </div>
    </Callout>
  {:else}
    <p class="late muted clip">Sending: {gist}</p>
  {/if}
{/each}

<style>
  .unsent {
    display: flex;
    flex-wrap: wrap;
    gap: 6px;
    align-items: center;
  }
  .text {
    flex: 1 1 220px;
    min-width: 0;
  }
</style>
