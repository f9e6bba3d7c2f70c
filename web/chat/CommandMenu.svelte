<!-- The commands that begin with what has been typed. The focus stays in the message box, which passes its keys on. -->
<script lang="ts">
  import { get } from '../lib/api.ts';
  import { Live } from '../lib/live.svelte.ts';

  const { start, onchoose }: { start: string; onchoose: (name: string) => void } = $props();
  const commands = new Live<{ name: string; description: string }[]>(() => get('/commands'));
  const matches = $derived(commands.value?.filter(({ name }) => name.startsWith(start)) ?? []);
  // Written by the arrow keys, and worked out afresh when the matches change.
  let current = $derived(
    Math.max(
      0,
      matches.findIndex(({ name }) => name === start),
    ),
  );

  /** Returns whether it used the key. */
  export function press(key: string): boolean {
    const chosen = matches[current];
    if (!chosen) return false;
    if (key === 'ArrowDown' || key === 'ArrowUp') current = (current + matches.length + (key === 'ArrowDown' ? 1 : -1)) % matches.length;
    else if (key === 'Tab' || (key === 'Enter' && chosen.name !== start)) onchoose(chosen.name);
    else return false;
    return true;
  }
</script>

{#if matches.length > 0}
  <ul aria-label="Commands">
    {#each matches as { name, description }, index}
      <li {@attach (row) => void (index === current && row.scrollIntoView({ block: 'nearest' }))}>
        <button type="button" aria-current={index === current} onclick={() => onchoose(name)}>
          <strong>/{name}</strong><span class="muted clip">{description}</span>
        </button>
      </li>
    {/each}
  </ul>
  <span class="unseen" role="status">/{matches[current]?.name}: {matches[current]?.description}</span>
{/if}

<style>
  ul {
    position: absolute;
    inset: auto 0 calc(100% + 6px);
    z-index: 2;
    max-height: min(290px, 40dvh);
    padding: 4px;
    overflow-y: auto;
    border: 1px solid var(--line-strong);
    border-radius: var(--radius-large);
    background: var(--surface);
    box-shadow: var(--shadow);
  }
  button {
    display: flex;
    gap: 10px;
    align-items: center;
    width: 100%;
    height: var(--control);
    padding: 0 10px;
    border-radius: var(--radius);
  }
  button:hover,
  [aria-current="true"] {
    background: var(--hover);
  }
  strong {
    min-width: 84px;
    font-weight: 500;
  }
</style>
