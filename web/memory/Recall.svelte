<!-- What the main session would find in memory for a query. -->
<script lang="ts">
  import SearchX from '@lucide/svelte/icons/search-x';
  import type { SearchHit } from '../../core/views/memory.ts';
  import { pageOf } from '../files/files.ts';
  import { get, url } from '../lib/api.ts';
  import { arrowKeys } from '../lib/keys.ts';
  import { reloadOn } from '../lib/live.svelte.ts';
  import { watched } from '../lib/watched.svelte.ts';
  import Badge from '../ui/Badge.svelte';
  import Empty from '../ui/Empty.svelte';
  import Loaded from '../ui/Loaded.svelte';
  import Row from '../ui/Row.svelte';

  const { query }: { query: string } = $props();
  const live = watched(
    () => get<SearchHit[]>(url`/memory/search?limit=30&q=${query}`),
    ({ name }) => name === 'memory-update',
  );
  reloadOn(() => query, live);

  function sourceOf({ source, factId }: SearchHit): { place: string; href: string } {
    if (factId) return { place: 'Fact', href: `/memory/facts?fact=${factId}` };
    const [, session, message = ''] = source.match(/^chat:(.*)#(\d+)$/) ?? [];
    return session ? { place: `Chat ${session}`, href: url`/chat/${session}?message=${message}` } : { place: source, href: pageOf(source) };
  }
</script>

<div class="scroll">
  <Loaded {live} what="the results">
    {#snippet children(hits)}
      {#if hits.length === 0}
        <Empty icon={SearchX} title="Kira remembers nothing about that" text="This searches notes, facts and earlier chats." />
      {:else}
        <ul aria-label="Results" {@attach arrowKeys}>
          {#each hits as hit}
            {const { place, href } = $derived(sourceOf(hit))}
            <Row title={hit.text.replace(/^[-*] /, '')} detail="{place} · {hit.date}" {href} wrap>
              {#if hit.corrected}
                <Badge text="Corrected" tone="warn" />
              {/if}
            </Row>
          {/each}
        </ul>
      {/if}
    {/snippet}
  </Loaded>
</div>
