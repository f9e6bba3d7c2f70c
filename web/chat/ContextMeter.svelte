<!-- How full the model's context is. -->
<script lang="ts">
  import type { ContextView } from '../../core/views/chat.ts';
  import { count } from '../lib/format.ts';

  const { context }: { context: ContextView } = $props();
  const percent = $derived(Math.min(100, Math.ceil((100 * context.tokens) / context.limit)));
  const detail = $derived(`${count(context.tokens)} of ${count(context.limit)} tokens`);
</script>

<span class="muted figure" title="{detail}. Older messages are summarised as it fills.">
  <meter aria-label="Context" aria-valuetext={detail} max="100" value={percent} class={{ high: percent >= 75 }}></meter>
  <span aria-hidden="true">{percent}%<span class="word">&nbsp;of context</span></span>
</span>

<style>
  .figure {
    display: flex;
    gap: 6px;
    align-items: center;
    padding: 0 6px;
    font-size: var(--small);
  }
  meter {
    --fill: var(--accent);
    width: 36px;
    height: 5px;
    overflow: hidden;
    border-radius: 3px;
    background: var(--selected);
    appearance: none;
  }
  .high {
    --fill: var(--warn);
  }
  meter::-webkit-meter-bar {
    height: 5px;
    border: 0;
    background: none;
  }
  meter::-webkit-meter-optimum-value {
    background: var(--fill);
  }
  meter::-moz-meter-bar {
    background: var(--fill);
  }
  @container (width < 560px) {
    .word {
      display: none;
    }
  }
</style>
