<!-- One request to a task, the tool calls made for it, and its result. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { capitalised } from '../../core/text.ts';
  import { url } from '../lib/api.ts';
  import { liveApprovals, statusOfStep } from '../lib/approvals.ts';
  import Markdown from '../markdown/Markdown.svelte';
  import { heldAs } from '../runs/steps.ts';
  import Callout from '../ui/Callout.svelte';
  import Pairs from '../ui/Pairs.svelte';
  import Section from '../ui/Section.svelte';
  import Time from '../ui/Time.svelte';
  import ToolCall from '../ui/ToolCall.svelte';
  import type { Leg } from './task.ts';

  const { leg, title }: { leg: Leg; title: string } = $props();
  const { started, calls, ended } = $derived(leg);
  const approvals = untrack(() => liveApprovals(started?.runId));
</script>

<Section {title} padded>
  <div class="leg">
    {#if started}
      <div>
        <p class="request" dir="auto">{started.request}</p>
        <p class="about"><Time at={started.at} /><a href={url`/runs/${started.runId}`}>View run</a></p>
      </div>
    {/if}
    {#if calls.size > 0}
      <ul aria-label="Tool calls">
        {#each calls as [key, { name, summary, input, output, ...call }] (key)}
          {const [runId = '', stepKey = ''] = $derived(key.split(' '))}
          {const isStopped = $derived(call.isStopped || (call.status === 'running' && Boolean(ended)))}
          {const status = $derived(statusOfStep({ runId, key: stepKey, name, status: call.status, isStopped }, approvals.value))}
          <ToolCall {name} {status} {summary} figure={heldAs(status)}>
            <div class="mono">
              <Pairs
                pairs={{
                  Input: JSON.stringify(input, null, 2),
                  Output: output || (call.status === 'running' && !ended ? 'Not finished yet' : 'None'),
                }}
              />
            </div>
          </ToolCall>
        {/each}
      </ul>
    {/if}
    {#if ended?.status === 'completed'}
      <Markdown text={ended.text || 'It finished without a report.'} />
    {:else if ended}
      <Callout tone={ended.status === 'cancelled' ? 'note' : 'error'}>
        <Markdown text={capitalised(ended.text)} />
      </Callout>
    {/if}
  </div>
</Section>

<style>
  .leg {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 12px;
    max-width: var(--column);
    font-size: var(--reading);
    line-height: 1.6;
  }
  .request {
    font-weight: 500;
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
  .about {
    display: flex;
    gap: 12px;
    font-size: var(--small);
  }
  a {
    color: var(--accent);
  }
  a:hover {
    text-decoration: underline;
  }
</style>
