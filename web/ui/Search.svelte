<!-- A search box whose text is the address's `q`. Pressing `/` goes to it. -->
<script lang="ts">
  import SearchIcon from '@lucide/svelte/icons/search';
  import { onDestroy } from 'svelte';
  import { slashKey } from '../lib/keys.ts';
  import { address, setQuery } from '../lib/router.svelte.ts';

  const SETTLE_MS = 150;
  const { label }: { label: string } = $props();
  let input: HTMLInputElement;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function oninput(): void {
    clearTimeout(timer);
    timer = setTimeout(() => setQuery('q', input.value), SETTLE_MS);
  }

  onDestroy(() => clearTimeout(timer));
</script>

<label>
  <SearchIcon />
  <input
    type="search"
    aria-label={label}
    placeholder={label}
    maxlength="300"
    value={address.query('q') ?? ''}
    bind:this={input}
    {oninput}
    {@attach slashKey}
  >
</label>

<style>
  label {
    display: flex;
    flex: 0 1 240px;
    gap: 6px;
    align-items: center;
    min-width: 90px;
    height: var(--control);
    padding: 0 8px;
    border: 1px solid var(--line-strong);
    border-radius: var(--radius);
    color: var(--muted);
  }
  label:focus-within {
    outline: 2px solid var(--accent);
    outline-offset: -1px;
  }
  input {
    width: 100%;
    outline: none;
    color: var(--text);
  }
  /* A phone's header has no room for it until it is used. */
  @media (width <= 760px) {
    :global(header) > label:not(:focus-within):has(:placeholder-shown) {
      flex: 0 0 var(--control);
      gap: 0;
      justify-content: center;
      min-width: 0;
      input {
        width: 1px;
        opacity: 0;
      }
    }
  }
</style>
