<!-- Takes files that are dropped on it or chosen, and asks before one replaces another. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import { messageOf } from '../../core/errors.ts';
  import { isConflict, upload } from '../lib/api.ts';
  import Callout from '../ui/Callout.svelte';
  import Dialog from '../ui/Dialog.svelte';
  import FileInput from '../ui/FileInput.svelte';
  import Problem from '../ui/Problem.svelte';
  import { within } from './files.ts';

  const { folder, children }: { folder: string; children: Snippet } = $props();
  let picker: FileInput;
  let sending = $state('');
  let problems: string[] = $state([]);
  let taken: File[] = $state.raw([]);
  let isDragging = $state(false);

  export const choose = (): void => picker.choose();

  async function send(files: File[]): Promise<void> {
    const into = folder;
    const refused: File[] = [];
    problems = [];
    for (const file of files) {
      sending = file.name;
      await upload(within(into, file.name), file).catch((error) =>
        isConflict(error) ? refused.push(file) : problems.push(`${file.name}: ${messageOf(error)}`),
      );
    }
    // Another batch may have ended meanwhile, and still wait for its answer.
    [sending, taken] = ['', [...taken, ...refused]];
  }

  async function replace(): Promise<void> {
    for (const file of taken) await upload(within(folder, file.name), file, { 'if-match': '*' });
  }
</script>

<FileInput bind:this={picker} bind:isDragging onfiles={send} onrefuse={(problem) => (problems = [problem])} />
<Problem text={problems.join(' ')} inset />
{#if sending}
  <div class="sending late" role="status"><Callout>Uploading {sending}…</Callout></div>
{/if}
<div class={['scroll', { dragging: isDragging }]}>{@render children()}</div>

{#if taken.length > 0}
  <Dialog title="Replace what is there?" verb="Replace" submit={replace} onclose={() => (taken = [])}>
    <p class="muted">This folder already has {taken.map(({ name }) => name).join(', ')}.</p>
  </Dialog>
{/if}

<style>
  .sending {
    margin: 12px var(--gutter);
  }
  .dragging {
    background: var(--accent-soft);
  }
</style>
