<!-- What is in a folder, a page at a time. -->
<script lang="ts">
  import FolderOpen from '@lucide/svelte/icons/folder-open';
  import type { FileEntry } from '../../core/views/workspace.ts';
  import { get, url } from '../lib/api.ts';
  import { arrowKeys } from '../lib/keys.ts';
  import { watched } from '../lib/watched.svelte.ts';
  import Empty from '../ui/Empty.svelte';
  import Loaded from '../ui/Loaded.svelte';
  import More from '../ui/More.svelte';
  import FileRow from './FileRow.svelte';
  import { touches, within } from './files.ts';

  const PAGE = 200;
  const MOST = 5000;
  const { path }: { path: string } = $props();
  let limit = PAGE;

  const live = watched(
    async () => ({ limit, entries: await get<FileEntry[]>(url`/files?path=${path}&limit=${limit}`) }),
    (event) => touches(path, event),
  );

  async function more(): Promise<void> {
    limit = Math.min(MOST, 2 * limit);
    await live.load();
    if (live.error) throw new Error(live.error);
  }
</script>

<Loaded {live} what="this folder">
  {#snippet children({ entries, limit })}
    {#if entries.length === 0}
      <Empty icon={FolderOpen} title="This folder is empty" text="Drop files here, or ask Kira to make one." />
    {:else}
      <ul aria-label="Files" {@attach arrowKeys}>
        {#each entries.filter(({ name }) => name !== '.kira-workspace') as { name, ...entry } (name)}
          <FileRow path={within(path, name)} {...entry} />
        {/each}
      </ul>
      {#if entries.length === MOST}
        <p class="muted">These are the first {MOST.toLocaleString('en')}. Search finds the rest.</p>
      {:else if entries.length === limit}
        <More label="Show more" load={more} />
      {/if}
    {/if}
  {/snippet}
</Loaded>

<style>
  p {
    padding: 12px var(--gutter);
  }
</style>
