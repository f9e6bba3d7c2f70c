<!-- The state of each part, and the incidents. -->
<script lang="ts">
  import CircleAlert from '@lucide/svelte/icons/circle-alert';
  import CircleCheck from '@lucide/svelte/icons/circle-check';
  import CircleX from '@lucide/svelte/icons/circle-x';
  import ShieldCheck from '@lucide/svelte/icons/shield-check';
  import Stethoscope from '@lucide/svelte/icons/stethoscope';
  import { onMount } from 'svelte';
  import type { IncidentView } from '../../core/incidents.ts';
  import { capitalised } from '../../core/text.ts';
  import { get, post } from '../lib/api.ts';
  import { Attempt } from '../lib/attempt.svelte.ts';
  import { useOverview } from '../lib/overview.ts';
  import { navigate } from '../lib/router.svelte.ts';
  import { watchedPages } from '../lib/watched.svelte.ts';
  import Button from '../ui/Button.svelte';
  import Empty from '../ui/Empty.svelte';
  import Header from '../ui/Header.svelte';
  import Loaded from '../ui/Loaded.svelte';
  import More from '../ui/More.svelte';
  import Problem from '../ui/Problem.svelte';
  import Section from '../ui/Section.svelte';
  import Incident from './Incident.svelte';

  const ICONS = { ok: CircleCheck, warning: CircleAlert, error: CircleX };
  const POLL_MS = 10_000;
  const ORDER = ['error', 'warning', 'ok'];

  const _: { id: string | undefined } = $props();
  const { health } = useOverview();
  const incidents = watchedPages<IncidentView>(
    (query) => get(`/incidents?${query}`),
    ({ name }) => name === 'incident',
  );
  const checkup = new Attempt();
  // No event can tell that Postgres is down, since events are stored there.
  onMount(() => {
    void health.load();
    const timer = setInterval(() => document.hidden || health.load(), POLL_MS);
    return () => clearInterval(timer);
  });

  const runDoctor = (): Promise<boolean> => checkup.run(() => post('/messages', { text: '/doctor' }).then(() => navigate('/chat/main')));
</script>

<Header title="Health"><Button icon={Stethoscope} onclick={runDoctor}>Check keys and settings</Button></Header>
<!-- svelte-ignore a11y_no_noninteractive_tabindex -->
<div class="scroll" tabindex="0">
  <Problem text={checkup.problem} inset />
  <Section title="Parts">
    <Loaded live={health} what="the checks">
      {#snippet children({ checks })}
        <ul>
          {#each checks.toSorted((a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status)) as { name, status, detail }}
            {const Icon = $derived(ICONS[status])}
            <li>
              <span class={status}><Icon /><span class="unseen">{status}</span></span>
              <strong>{capitalised(name)}</strong>
              <span class={['detail', { muted: status === 'ok' }]}>{detail}</span>
            </li>
          {/each}
        </ul>
      {/snippet}
    </Loaded>
  </Section>
  <Section title="Incidents">
    <Loaded live={incidents.live} what="the incidents">
      {#snippet children({ items, hasMore })}
        {#each items as incident (incident.id)}
          <Incident {incident} />
        {:else}
          <Empty icon={ShieldCheck} title="No incidents" text="Outages, and jobs and tasks that fail, show here with their cause." />
        {/each}
        {#if hasMore}
          <More label="Show older incidents" load={incidents.more} />
        {/if}
      {/snippet}
    </Loaded>
  </Section>
</div>

<style>
  ul {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(16rem, 1fr));
    gap: 14px 24px;
    padding: 14px var(--gutter);
    border-bottom: 1px solid var(--line);
  }
  li {
    display: grid;
    grid-template-columns: 16px 1fr;
    gap: 0 10px;
    align-content: start;
  }
  strong {
    font-weight: 500;
  }
  .detail {
    grid-column: 2;
    overflow-wrap: anywhere;
    white-space: pre-line;
  }
  .ok,
  .warning,
  .error {
    padding-top: 2px;
    color: var(--good);
  }
  .warning {
    color: var(--warn);
  }
  .error {
    color: var(--bad);
  }
</style>
