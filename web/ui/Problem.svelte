<!-- Why something failed, if it did. `inset` is for a place with no padding of its own. -->
<script lang="ts">
  import { capitalised } from '../lib/format.ts';
  import Callout from './Callout.svelte';

  const { text, inset = false }: { text: string | undefined; inset?: boolean } = $props();
</script>

{#if text}
  <div role="alert" class={{ inset }}>
    <Callout tone="error">{text.replace(/^[a-z]+ /, capitalised)}</Callout>
  </div>
{/if}

<style>
  .inset {
    margin: 12px var(--gutter);
  }
</style>
