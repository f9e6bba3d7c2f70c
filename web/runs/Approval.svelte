<!-- A step's request for approval: what it asks and the ways to answer, or how it was settled. -->
<script lang="ts">
  import { visibly } from '../../core/fences.ts';
  import type { ApprovalView } from '../../core/views/runs.ts';
  import { post } from '../lib/api.ts';
  import { Attempt } from '../lib/attempt.svelte.ts';
  import { now } from '../lib/clock.ts';
  import { duration } from '../lib/format.ts';
  import Button from '../ui/Button.svelte';
  import Callout from '../ui/Callout.svelte';

  const { approval }: { approval: ApprovalView } = $props();
  const { id, status, tool, detail, pattern, createdAt, decidedAt, expiresAt } = $derived(approval);
  const attempt = new Attempt();
  const { isBusy, problem } = $derived(attempt);
  const decide = (decision: string): Promise<boolean> => attempt.run(() => post(`/approvals/${id}`, { decision }));
</script>

{#if status === 'pending'}
  <Callout tone="warning">
    <pre>{visibly(detail)}</pre>
    <div class="actions">
      <Button variant="primary" disabled={isBusy} onclick={() => decide('approve')}>Approve</Button>
      {#if pattern !== null}
        <Button disabled={isBusy} onclick={() => decide('always')}>Always allow</Button>
      {/if}
      <Button disabled={isBusy} onclick={() => decide('deny')}>Deny</Button>
      <span class="muted" role={problem ? 'alert' : undefined}>
        {problem ||
          `${pattern === null ? '' : `Always allow covers “${pattern || tool}”. `}Unanswered, it is denied in ${duration(expiresAt - now())}.`}
      </span>
    </div>
  </Callout>
{:else if status === 'granted'}
  <p class="muted">An earlier “Always allow” covered this call.</p>
{:else}
  <p class="muted">Approval: {status} after {duration((decidedAt ?? expiresAt) - createdAt)}.</p>
{/if}

<style>
  pre {
    white-space: pre-wrap;
  }
  div {
    margin-top: 8px;
  }
  span,
  p {
    font-size: var(--small);
  }
</style>
