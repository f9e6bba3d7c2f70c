<!-- The card for the requests of one reply: who wants what and why, all of the text, and the ways to answer or else the outcome. -->
<script lang="ts">
  import { coveredByAlways, headlineOf, isAllowed, OUTCOMES } from '../../core/approvals.ts';
  import { formatDuration } from '../../core/durations.ts';
  import { visibly } from '../../core/fences.ts';
  import { capitalised } from '../../core/text.ts';
  import type { ApprovalView } from '../../core/views/runs.ts';
  import { post, url } from '../lib/api.ts';
  import { isPending } from '../lib/approvals.ts';
  import { Attempt } from '../lib/attempt.svelte.ts';
  import { roughlyNow } from '../lib/clock.ts';
  import Button from '../ui/Button.svelte';
  import Problem from '../ui/Problem.svelte';
  import Status from '../ui/Status.svelte';
  import Time from '../ui/Time.svelte';

  /** A line would otherwise break after the hyphen of an option such as -delete. */
  const OPTION = /(?<= )(--?\w)/;
  const { approvals, linksToRun = false }: { approvals: ApprovalView[]; linksToRun?: boolean } = $props();
  const open = $derived(approvals.filter(isPending));
  const first = $derived(open[0] ?? approvals[0]);
  const isMixed = $derived(approvals.some(({ status }) => status !== first?.status));
  const isOne = $derived(approvals.flatMap(({ wording }) => wording.requests).length === 1);
  const stakes = $derived([...new Set(open.flatMap(({ wording }) => wording.requests.map(({ why }) => why)))]);
  const covered = $derived(coveredByAlways(open));
  const attempt = new Attempt();
  let answer = $state('');

  const decide = (choice: string) => () =>
    attempt.run(async () => {
      const { text } = await post<{ text: string }>('/presses', { action: `approval:${first?.id}:${choice}` });
      // The headline says the rest.
      if (choice === 'always') answer = text.replace(/^Approved\. /, '');
    });
</script>

{#if first}
  {const { status, runId, wording, createdAt, decidedAt, expiresAt } = $derived(first)}
  {const lead = $derived(`${wording.who} ${open.length > 0 ? 'wants' : 'asked'} to`)}
  <fieldset class={['card', { open: open.length > 0 }]} aria-label="Request for approval">
    <div class="head">
      <span class="icon" aria-hidden="true"><Status status={isAllowed(status) ? 'completed' : status} /></span>
      <strong role="status">{headlineOf(approvals)}</strong>
      {#if linksToRun}
        <Time at={decidedAt ?? createdAt} />
        <a class="muted" href={url`/runs/${runId}`}>View run</a>
      {/if}
    </div>
    {#if !isOne}
      <p class="what">{visibly(lead)} do all of this.</p>
    {/if}
    {#each approvals as approval (approval.id)}
      {#each approval.wording.requests as { what, shown }}
        <div class="request">
          <p class={{ what: isOne }}>
            {visibly(isOne ? `${lead} ${what}` : capitalised(what))}{isMixed ? ` (${OUTCOMES[approval.status]})` : ''}{shown ? ':' : '.'}
          </p>
          {#if shown}
            <pre>{#each visibly(shown).split(OPTION) as part, index}<span class={{ option: index % 2 === 1 }}>{part}</span>{/each}</pre>
          {/if}
        </div>
      {/each}
      {#if approval.wording.purpose}
        <p><span class="muted">The reason that it gives:</span> “<bdi>{visibly(approval.wording.purpose)}</bdi>”</p>
      {/if}
    {/each}
    {#if wording.occasion}
      <p><span class="muted">This is for:</span> “<bdi>{visibly(wording.occasion)}</bdi>”</p>
    {/if}
    {#if open.length > 0}
      {#each stakes as why (why)}
        <p>{visibly(why)}</p>
      {/each}
      <div class="actions">
        <Button variant="primary" disabled={attempt.isBusy} onclick={decide('approve')}>Approve</Button>
        {#if covered}
          <Button disabled={attempt.isBusy} onclick={decide('always')}>Always allow</Button>
        {/if}
        <Button disabled={attempt.isBusy} onclick={decide('deny')}>Deny</Button>
      </div>
      <p class="muted small">
        {covered && `Always allow covers ${visibly(covered)}.`}
        Unanswered, it is denied in {formatDuration(Math.max(1000, expiresAt - roughlyNow()))}.
      </p>
    {:else if answer}
      <p>{visibly(answer)}</p>
    {/if}
    <Problem text={attempt.problem} />
  </fieldset>
{/if}

<style>
  fieldset {
    gap: 10px;
    min-width: 0;
    max-width: var(--column);
    margin: 0;
    background: var(--raised);
    font-size: var(--normal);
    line-height: 1.5;
    overflow-wrap: anywhere;
  }
  .open {
    border-color: color-mix(in srgb, var(--warn) 30%, var(--warn-soft));
    background: var(--warn-soft);
  }
  .head {
    display: flex;
    gap: 8px;
    align-items: start;
  }
  .open .head strong {
    color: var(--warn);
  }
  .icon {
    display: flex;
    align-items: center;
    height: 1lh;
  }
  a {
    flex: none;
    margin-left: auto;
  }
  a:hover {
    color: var(--text);
  }
  .request {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 4px;
  }
  .request p,
  .what {
    font-weight: 500;
  }
  .what {
    font-size: var(--reading);
  }
  /* The end of a command may be the part that matters, so nothing here scrolls or is cut. */
  pre {
    padding: 8px 10px;
    border: 1px solid var(--line);
    border-radius: var(--radius);
    background: var(--surface);
    white-space: break-spaces;
  }
  .option {
    white-space: pre;
  }
  .small {
    font-size: var(--small);
  }
</style>
