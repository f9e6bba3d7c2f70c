<!-- Loads the next page of a list. -->
<script lang="ts">
  import { Attempt } from '../lib/attempt.svelte.ts';
  import Button from './Button.svelte';
  import Problem from './Problem.svelte';

  const { label, load }: { label: string; load: () => unknown } = $props();
  const attempt = new Attempt();
</script>

<div>
  <Button onclick={() => attempt.run(load)}>{attempt.isBusy ? 'Loading…' : label}</Button>
  <Problem text={attempt.problem} />
</div>

<style>
  div {
    display: grid;
    gap: 6px;
    justify-items: center;
    padding: 12px;
  }
</style>
