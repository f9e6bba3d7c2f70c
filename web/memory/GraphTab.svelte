<!-- The graph, and beside it the entity that `entity` names. -->
<script lang="ts">
  import Waypoints from '@lucide/svelte/icons/waypoints';
  import type { GraphView } from '../../core/views/memory.ts';
  import { get, url } from '../lib/api.ts';
  import { capitalised } from '../lib/format.ts';
  import { address } from '../lib/router.svelte.ts';
  import { watched } from '../lib/watched.svelte.ts';
  import Empty from '../ui/Empty.svelte';
  import Loaded from '../ui/Loaded.svelte';
  import Pairs from '../ui/Pairs.svelte';
  import Row from '../ui/Row.svelte';
  import Section from '../ui/Section.svelte';
  import Split from '../ui/Split.svelte';
  import FactList from './FactList.svelte';
  import Graph from './Graph.svelte';
  import { changesGraph } from './memory.ts';

  const { agent, query }: { agent: string; query: string } = $props();
  const back = $derived(url`/memory/graph?agent=${agent}`);
  const titleOf = (key: string): string => capitalised(key.replaceAll('_', ' '));
  const hrefOf = (id: number): string => `${back}&entity=${id}`;

  const live = watched(async () => {
    const [graph, { layOut }] = await Promise.all([get<GraphView>(url`/memory/graph?agent=${agent}`), import('./layout.ts')]);
    return layOut(graph);
  }, changesGraph);
  const chosen = $derived(live.value?.nodes.find(({ id }) => String(id) === address.query('entity')));
  const relations = $derived(live.value?.edges.filter(({ source, target }) => source === chosen || target === chosen) ?? []);
</script>

<Split title={chosen?.name} {back}>
  <Loaded {live} what="the graph">
    {#snippet children(layout)}
      {#if layout.nodes.length === 0}
        <Empty icon={Waypoints} title="The graph is empty" text="The people, places and projects that you talk about appear here." />
      {:else}
        <Graph {layout} {chosen} {query} {hrefOf} />
      {/if}
    {/snippet}
  </Loaded>
  {#snippet detail()}
    {#if chosen}
      <Section title="About" padded
        ><Pairs
          pairs={{
            Kind: chosen.type,
            ...Object.fromEntries(Object.entries(chosen.properties).map(([key, value]) => [titleOf(key), value])),
          }}
        /></Section
      >
      {#if relations.length > 0}
        <Section title="Relations">
          <ul>
            {#each relations as { id, source, target, label } (id)}
              <Row title="{source.name} {label} {target.name}" href={hrefOf((source === chosen ? target : source).id)} wrap />
            {/each}
          </ul>
        </Section>
      {/if}
      {#if chosen.facts > 0}
        {#key chosen.id}
          <Section title="Facts"><FactList {agent} entity={chosen.id} /></Section>
        {/key}
      {/if}
    {/if}
  {/snippet}
</Split>
