<!-- What "Always allow" has left, each with the button that takes it back. -->
<script lang="ts">
  import { describeGrant, describeGrantee } from '../../core/approvals.ts';
  import { visibly } from '../../core/fences.ts';
  import { capitalised } from '../../core/text.ts';
  import type { GrantView } from '../../core/views/runs.ts';
  import { get, remove } from '../lib/api.ts';
  import { Attempt } from '../lib/attempt.svelte.ts';
  import { watched } from '../lib/watched.svelte.ts';
  import Button from '../ui/Button.svelte';
  import Loaded from '../ui/Loaded.svelte';
  import Problem from '../ui/Problem.svelte';
  import Row from '../ui/Row.svelte';
  import Section from '../ui/Section.svelte';

  const live = watched(
    () => get<GrantView[]>('/grants'),
    ({ name }) => name === 'grants',
  );
  const attempt = new Attempt();
</script>

<Section title="Always allowed">
  <Problem text={attempt.problem} inset />
  <Loaded {live} what="what is always allowed">
    {#snippet children(grants)}
      <ul>
        {#each grants as grant (grant.id)}
          <Row title={capitalised(visibly(describeGrant(grant)))} detail="For {visibly(describeGrantee(grant))}" wrap>
            <Button onclick={() => attempt.run(() => remove(`/grants/${grant.id}`))}>Revoke</Button>
          </Row>
        {:else}
          <li class="muted none">Nothing yet. What you answer with Always allow is listed here, and you can take it back.</li>
        {/each}
      </ul>
    {/snippet}
  </Loaded>
</Section>

<style>
  .none {
    padding: 14px var(--gutter);
  }
</style>
