<!-- One file: to read, to edit, or with `history` its changes. -->
<script lang="ts">
  import Download from '@lucide/svelte/icons/download';
  import FileX from '@lucide/svelte/icons/file-x';
  import History from '@lucide/svelte/icons/history';
  import { untrack } from 'svelte';
  import type { FileEntry } from '../../core/views/workspace.ts';
  import Changes from '../changes/Changes.svelte';
  import { url } from '../lib/api.ts';
  import { bytes } from '../lib/format.ts';
  import { address, setQuery } from '../lib/router.svelte.ts';
  import Button from '../ui/Button.svelte';
  import Empty from '../ui/Empty.svelte';
  import Header from '../ui/Header.svelte';
  import Problem from '../ui/Problem.svelte';
  import { readDraft } from './draft.ts';
  import FileEditing from './FileEditing.svelte';
  import { bytesOf, crumbsOf, nameOf, pageOf, type Text } from './files.ts';
  import Preview from './Preview.svelte';
  import Tidying from './Tidying.svelte';

  interface Props {
    path: string;
    entry: FileEntry | null;
    content?: Text;
    /** Says that the prompt has no room for all of the file. */
    warning?: string;
    isGenerated: boolean;
    reload(): Promise<void>;
  }

  const GENERATED = 'Kira generates this file and writes it again as you talk, so it cannot be edited.';
  const { path, entry, content, warning, isGenerated, reload }: Props = $props();
  const isEditable = $derived(Boolean(content) && !isGenerated);
  // The editor stays open if the file goes or stops being text, since it may hold the only copy.
  let isEditing = $state(untrack(() => Boolean(readDraft(path))));
  $effect(() => {
    if (address.query('edit') && isEditable) isEditing = true;
  });

  function stopEditing(): void {
    setQuery('edit', undefined);
    isEditing = false;
  }
</script>

{#if isEditing}
  <FileEditing {path} exists={Boolean(entry)} {content} {warning} {reload} onclose={stopEditing} />
{:else if address.query('history')}
  <Header title="History" crumbs={[...crumbsOf(path), { title: nameOf(path), href: pageOf(path) }]} />
  <div class="scroll">
    <Changes filter={url`path=${path}`} of="file">
      <Empty icon={History} title="This file has not changed" text="Its recent changes would be here." />
    </Changes>
  </div>
{:else}
  <Header title={nameOf(path)} crumbs={crumbsOf(path)}>
    {#if entry}
      <span class="muted figure roomy">{bytes(entry.size)}</span>
      <Tidying {path} />
      <Button variant="quiet" icon={History} label="History" href="{pageOf(path)}?history=1" />
      <Button variant="quiet" icon={Download} label="Download" href="{bytesOf(path)}?download" />
      {#if isEditable}
        <Button onclick={() => setQuery('edit', '1')}>Edit</Button>
      {/if}
    {/if}
  </Header>
  <Problem text={isGenerated ? GENERATED : warning} tone="warning" inset />
  {#if entry}
    <Preview {path} {entry} {content} />
  {:else}
    <Empty icon={FileX} title="There is no such file" text="It may have been moved or deleted.">
      <div class="actions">
        <Button href="{pageOf(path)}?history=1">See its history</Button>
        <Button href="/files">Go to the workspace</Button>
      </div>
    </Empty>
  {/if}
{/if}
