<!-- What consolidation would make of an agent's MEMORY.md, and what became of earlier proposals. -->
<script lang="ts">
  import GitCompare from '@lucide/svelte/icons/git-compare';
  import type { ProposalView } from '../../core/views/memory.ts';
  import { post, url } from '../lib/api.ts';
  import { Attempt } from '../lib/attempt.svelte.ts';
  import type { Live } from '../lib/live.svelte.ts';
  import Button from '../ui/Button.svelte';
  import Empty from '../ui/Empty.svelte';
  import Loaded from '../ui/Loaded.svelte';
  import Problem from '../ui/Problem.svelte';
  import Proposal from './Proposal.svelte';

  const { live, agent }: { live: Live<ProposalView[]>; agent: string } = $props();
  const starting = new Attempt();
  let runId = $state('');

  async function consolidate(): Promise<void> {
    ({ runId } = await post<{ runId: string }>(url`/agents/${agent}/memory/consolidate`));
  }
</script>

{#snippet start()}
  <div class="actions">
    <Button onclick={() => starting.run(consolidate)}>Consolidate now</Button>
    {#if runId}
      <Button variant="quiet" href="/runs/{runId}">View run</Button>
    {/if}
  </div>
  <Problem text={starting.problem} />
{/snippet}

<div class="scroll">
  <Loaded {live} what="the proposals">
    {#snippet children(all)}
      <!-- Another agent's is shown while it waits, since the tab counts it. -->
      {const proposals = $derived(all.filter((proposal) => proposal.agent === agent || proposal.status === 'pending'))}
      {#if proposals.length === 0}
        <Empty icon={GitCompare} title="No proposals yet" text="Kira folds its daily notes into MEMORY.md, and shows you the change first.">
          {@render start()}
        </Empty>
      {:else}
        <div class="cards">
          {@render start()}
          {#each proposals as proposal, index (proposal.id)}
            <Proposal {proposal} isOpen={index === 0 || proposal.status === 'pending'} />
          {/each}
        </div>
      {/if}
    {/snippet}
  </Loaded>
</div>
