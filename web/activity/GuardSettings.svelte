<!-- The guard's mode and the allowed hosts, in plain words. -->
<script lang="ts">
  import { listInWords } from '../../core/text.ts';
  import type { GuardView } from '../../core/views/guard.ts';
  import { get } from '../lib/api.ts';
  import { watched } from '../lib/watched.svelte.ts';
  import Loaded from '../ui/Loaded.svelte';
  import Section from '../ui/Section.svelte';

  const RISKS = 'reaches a site of its own choosing, writes to someone else or changes its own instructions';
  const MODES: Record<GuardView['mode'], { title: string; text: string }> = {
    ask: { title: 'Kira asks first.', text: `It waits for your approval before it ${RISKS}.` },
    tell: { title: 'Kira tells you afterwards.', text: `It does not ask before it ${RISKS}, but you get a receipt.` },
    off: { title: 'The guard is off.', text: `Kira neither asks nor tells you when it ${RISKS}.` },
  };
  const live = watched(
    () => get<GuardView>('/guard'),
    ({ name }) => name === 'settings',
  );
  const inWords = (hosts: string[]): string[] => [
    ...hosts.filter((host) => !host.startsWith('*.')),
    ...hosts.filter((host) => host.startsWith('*.')).map((host) => `any site under ${host.slice(2)}`),
  ];
</script>

<Section title="The guard" padded>
  <Loaded {live} what="the guard's settings">
    {#snippet children({ mode, allowedHosts, guardsCommands })}
      <p><strong>{MODES[mode].title}</strong> {MODES[mode].text}</p>
      {#if mode !== 'off'}
        <p>
          {allowedHosts.length > 0
            ? `Your settings always let it reach ${listInWords(inWords(allowedHosts))}.`
            : 'Your settings allow no site in advance.'}
          {guardsCommands ? '' : 'They leave its commands unguarded, so a command can reach any site.'}
        </p>
      {/if}
      <p class="muted">Change this under <a href="/settings/guard">Settings</a>.</p>
    {/snippet}
  </Loaded>
</Section>

<style>
  p {
    overflow-wrap: anywhere;
  }
</style>
