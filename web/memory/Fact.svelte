<!-- One fact with the messages that it came from, to correct or forget. -->
<script lang="ts">
  import { clip } from '../../core/text.ts';
  import type { MessageView } from '../../core/views/chat.ts';
  import type { FactView } from '../../core/views/memory.ts';
  import { get, post, remove, url } from '../lib/api.ts';
  import { moment } from '../lib/format.ts';
  import { navigate } from '../lib/router.svelte.ts';
  import { watched } from '../lib/watched.svelte.ts';
  import Button from '../ui/Button.svelte';
  import Confirm from '../ui/Confirm.svelte';
  import Dialog from '../ui/Dialog.svelte';
  import Field from '../ui/Field.svelte';
  import Loaded from '../ui/Loaded.svelte';
  import Pairs from '../ui/Pairs.svelte';
  import Row from '../ui/Row.svelte';
  import Section from '../ui/Section.svelte';
  import { changesGraph } from './memory.ts';

  const { id, back }: { id: string; back: string } = $props();
  const live = watched(() => get<FactView & { messages: MessageView[] }>(url`/memory/facts/${id}`), changesGraph);
  let isCorrecting = $state(false);
  let right = $state('');

  async function correct(): Promise<void> {
    if (right.trim() === live.value?.content) throw new Error('That is what it says already.');
    await post(url`/memory/facts/${id}/correct`, { right });
    navigate(back);
  }

  const forget = (): Promise<void> => remove(url`/memory/facts/${id}`).then(() => navigate(back));
</script>

<Loaded {live} what="this fact">
  {#snippet children(fact)}
    <div class="summary">
      <p>{fact.content}</p>
      <Pairs
        pairs={{
          Learnt: moment(fact.timestamp),
          From: fact.source === 'conversation' ? 'What was said' : 'Observation',
          Confidence: `${Math.round(100 * fact.confidence)}%`,
          Expires: fact.expiresAt ? moment(fact.expiresAt) : null,
        }}
      />
      <div class="actions">
        <Button onclick={() => ([right, isCorrecting] = [fact.content, true])}>Correct</Button>
        <Confirm
          verb="Forget"
          question="Forget this fact?"
          consequence="It goes for good. Messages and notes that mention it stay."
          action={forget}
        />
      </div>
    </div>
    {#if fact.messages.length > 0}
      <Section title="Source messages">
        <ul>
          {#each fact.messages as { id, text, role, author, timestamp, sessionId } (id)}
            <Row
              title={clip(text, 500)}
              detail="{role === 'user' ? (author ?? 'You') : 'Kira'} · {moment(timestamp)}"
              href={url`/chat/${sessionId}?message=${id}`}
              wrap
            />
          {/each}
        </ul>
      </Section>
    {/if}
  {/snippet}
</Loaded>

{#if isCorrecting}
  <Dialog title="Correct this fact" verb="Save" submit={correct} onclose={() => (isCorrecting = false)}>
    <Field label="What is true" hint="The memory files are corrected too. Leave it empty to say only that the fact is wrong.">
      <textarea rows="3" maxlength="600" bind:value={right}></textarea>
    </Field>
  </Dialog>
{/if}

<style>
  .summary {
    display: grid;
    gap: 14px;
    padding: 14px var(--gutter);
    border-bottom: 1px solid var(--line);
  }
  p {
    font-size: var(--reading);
    overflow-wrap: anywhere;
  }
</style>
