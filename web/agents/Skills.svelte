<!-- The skills in the workspace, and the commands that can be typed in a chat. -->
<script lang="ts">
  import BookOpen from '@lucide/svelte/icons/book-open';
  import type { Skill } from '../../core/views/workspace.ts';
  import { pageOf } from '../files/files.ts';
  import { get } from '../lib/api.ts';
  import { arrowKeys } from '../lib/keys.ts';
  import { watched } from '../lib/watched.svelte.ts';
  import Badge from '../ui/Badge.svelte';
  import Empty from '../ui/Empty.svelte';
  import Loaded from '../ui/Loaded.svelte';
  import Row from '../ui/Row.svelte';
  import Section from '../ui/Section.svelte';

  const live = watched(
    () => Promise.all([get<Skill[]>('/skills'), get<{ name: string; description: string }[]>('/commands')]),
    ({ name, data }) => name === 'files-changed' || (name === 'file-change' && /^(skills|\.agents)\//.test(data.path)),
  );
</script>

<Loaded {live} what="the skills">
  {#snippet children([skills, commands])}
    {#if skills.length === 0}
      <Empty
        icon={BookOpen}
        title="No skills yet"
        text="A skill is a folder under skills/ with a SKILL.md. Ask Kira to write one, or copy one in."
      />
    {:else}
      <ul aria-label="Skills" {@attach arrowKeys}>
        {#each skills as { name, description, path, isListed, problem } (path)}
          <Row title={name} detail={problem ?? description} icon={BookOpen} href={pageOf(path)} wrap>
            {#if problem}
              <Badge text="Unreadable" tone="bad" />
            {:else if !isListed}
              <Badge text="Only by name" />
            {/if}
          </Row>
        {/each}
      </ul>
    {/if}
    <Section title="Commands">
      <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
      <ul tabindex="0">
        {#each commands as { name, description }}
          <Row title="/{name}" detail={description} />
        {/each}
      </ul>
    </Section>
  {/snippet}
</Loaded>
