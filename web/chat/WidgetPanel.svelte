<!-- A session's widgets beside its conversation, or in its place on a narrow screen. -->
<script lang="ts">
  import X from '@lucide/svelte/icons/x';
  import type { WidgetView } from '../../core/views/chat.ts';
  import Button from '../ui/Button.svelte';
  import WidgetCard from '../widgets/WidgetCard.svelte';

  const { widgets, onclose }: { widgets: WidgetView[]; onclose: () => void } = $props();
</script>

<aside aria-label="Widgets">
  <div class="head">
    <h2>Widgets</h2>
    <Button variant="quiet" icon={X} label="Close the widgets" onclick={onclose} />
  </div>
  <div class="scroll">
    {#each widgets as widget (widget.id)}
      <WidgetCard {widget} />
    {/each}
  </div>
</aside>

<style>
  aside {
    display: flex;
    flex: 0 0 clamp(340px, 38%, 520px);
    flex-direction: column;
    min-width: 0;
    border-left: 1px solid var(--line);
    background: var(--surface);
  }
  .head {
    display: flex;
    flex: none;
    align-items: center;
    justify-content: space-between;
    height: 48px;
    padding: 0 12px 0 14px;
    border-bottom: 1px solid var(--line);
  }
  .scroll {
    display: flex;
    flex-direction: column;
    gap: 14px;
    padding: 14px;
  }
  @container (width < 760px) {
    aside {
      flex: 1;
      border: 0;
    }
  }
</style>
