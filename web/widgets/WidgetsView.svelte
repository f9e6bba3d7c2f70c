<!-- /widgets shows every widget, and /widgets/<id> one. -->
<script lang="ts">
  import ChartPie from '@lucide/svelte/icons/chart-pie';
  import { url } from '../lib/api.ts';
  import { useOverview } from '../lib/overview.ts';
  import Button from '../ui/Button.svelte';
  import Empty from '../ui/Empty.svelte';
  import Header from '../ui/Header.svelte';
  import Loaded from '../ui/Loaded.svelte';
  import Time from '../ui/Time.svelte';
  import WidgetCard from './WidgetCard.svelte';
  import { liveWidgets } from './widgets.ts';

  const { id }: { id: string | undefined } = $props();
  const { sessionOf } = useOverview();
  const widgets = liveWidgets();
  const titleOf = (sessionId: string): string => sessionOf(sessionId)?.title ?? sessionId;
</script>

<Header title="Widgets">
  {#if id}
    <Button variant="quiet" href="/widgets">Show all</Button>
  {/if}
</Header>

<div class="scroll">
  <Loaded live={widgets} what="the widgets">
    {#snippet children(all)}
      {const shown = $derived(all.filter((widget) => !id || widget.id === id))}
      {#if shown.length === 0}
        <Empty
          icon={ChartPie}
          title={id ? 'There is no such widget' : 'No widgets yet'}
          text="Ask Kira for a chart, a table or a form. One that you ask it to keep stays here after its conversation."
        >
          <Button href="/chat/main">Write to Kira</Button>
        </Empty>
      {:else}
        <ul class={{ single: id }}>
          {#each shown as widget (widget.id)}
            <li>
              <WidgetCard {widget} />
              <p class="muted">
                <a class="clip" href={url`/chat/${widget.sessionId}`}>From {titleOf(widget.sessionId)}</a>
                <a href={url`/widgets/${widget.id}`} title="Show it alone"><Time at={widget.updatedAt} /></a>
              </p>
            </li>
          {/each}
        </ul>
      {/if}
    {/snippet}
  </Loaded>
</div>

<style>
  ul {
    columns: 400px;
    column-gap: var(--gutter);
    padding: var(--gutter);
  }
  li {
    padding-bottom: 12px;
    break-inside: avoid;
  }
  .single {
    columns: auto;
  }
  p {
    display: flex;
    gap: 12px;
    justify-content: space-between;
    padding: 0 12px;
    font-size: var(--small);
    line-height: 28px;
  }
  a:hover {
    text-decoration: underline;
  }
</style>
