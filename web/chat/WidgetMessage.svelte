<!-- A widget at its place in the chat. One that was shown more than once stands only at the last. -->
<script lang="ts">
  import ChartPie from '@lucide/svelte/icons/chart-pie';
  import type { MessageView, WidgetView } from '../../core/views/chat.ts';
  import type { Live } from '../lib/live.svelte.ts';
  import Loaded from '../ui/Loaded.svelte';
  import WidgetCard from '../widgets/WidgetCard.svelte';

  const { message, widgets, isLatest }: { message: MessageView; widgets: Live<WidgetView[]>; isLatest: boolean } = $props();
</script>

<Loaded live={widgets} what="this widget">
  {#snippet children(all)}
    {const widget = $derived(all.find(({ id }) => id === message.widgetId))}
    {#if widget && isLatest}
      <WidgetCard {widget} />
    {:else}
      <p class="muted"><ChartPie /><span class="clip">{message.text} ({widget ? 'shown below' : 'removed'})</span></p>
    {/if}
  {/snippet}
</Loaded>

<style>
  p {
    display: flex;
    gap: 8px;
    align-items: center;
  }
</style>
