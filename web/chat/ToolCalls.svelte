<!-- A reply's tool calls. The message has only their names, so the rest is fetched as they scroll into view. -->
<script lang="ts">
  import type { ToolCallView } from '../../core/views/chat.ts';
  import type { StepView } from '../../core/views/runs.ts';
  import { get, url } from '../lib/api.ts';
  import { Attempt } from '../lib/attempt.svelte.ts';
  import StepDetail from '../runs/StepDetail.svelte';
  import { timingOf } from '../runs/steps.ts';
  import Callout from '../ui/Callout.svelte';
  import Problem from '../ui/Problem.svelte';
  import Skeleton from '../ui/Skeleton.svelte';
  import ToolCall from '../ui/ToolCall.svelte';

  const { runId, calls }: { runId: string; calls: ToolCallView[] } = $props();
  let steps: StepView[] | undefined = $state.raw();
  const loading = new Attempt();

  const load = (): Promise<boolean> =>
    loading.run(async () => {
      steps ??= (await get<StepView[]>(url`/runs/${runId}/steps`)).filter(({ kind }) => kind === 'tool');
    });

  function loadWhenSeen(list: HTMLElement): () => void {
    const observer = new IntersectionObserver((entries) => entries.some(({ isIntersecting }) => isIntersecting) && load());
    observer.observe(list);
    return () => observer.disconnect();
  }
</script>

<ul aria-label="Tool calls" {@attach loadWhenSeen}>
  {#each steps?.length ? steps : calls as { name, status }, index (index)}
    {const step = $derived(steps?.[index])}
    <ToolCall {name} {status} summary={step?.summary} figure={step && timingOf(step)} onopen={load}>
      {#if step}
        <StepDetail {step} />
      {:else if steps}
        <Callout>This call is older than Kira keeps traces (retention.traces).</Callout>
      {:else if loading.problem}
        <Problem text={loading.problem} />
      {:else}
        <Skeleton />
      {/if}
    </ToolCall>
  {/each}
</ul>
