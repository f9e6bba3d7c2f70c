<!-- A folder: its entries or a search of the whole workspace, and the ways to add a file. -->
<script lang="ts">
  import Plus from '@lucide/svelte/icons/plus';
  import Upload from '@lucide/svelte/icons/upload';
  import { isConflict, upload } from '../lib/api.ts';
  import { address, navigate } from '../lib/router.svelte.ts';
  import Button from '../ui/Button.svelte';
  import Dialog from '../ui/Dialog.svelte';
  import Field from '../ui/Field.svelte';
  import Header from '../ui/Header.svelte';
  import Search from '../ui/Search.svelte';
  import Entries from './Entries.svelte';
  import { crumbsOf, nameOf, pageOf, within } from './files.ts';
  import Hits from './Hits.svelte';
  import Uploads from './Uploads.svelte';

  const { path }: { path: string } = $props();
  const query = $derived(address.query('q')?.trim());
  let uploads: ReturnType<typeof Uploads> | undefined;
  let isNaming = $state(false);
  let name = $state('');

  async function create(): Promise<void> {
    // A browser would fold these away, and send the request somewhere else.
    if (name.split('/').some((part) => /^\.{0,2}$/.test(part.trim()))) throw new Error('Give a name such as notes.md or ideas/notes.md.');
    const created = await upload(within(path, name.trim()), '').catch((error) => {
      throw isConflict(error) ? new Error('There is a file of that name already. Choose another.') : error;
    });
    navigate(`${pageOf(created.path)}?edit=1`);
  }
</script>

<Header title={nameOf(path) || 'Files'} crumbs={crumbsOf(path)}>
  <Search label="Search files" />
  <Button icon={Upload} label="Upload" onclick={() => uploads?.choose()} />
  <Button icon={Plus} label="New file" onclick={() => (isNaming = true)} />
</Header>

<Uploads folder={path} bind:this={uploads}>
  {#if query}
    <Hits {query} />
  {:else}
    <Entries {path} />
  {/if}
</Uploads>

{#if isNaming}
  <Dialog title="New file" verb="Create" submit={create} onclose={() => (isNaming = false)}>
    <Field label="Name" hint="A slash makes a folder, as in ideas/notes.md."><input required maxlength="255" bind:value={name}></Field>
  </Dialog>
{/if}
