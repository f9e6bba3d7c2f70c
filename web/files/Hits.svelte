<!-- The files, anywhere in the workspace, whose path has every word of the query. -->
<script lang="ts">
  import SearchX from '@lucide/svelte/icons/search-x';
  import type { FileHit } from '../../core/views/workspace.ts';
  import { get, url } from '../lib/api.ts';
  import { arrowKeys } from '../lib/keys.ts';
  import { reloadOn } from '../lib/live.svelte.ts';
  import { watched } from '../lib/watched.svelte.ts';
  import Empty from '../ui/Empty.svelte';
  import Loaded from '../ui/Loaded.svelte';
  import FileRow from './FileRow.svelte';
  import { folderOf, touches } from './files.ts';

  const { query }: { query: string } = $props();
  const live = watched(
    () => get<FileHit[]>(url`/file-search?q=${query}`),
    (event) => touches('', event),
  );
  reloadOn(() => query, live);
</script>

<Loaded {live} what="the matching files">
  {#snippet children(hits)}
    {#if hits.length === 0}
      <Empty icon={SearchX} title="No file matches" text="Search looks at the names of files and folders." />
    {:else}
      <ul aria-label="Matching files" {@attach arrowKeys}>
        {#each hits as hit (hit.path)}
          <FileRow {...hit} detail={folderOf(hit.path)} />
        {/each}
      </ul>
    {/if}
  {/snippet}
</Loaded>
