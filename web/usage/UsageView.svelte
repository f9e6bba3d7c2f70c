<!-- What the models have cost, against the budget. `days`, `measure` and `by` choose what is charted. -->
<script lang="ts">
  import ChartColumn from '@lucide/svelte/icons/chart-column';
  import type { BudgetView, UsageView } from '../../core/views/runs.ts';
  import { seriesColour } from '../../core/widgets/chart.ts';
  import Chart from '../chart/Chart.svelte';
  import SettingsProblems from '../health/SettingsProblems.svelte';
  import { get } from '../lib/api.ts';
  import { reloadOn } from '../lib/live.svelte.ts';
  import { address, setQuery } from '../lib/router.svelte.ts';
  import { watched } from '../lib/watched.svelte.ts';
  import Empty from '../ui/Empty.svelte';
  import Field from '../ui/Field.svelte';
  import Header from '../ui/Header.svelte';
  import Loaded from '../ui/Loaded.svelte';
  import Meter from '../ui/Meter.svelte';
  import Figures from './Figures.svelte';
  import { byDay, COST, figureOf, GROUPINGS, groupsOf, lastDays, TOKENS } from './totals.ts';

  const _: { id: string | undefined } = $props();
  const PERIODS = [1, 7, 30, 90, 365];
  const days = $derived(PERIODS.find((period) => String(period) === address.query('days')) ?? 30);
  const measure = $derived(address.query('measure') === 'tokens' ? TOKENS : COST);
  const [by, grouping] = $derived(Object.entries(GROUPINGS).find(([name]) => name === address.query('by')) ?? ['model', GROUPINGS.model]);

  const live = watched(
    async () => {
      const [period, rows, budget] = await Promise.all([days, get<UsageView[]>(`/usage?days=${days}`), get<BudgetView>('/budget')]);
      return { rows, budget, dates: lastDays(period, budget.timezone, Date.now()) };
    },
    ({ name, data }) => name === 'settings' || (name === 'run' && data.endedAt !== null) || (name === 'step' && data.tokens !== null),
  );
  reloadOn(() => days, live);
</script>

{#snippet choice(label: string, name: string, value: string, options: string[][])}
  <Field {label} bare>
    <select {value} onchange={({ currentTarget }) => setQuery(name, currentTarget.value)}>
      {#each options as [option, text] (option)}
        <option value={option}>{text}</option>
      {/each}
    </select>
  </Field>
{/snippet}

<Header title="Usage">
  {@render choice('Measure', 'measure', measure === COST ? 'cost' : 'tokens', [
    ['cost', 'Cost'],
    ['tokens', 'Tokens'],
  ])}
  {@render choice(
    'Period',
    'days',
    String(days),
    PERIODS.map((period) => [String(period), period === 1 ? 'Today' : `Last ${period} days`]),
  )}
</Header>

<!-- svelte-ignore a11y_no_noninteractive_tabindex -->
<div class="scroll" tabindex="0">
  <SettingsProblems />
  <Loaded {live} what="the usage">
    {#snippet children({ rows, budget, dates })}
      <div class="cards">
        <Figures {rows} {budget} {dates} />
        {#if rows.length === 0}
          <Empty icon={ChartColumn} title="Nothing used in this period" text="Each call to a model is counted here as it ends." />
        {:else}
          <section class="card" aria-label="By day">
            <div class="top">
              <h2>By day <span class="muted">({budget.timezone})</span></h2>
              {@render choice(
                'Split by',
                'by',
                by,
                Object.keys(GROUPINGS).map((name) => [name, `Split by ${name}`]),
              )}
            </div>
            <Chart
              schema={byDay(rows, dates, grouping, measure)}
              title="Usage by day"
              height={260}
              stack={{
                format: measure.format,
                limit: measure === COST ? { value: budget.limits.daily_usd, label: 'Daily budget' } : undefined,
              }}
            />
          </section>
          <div class="three">
            {#each Object.entries(GROUPINGS) as [name, nameOf] (name)}
              <section class="card" aria-label="By {name}">
                <h2>By {name}</h2>
                {#each groupsOf(rows, nameOf, measure) as { name: label, rows: own, amount }, index (label)}
                  <Meter
                    {label}
                    figure={figureOf(own, measure)}
                    share={amount / (measure.of(rows) || 1)}
                    colour={name === by ? seriesColour(index) : 'var(--muted)'}
                  />
                {/each}
              </section>
            {/each}
          </div>
        {/if}
      </div>
    {/snippet}
  </Loaded>
</div>

<style>
  .cards {
    max-width: 1200px;
  }
  .three {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(220px, 1fr));
    gap: 12px;
  }
  .top {
    display: flex;
    align-items: center;
    justify-content: space-between;
  }
</style>
