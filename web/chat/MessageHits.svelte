<!-- Messages in any session that hold the text being searched for. Make it anew for each text. -->
<script lang="ts">
  import { oneLine } from '../../core/text.ts';
  import type { MessageView } from '../../core/views/chat.ts';
  import { get, url } from '../lib/api.ts';
  import { arrowKeys } from '../lib/keys.ts';
  import { Live } from '../lib/live.svelte.ts';
  import { useOverview } from '../lib/overview.ts';
  import Loaded from '../ui/Loaded.svelte';
  import Time from '../ui/Time.svelte';

  const LEAD = 18;
  const { query }: { query: string } = $props();
  const { sessionOf } = useOverview();
  const hits = new Live<MessageView[]>(() => get(url`/message-search?q=${query}`));

  function excerptOf(text: string): string[] {
    const line = oneLine(text);
    const at = line.toLowerCase().indexOf(query.toLowerCase());
    if (at < 0) return [line.slice(0, 120)];
    const end = at + query.length;
    const lead = at > LEAD ? `…${line.slice(at - LEAD, at).replace(/^\S* /, '')}` : line.slice(0, at);
    return [lead, line.slice(at, end), line.slice(end, end + 100)];
  }
</script>

<h2 class="muted">Messages</h2>
<Loaded live={hits} what="the results">
  {#snippet children(found)}
    <ul aria-label="Matching messages" {@attach arrowKeys}>
      {#each found as { id, sessionId, text, timestamp } (id)}
        {const [before, match, after] = $derived(excerptOf(text))}
        <li>
          <a href={url`/chat/${sessionId}?message=${id}`} data-row>
            <span class="muted clip">{sessionOf(sessionId)?.title ?? sessionId}</span>
            <Time at={timestamp} />
            <span class="text">{before}<mark>{match}</mark>{after}</span>
          </a>
        </li>
      {:else}
        <li class="none muted">No message matches.</li>
      {/each}
    </ul>
  {/snippet}
</Loaded>

<style>
  h2 {
    padding: 0 16px;
    font-size: var(--small);
    font-weight: 500;
  }
  ul {
    padding: 4px 6px;
  }
  a {
    display: grid;
    grid-template-columns: minmax(0, 1fr) auto;
    gap: 0 8px;
    border-radius: var(--radius);
    font-size: var(--small);
  }
  a,
  .none {
    padding: 7px 10px;
  }
  a:hover {
    background: var(--raised);
  }
  .text {
    grid-column: 1 / 3;
    max-height: 2lh;
    overflow: hidden;
    font-size: var(--normal);
    overflow-wrap: anywhere;
  }
  mark {
    border-radius: 2px;
    background: var(--accent-soft);
    color: var(--accent);
    font-weight: 500;
  }
</style>
