<!-- Why something failed, or will not work as expected, if so. `inset` is for a place with no padding of its own. -->
<script lang="ts">
  import { capitalised } from '../../core/text.ts';
  import Callout from './Callout.svelte';

  const { text, tone = 'error', inset = false }: { text: string | undefined; tone?: 'warning' | 'error'; inset?: boolean } = $props();
</script>

{#if text}
  <div role="alert" class={{ inset }}>
    <Callout {tone}>{text.replace(/^[a-z]+ /, capitalised)}</Callout>
  </div>
{/if}

<style>
  .inset {
    margin: 12px var(--gutter);
  }
</style>
