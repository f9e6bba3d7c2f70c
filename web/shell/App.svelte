<!-- Chooses between the login, the dashboard and the wait for a first connection. -->
<script lang="ts">
  import Unplug from '@lucide/svelte/icons/unplug';
  import { messageOf } from '../../core/errors.ts';
  import { connect, connection } from '../lib/connection.svelte.ts';
  import Empty from '../ui/Empty.svelte';
  import Login from './Login.svelte';
  import { logIn, takeTokenFromAddress } from './login.ts';
  import Shell from './Shell.svelte';
  import '../lib/theme.svelte.ts';

  let problem = $state('');

  async function useLink(): Promise<void> {
    const token = takeTokenFromAddress();
    if (token) problem = await logIn(token).then(() => '', messageOf);
    if (!token || problem) connect();
  }

  void useLink();
</script>

<svelte:window onhashchange={useLink} />

{#if connection.status === 'logged-out'}
  <Login bind:problem />
{:else if connection.epoch > 0}
  {#key connection.epoch}
    <Shell />
  {/key}
{:else}
  <main class="late">
    {#if connection.status === 'connecting'}
      <p class="muted" role="status">Connecting…</p>
    {:else}
      <Empty
        icon={Unplug}
        title="Cannot connect to Kira"
        text={connection.refusal ?? 'Check that it is running. This page keeps trying.'}
      />
    {/if}
  </main>
{/if}

<style>
  main {
    display: grid;
    place-items: center;
    height: 100dvh;
  }
</style>
