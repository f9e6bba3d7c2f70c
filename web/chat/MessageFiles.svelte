<!-- The files that came or went with a message: pictures as they are, the rest as links. -->
<script lang="ts">
  import FileIcon from '@lucide/svelte/icons/file';
  import { SvelteSet } from 'svelte/reactivity';
  import { bytesOf, kindOf } from '../files/files.ts';
  import { labelOf } from './attachments.svelte.ts';

  const { files }: { files: string[] } = $props();
  const broken = new SvelteSet<string>();
</script>

<ul aria-label="Files">
  {#each files as path}
    <li>
      <a href={bytesOf(path)} target="_blank" rel="noopener" title={path}>
        {#if kindOf(path) === 'image' && !broken.has(path)}
          <img src={bytesOf(path)} alt={labelOf(path)} loading="lazy" onerror={() => broken.add(path)}>
        {:else}
          <span class="chip"><FileIcon /><span class="clip">{labelOf(path)}</span></span>
        {/if}
      </a>
    </li>
  {/each}
</ul>

<style>
  ul {
    display: flex;
    flex-wrap: wrap;
    gap: 6px;
    align-items: end;
    max-width: 100%;
  }
  li {
    max-width: min(360px, 100%);
  }
  a {
    display: flex;
    overflow: hidden;
    border: 1px solid var(--line);
    border-radius: var(--radius-large);
    background: var(--raised);
  }
  a:hover {
    border-color: var(--line-strong);
  }
  img {
    max-width: 100%;
    max-height: 240px;
    object-fit: contain;
  }
  .chip {
    display: flex;
    gap: 6px;
    align-items: center;
    min-width: 0;
    padding: 6px 10px;
    font-size: var(--normal);
  }
</style>
