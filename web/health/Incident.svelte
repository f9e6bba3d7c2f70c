<!-- One incident, which opens to its diagnosis, evidence and repairs. -->
<script lang="ts">
  import type { IncidentView } from '../../core/incidents.ts';
  import { post } from '../lib/api.ts';
  import { Attempt } from '../lib/attempt.svelte.ts';
  import { duration } from '../lib/format.ts';
  import Badge from '../ui/Badge.svelte';
  import Button from '../ui/Button.svelte';
  import Pairs from '../ui/Pairs.svelte';
  import Problem from '../ui/Problem.svelte';
  import Time from '../ui/Time.svelte';

  const { incident }: { incident: IncidentView } = $props();
  const { id, title, status, count, diagnosis, remedy, evidence, repairs, openedAt, resolvedAt } = $derived(incident);
  const closing = new Attempt();
</script>

<details open={status === 'open'}>
  <summary>
    <Badge text={status} tone={status === 'open' ? 'bad' : 'plain'} />
    <strong class="clip">{title}</strong>
    {#if count > 1}
      <span class="muted figure">×{count}</span>
    {/if}
    <Time at={openedAt} />
  </summary>
  <div>
    <Pairs
      pairs={{
        Diagnosis: diagnosis,
        Remedy: !resolvedAt && remedy,
        Repairs: repairs.map(({ text }) => text).join(' '),
        Lasted: resolvedAt !== null && duration(resolvedAt - openedAt),
      }}
    />
    <ul aria-label="Evidence">
      {#each evidence.toReversed() as { at, text, runId }}
        <li>
          <code>{text}</code>
          {#if runId}
            <a href="/runs/{runId}">View run</a>
          {/if}
          <Time {at} />
        </li>
      {/each}
    </ul>
    {#if status === 'open'}
      <p><Button onclick={() => closing.run(() => post(`/incidents/${id}/resolve`))}>Mark as resolved</Button></p>
      <Problem text={closing.problem} />
    {/if}
  </div>
</details>

<style>
  details {
    border-bottom: 1px solid var(--line);
  }
  summary,
  li {
    display: flex;
    gap: 10px;
    align-items: baseline;
    padding: 8px var(--gutter);
    white-space: nowrap;
  }
  summary {
    cursor: pointer;
  }
  summary:hover {
    background: var(--hover);
  }
  strong {
    flex: 1;
    font-weight: 500;
  }
  div {
    display: grid;
    gap: 10px;
    padding: 4px var(--gutter) 14px;
  }
  ul {
    border-radius: var(--radius);
    background: var(--raised);
  }
  li {
    flex-wrap: wrap;
  }
  code {
    flex: 1 1 16rem;
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
  a {
    color: var(--accent);
  }
</style>
