<!-- A folder: its entries, a search, or with `deleted` the files that are gone. With them, the ways to add to it and tidy it. -->
<script lang="ts">
  import ArchiveRestore from '@lucide/svelte/icons/archive-restore';
  import FolderPlus from '@lucide/svelte/icons/folder-plus';
  import Plus from '@lucide/svelte/icons/plus';
  import Upload from '@lucide/svelte/icons/upload';
  import Changes from '../changes/Changes.svelte';
  import { isConflict, post, upload } from '../lib/api.ts';
  import { address, navigate } from '../lib/router.svelte.ts';
  import Button from '../ui/Button.svelte';
  import Dialog from '../ui/Dialog.svelte';
  import Empty from '../ui/Empty.svelte';
  import Field from '../ui/Field.svelte';
  import Header from '../ui/Header.svelte';
  import Search from '../ui/Search.svelte';
  import Entries from './Entries.svelte';
  import { crumbsOf, nameOf, pageOf, within } from './files.ts';
  import Hits from './Hits.svelte';
  import Tidying from './Tidying.svelte';
  import Uploads from './Uploads.svelte';

  const { path }: { path: string } = $props();
  const query = $derived(address.query('q')?.trim());
  let uploads: ReturnType<typeof Uploads> | undefined = $state();
  let naming: 'file' | 'folder' | undefined = $state();
  let name = $state('');

  async function create(): Promise<void> {
    // A browser would fold these away, and send the request somewhere else.
    if (name.split('/').some((part) => /^\.{0,2}$/.test(part.trim()))) throw new Error('Give a name such as notes.md or ideas/notes.md.');
    const wanted = within(path, name.trim());
    const created = await (naming === 'file' ? upload(wanted, '') : post<{ path: string }>('/folders', { path: wanted })).catch((error) => {
      throw isConflict(error) ? new Error(`There is a ${naming} of that name already. Choose another.`) : error;
    });
    navigate(pageOf(created.path) + (naming === 'file' ? '?edit=1' : ''));
  }
</script>

{#if address.query('deleted')}
  <Header title="Deleted files" crumbs={[{ title: 'Files', href: '/files' }]} />
  <div class="scroll">
    <Changes filter="deleted=true" of="deleted">
      <Empty
        icon={ArchiveRestore}
        title="Nothing has been deleted"
        text="A file that is deleted stays here for a while, by default 30 days."
      />
    </Changes>
  </div>
{:else}
  <Header title={nameOf(path) || 'Files'} crumbs={crumbsOf(path)}>
    <Search label="Search files" />
    <!-- On a phone, a search needs the room. -->
    <div class={['actions', { roomy: query }]}>
      {#if path}
        <Tidying {path} isFolder />
      {:else}
        <Button variant="quiet" icon={ArchiveRestore} label="Deleted files" href="/files?deleted=1" />
      {/if}
      <Button icon={Upload} label="Upload" onclick={() => uploads?.choose()} />
      <Button icon={FolderPlus} label="New folder" onclick={() => ([name, naming] = ['', 'folder'])} />
      <Button icon={Plus} label="New file" onclick={() => ([name, naming] = ['', 'file'])} />
    </div>
  </Header>

  <Uploads folder={path} bind:this={uploads}>
    {#if query}
      <Hits {query} folder={path} />
    {:else}
      <Entries {path} />
    {/if}
  </Uploads>
{/if}

{#if naming}
  <Dialog title="New {naming}" verb="Create" submit={create} onclose={() => (naming = undefined)}>
    <Field label="Name" hint="A slash makes a folder, as in ideas/notes{naming === 'file' ? '.md' : ''}.">
      <input required maxlength="255" bind:value={name}>
    </Field>
  </Dialog>
{/if}

<style>
  div {
    flex: none;
  }
</style>
