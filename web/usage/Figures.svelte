<!-- Today and this month against their budgets, and the period's totals. -->
<script lang="ts">
  import { plural } from '../../core/text.ts';
  import type { BudgetView, UsageView } from '../../core/views/runs.ts';
  import { cachedShare, count } from '../lib/format.ts';
  import Callout from '../ui/Callout.svelte';
  import Meter from '../ui/Meter.svelte';
  import { COST, dollars, figureOf, isEstimate, TOKENS } from './totals.ts';

  const NEAR = 0.8;
  const { rows, budget, dates }: { dates: string[]; rows: UsageView[]; budget: BudgetView } = $props();
  const unpriced = $derived([...new Set(rows.filter(isEstimate).map(({ route }) => route))]);
  const period = $derived(dates.length === 1 ? 'today' : `${dates.length} days`);
  const calls = $derived(rows.reduce((sum, row) => sum + row.calls, 0));
  // The days before the first call are left out, or a new installation would seem to cost next to nothing.
  const daysInUse = $derived(dates.filter((date) => rows.some(({ day }) => day <= date)).length);
</script>

{#snippet standing(title: string, spent: number, key: keyof BudgetView['limits'])}
  {const limit = $derived(budget.raised[key] ?? budget.limits[key])}
  {const share = $derived(limit > 0 ? spent / limit : 1)}
  <section class="card" aria-label={title}>
    <h2 class="muted">{title}</h2>
    <strong class="figure">{dollars(spent)}</strong>
    <Meter
      label={share >= 1 ? `${dollars(limit)} used up` : `of ${dollars(limit)}`}
      figure="{Math.floor(100 * share)}%"
      {share}
      colour={share >= 1 ? 'var(--bar-failed)' : share >= NEAR ? 'var(--bar-wait)' : undefined}
    />
    {#if budget.raised[key]}
      <p class="muted">Raised for today, from {dollars(budget.limits[key])}</p>
    {/if}
  </section>
{/snippet}

<div class="figures">
  {@render standing('Today', budget.today, 'daily_usd')}
  {@render standing('This month', budget.month, 'monthly_usd')}
  <section class="card" aria-label="Cost">
    <h2 class="muted">Cost, {period}</h2>
    <strong class="figure">{figureOf(rows, COST)}</strong>
    <p class="muted">{plural(calls, 'call')}</p>
    {#if daysInUse > 1}
      <p class="muted">{dollars(COST.of(rows) / daysInUse)} a day</p>
    {/if}
  </section>
  <section class="card" aria-label="Tokens">
    <h2 class="muted">Tokens, {period}</h2>
    <strong class="figure">{count(TOKENS.of(rows))}</strong>
    {#if calls > 0}
      <p class="muted">{cachedShare(rows)} cached</p>
    {/if}
  </section>
</div>
{#if unpriced.length > 0}
  <Callout tone="warning"
    >The cost of {unpriced.join(', ')} is an estimate, since Kira had no price for it. The budgets count the same estimate. Enter the price
    under <a href="/settings/models">Settings</a>.</Callout
  >
{/if}

<style>
  .figures {
    display: grid;
    grid-template-columns: repeat(4, minmax(0, 1fr));
    gap: 12px;
    @media (width <= 1000px) {
      grid-template-columns: repeat(2, minmax(0, 1fr));
    }
  }
  .card {
    gap: 2px;
  }
  a {
    text-decoration: underline;
  }
  h2 {
    font-weight: 500;
  }
  strong {
    font-size: 1.5rem;
    letter-spacing: -0.02em;
  }
</style>
