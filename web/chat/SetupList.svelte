<!-- What is left to set up, or has stopped working. -->
<script lang="ts">
  import { capitalised } from '../../core/text.ts';
  import { useOverview } from '../lib/overview.ts';
  import Callout from '../ui/Callout.svelte';

  const { health } = useOverview();
  const open = $derived(health.value?.checks.filter(({ status }) => status !== 'ok') ?? []);
</script>

{#if open.length > 0}
  <section aria-label="Needs your attention">
    <Callout tone={health.value?.status === 'error' ? 'error' : 'warning'}>
      <div><strong>Needs your attention</strong><button type="button" class="muted" onclick={health.load}>Check again</button></div>
      <ul>
        {#each open as { name, detail }}
          <li><span>{capitalised(name)}:</span> {detail}</li>
        {/each}
      </ul>
      {#if health.value?.needsSetup}
        <a href="/settings/setup">Set up Kira</a>
      {/if}
    </Callout>
  </section>
{/if}

<style>
  section {
    max-height: 30dvh;
    overflow-y: auto;
  }
  div {
    display: flex;
    justify-content: space-between;
  }
  button:hover {
    color: var(--text);
  }
  li {
    margin-top: 4px;
  }
  span {
    font-weight: 500;
  }
</style>
