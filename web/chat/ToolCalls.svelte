<!-- A reply's tool calls. The message has only their names, so the rest is fetched as they scroll into view. -->
<script lang="ts">
  import { messageOf } from '../../core/errors.ts';
  import type { ToolCallView } from '../../core/views/chat.ts';
  import type { StepView } from '../../core/views/runs.ts';
  import { get, url } from '../lib/api.ts';
  import ToolCall from './ToolCall.svelte';

  const { runId, calls }: { runId: string; calls: ToolCallView[] } = $props();
  let steps: StepView[] | undefined = $state.raw();
  let problem: string | undefined = $state();

  async function load(): Promise<void> {
    if (steps) return;
    try {
      steps = (await get<StepView[]>(url`/runs/${runId}/steps`)).filter(({ kind }) => kind === 'tool');
    } catch (error) {
      problem = messageOf(error);
    }
  }

  function loadWhenSeen(list: HTMLElement): () => void {
    const observer = new IntersectionObserver((entries) => entries.some(({ isIntersecting }) => isIntersecting) && load());
    observer.observe(list);
    return () => observer.disconnect();
  }
</script>

<ul aria-label="Tool calls" {@attach loadWhenSeen}>
  {#each steps ?? calls as { name, status }, index (index)}
    <ToolCall {name} {status} step={steps?.[index]} {problem} onopen={load} />
  {/each}
</ul>
