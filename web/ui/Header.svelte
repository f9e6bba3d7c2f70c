<!-- The bar at the top of a view. It also names the browser's tab. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import Crumbs from './Crumbs.svelte';

  interface Props {
    title: string;
    crumbs?: { title: string; href: string }[];
    before?: Snippet;
    children?: Snippet;
  }

  const { title, crumbs = [], before, children }: Props = $props();
</script>

<svelte:head><title>{title} · Kira</title></svelte:head>

<header>
  {@render before?.()}
  <Crumbs {crumbs} />
  <h1 class="clip">{title}</h1>
  {@render children?.()}
</header>

<style>
  header {
    display: flex;
    flex: none;
    gap: 8px;
    align-items: center;
    height: 48px;
    padding: 0 12px 0 var(--gutter);
    border-bottom: 1px solid var(--line);
  }
  h1 {
    flex: 1 1 auto;
  }
</style>
