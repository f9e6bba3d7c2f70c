<!-- What routing made of each message, and why. -->
<script lang="ts">
  import Signpost from '@lucide/svelte/icons/signpost';
  import type { RoutingView } from '../../core/views/runs.ts';
  import { get } from '../lib/api.ts';
  import { watchedPages } from '../lib/watched.svelte.ts';
  import Badge from '../ui/Badge.svelte';
  import Empty from '../ui/Empty.svelte';
  import Loaded from '../ui/Loaded.svelte';
  import More from '../ui/More.svelte';
  import Row from '../ui/Row.svelte';
  import Time from '../ui/Time.svelte';

  const ROUTES: Record<string, string> = {
    task_suggest: 'suggested',
    task_confirm: 'asked',
    task_auto: 'task',
    thread_continuation: 'continuation',
  };
  const CHOICES: Record<string, string> = {
    task: 'Run as a task',
    chat: 'Kept as chat',
    cancel: 'Cancelled',
    expired: 'The choice expired',
  };

  const { live, more } = watchedPages(
    (query) => get<RoutingView[]>(`/routing?${query}`),
    ({ name }) => name === 'message' || name === 'buttons-spent',
  );

  const detailOf = ({ reason, confidence, choice }: RoutingView): string =>
    [reason, confidence !== null && `${Math.round(confidence * 100)}% sure`, choice && CHOICES[choice]].filter(Boolean).join(' · ');
</script>

<Loaded {live} what="the decisions">
  {#snippet children({ items, hasMore })}
    {#if items.length === 0}
      <Empty
        icon={Signpost}
        title="No decisions yet"
        text="In the channels listed under routing in config.yaml, each message shows here with what became of it, and why."
      />
    {:else}
      <ul aria-label="Routing decisions">
        {#each items as decision (decision.id)}
          <Row title={decision.text || 'Attachments'} detail={detailOf(decision)} wrap>
            <Badge text={ROUTES[decision.route] ?? decision.route} tone={decision.route === 'chat' ? 'plain' : 'accent'} />
            <Time at={decision.timestamp} />
          </Row>
        {/each}
      </ul>
      {#if hasMore}
        <More label="Show older decisions" load={more} />
      {/if}
    {/if}
  {/snippet}
</Loaded>
