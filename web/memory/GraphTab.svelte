<!-- The graph, and beside it the entity that `entity` names. -->
<script lang="ts">
  import SearchX from '@lucide/svelte/icons/search-x';
  import Trash from '@lucide/svelte/icons/trash';
  import Waypoints from '@lucide/svelte/icons/waypoints';
  import { capitalised } from '../../core/text.ts';
  import type { GraphView } from '../../core/views/memory.ts';
  import { get, remove, url } from '../lib/api.ts';
  import { reloadOn } from '../lib/live.svelte.ts';
  import { address, navigate } from '../lib/router.svelte.ts';
  import { watched } from '../lib/watched.svelte.ts';
  import Confirm from '../ui/Confirm.svelte';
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

  const entity = $derived(Number(address.query('entity')));
  const live = watched(async () => {
    const asked = url`/memory/graph?agent=${agent}&q=${query}` + (entity > 0 ? `&entity=${entity}` : '');
    const [graph, { layOut }] = await Promise.all([get<GraphView>(asked), import('./layout.ts')]);
    return layOut(graph);
  }, changesGraph);
  const isPartial = $derived(live.value !== undefined && live.value.nodes.length < live.value.total);
  // Of a large graph only a part is fetched, which has to hold the chosen entity's neighbours.
  reloadOn(() => `${query}\n${isPartial ? entity : ''}`, live);
  const chosen = $derived(live.value?.nodes.find(({ id }) => id === entity));
  const relations = $derived(live.value?.edges.filter(({ source, target }) => source === chosen || target === chosen) ?? []);
</script>

<Split title={chosen?.name} {back}>
  <Loaded {live} what="the graph">
    {#snippet children(layout)}
      {#if layout.nodes.length === 0}
        <Empty icon={Waypoints} title="The graph is empty" text="The people, places and projects that you talk about appear here." />
      {:else if query && layout.matchIds.length === 0}
        <Empty icon={SearchX} title="No name matches" />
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
              <Row title="{source.name} {label} {target.name}" href={hrefOf((source === chosen ? target : source).id)} wrap>
                <Confirm
                  icon={Trash}
                  verb="Remove"
                  question="Remove this relation?"
                  consequence="“{source.name} {label} {target.name}” leaves the graph. The facts behind it stay."
                  action={() => remove(`/memory/relations/${id}`)}
                />
              </Row>
            {/each}
          </ul>
        </Section>
      {/if}
      {#if chosen.facts > 0}
        {#key chosen.id}
          <Section title="Facts"><FactList {agent} entity={chosen.id} /></Section>
        {/key}
      {/if}
      <div class="removal">
        <Confirm
          verb="Remove"
          question="Remove {chosen.name} from the graph?"
          consequence="Its relations go too. Facts, notes and chats that name it stay, unless you forget the name."
          action={() => remove(`/memory/entities/${entity}`).then(() => navigate(back))}
        />
      </div>
    {/if}
  {/snippet}
</Split>

<style>
  .removal {
    padding: 14px var(--gutter);
  }
</style>
