<!-- Every session, the owner's own first and then the latest. -->
<script lang="ts">
  import Search from '@lucide/svelte/icons/search';
  import { MAIN_SESSION } from '../../core/message.ts';
  import type { SessionView } from '../../core/views/chat.ts';
  import { url } from '../lib/api.ts';
  import { arrowKeys, isShortcut } from '../lib/keys.ts';
  import { useOverview } from '../lib/overview.ts';
  import Loaded from '../ui/Loaded.svelte';
  import Status from '../ui/Status.svelte';
  import Time from '../ui/Time.svelte';
  import MessageHits from './MessageHits.svelte';

  const PAUSE_MS = 200;
  const { current }: { current: string } = $props();
  const { sessions } = useOverview();
  let query = $state('');
  let settledQuery = $state('');
  let field: HTMLInputElement;

  $effect(() => {
    const text = query.trim();
    const timer = setTimeout(() => (settledQuery = text), PAUSE_MS);
    return () => clearTimeout(timer);
  });

  const fold = (text: string): string => text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase().trim();
  const matching = (all: SessionView[]): SessionView[] =>
    all
      .filter(({ id, title }) => fold(`${title} ${id}`).includes(fold(query)))
      .sort((a, b) => Number(b.id === MAIN_SESSION) - Number(a.id === MAIN_SESSION) || b.updatedAt - a.updatedAt);

  function onkeydown(event: KeyboardEvent): void {
    if (event.key !== '/' || !isShortcut(event)) return;
    event.preventDefault();
    field.focus();
  }
</script>

<svelte:window {onkeydown} />

<label class="muted">
  <Search />
  <input type="search" aria-label="Search sessions and messages" placeholder="Search" maxlength="300" bind:value={query} bind:this={field}>
</label>

<div class="scroll">
  <nav aria-label="Sessions">
    <Loaded live={sessions} what="the sessions">
      {#snippet children(all)}
        {const found = $derived(matching(all))}
        <ul {@attach arrowKeys}>
          {#each found as { id, title, shared, runId, updatedAt } (id)}
            <li>
              <a href={url`/chat/${id}`} aria-current={id === current ? 'page' : undefined} data-row>
                <span class="title clip">{title}</span>
                <span class="aside"
                  >{#if runId}
                    <Status status="running" />
                  {:else}
                    <Time at={updatedAt} />
                  {/if}</span
                >
                <span class="about muted clip"
                  >{id === MAIN_SESSION
                    ? 'You and Kira'
                    : `${shared ? 'Shared · ' : ''}${id.split(':')[0]?.replace(/^./, (first) => first.toUpperCase())}`}</span
                >
              </a>
            </li>
          {/each}
        </ul>
      {/snippet}
    </Loaded>
  </nav>
  {#if query && settledQuery}
    {#key settledQuery}
      <MessageHits query={settledQuery} />
    {/key}
  {/if}
</div>

<style>
  label {
    display: flex;
    flex: none;
    gap: 8px;
    align-items: center;
    height: 48px;
    padding: 0 16px;
    border-bottom: 1px solid var(--line);
  }
  label:focus-within {
    border-color: var(--accent);
  }
  input {
    width: 100%;
    height: 100%;
    outline: 0;
    color: var(--text);
  }
  ul {
    display: grid;
    gap: 2px;
    padding: 6px;
  }
  a {
    display: grid;
    grid-template-columns: minmax(0, 1fr) auto;
    gap: 0 8px;
    padding: 7px 10px;
    border-radius: var(--radius);
  }
  a:hover {
    background: var(--raised);
  }
  a[aria-current] {
    background: var(--hover);
  }
  .title {
    font-weight: 500;
  }
  .aside {
    display: flex;
    align-items: center;
  }
  .aside,
  .about {
    font-size: var(--small);
  }
</style>
