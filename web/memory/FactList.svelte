<!-- An agent's facts, newest first: all, those with some text, or those about one entity. -->
<script lang="ts">
  import Lightbulb from '@lucide/svelte/icons/lightbulb';
  import type { FactView } from '../../core/views/memory.ts';
  import { get, url } from '../lib/api.ts';
  import { arrowKeys } from '../lib/keys.ts';
  import { reloadOn } from '../lib/live.svelte.ts';
  import { address } from '../lib/router.svelte.ts';
  import { watchedPages } from '../lib/watched.svelte.ts';
  import Empty from '../ui/Empty.svelte';
  import Loaded from '../ui/Loaded.svelte';
  import More from '../ui/More.svelte';
  import Row from '../ui/Row.svelte';
  import Time from '../ui/Time.svelte';
  import { changesGraph } from './memory.ts';

  const { agent, query = '', entity }: { agent: string; query?: string; entity?: number } = $props();
  const filter = $derived(url`agent=${agent}` + (query && url`&q=${query}`));
  const { live, more } = watchedPages(
    (page) => get<FactView[]>(`/memory/facts?${filter}&${page}${entity ? `&entity=${entity}` : ''}`),
    changesGraph,
  );
  reloadOn(() => filter, live);
</script>

<Loaded {live} what="the facts">
  {#snippet children({ items, hasMore })}
    {#if items.length === 0}
      <Empty
        icon={Lightbulb}
        title={query ? 'No fact matches' : 'No facts yet'}
        text={query || entity ? undefined : 'Kira draws facts from a conversation when it ends, and every 50 messages.'}
      />
    {:else}
      <ul aria-label="Facts" {@attach arrowKeys}>
        {#each items as { id, content, timestamp } (id)}
          <Row title={content} href="/memory/facts?{filter}&fact={id}" current={address.query('fact') === String(id)} wrap>
            <Time at={timestamp} />
          </Row>
        {/each}
      </ul>
      {#if hasMore}
        <More label="Show older facts" load={more} />
      {/if}
    {/if}
  {/snippet}
</Loaded>
