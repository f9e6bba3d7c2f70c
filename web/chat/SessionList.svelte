<!-- Every session, the owner's own first and then the latest. -->
<script lang="ts">
  import Search from '@lucide/svelte/icons/search';
  import { MAIN_SESSION } from '../../core/message.ts';
  import { capitalised } from '../../core/text.ts';
  import type { SessionView } from '../../core/views/chat.ts';
  import { url } from '../lib/api.ts';
  import { arrowKeys, slashKey } from '../lib/keys.ts';
  import { useOverview } from '../lib/overview.ts';
  import Loaded from '../ui/Loaded.svelte';
  import Status from '../ui/Status.svelte';
  import Time from '../ui/Time.svelte';
  import MessageHits from './MessageHits.svelte';

  const PAUSE_MS = 200;
  const { current }: { current: string } = $props();
  const { sessions, statusOf } = useOverview();
  let query = $state('');
  let settledQuery = $state('');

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

  function kindOf({ id, shared }: SessionView): string {
    return id === MAIN_SESSION ? 'You and Kira' : `${shared ? 'Shared · ' : ''}${capitalised(id.split(':')[0] ?? '')}`;
  }
</script>

<label class="muted">
  <Search />
  <input type="search" aria-label="Search sessions and messages" placeholder="Search" maxlength="300" bind:value={query} {@attach slashKey}>
</label>

<div class="scroll">
  <nav aria-label="Sessions">
    <Loaded live={sessions} what="the sessions">
      {#snippet children(all)}
        <ul {@attach arrowKeys}>
          {#each matching(all) as session (session.id)}
            {const { id, title, runId, updatedAt } = $derived(session)}
            <li>
              <a href={url`/chat/${id}`} aria-current={id === current ? 'page' : undefined} data-row>
                <span class="title clip">{title}</span>
                <span class="aside"
                  >{#if runId}
                    <Status status={statusOf(runId, 'running')} />
                  {:else}
                    <Time at={updatedAt} />
                  {/if}</span
                >
                <span class="about muted clip">{kindOf(session)}</span>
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
