// One Chart.js configuration for the dashboard and for the picture that a chat platform gets.
import type { ChartConfiguration } from 'chart.js';
import type { ChartSchema } from './definition.ts';

interface ChartColours {
  text: string;
  grid: string;
  background: string;
}

// Distinct on light and on dark, and to most people with a colour deficiency.
const SERIES = [
  '#5e6ad2',
  '#e8893c',
  '#2aa58d',
  '#d45d8c',
  '#4fa3e0',
  '#c9a227',
  '#8e6bd1',
  '#6ba644',
  '#d9594c',
  '#7d8797',
  '#3f7f93',
  '#a9714b',
];

export const seriesColour = (index: number): string => SERIES[index % SERIES.length] ?? '';

export function chartConfig(
  { chartType, labels, datasets }: ChartSchema,
  { text, grid, background }: ChartColours,
): ChartConfiguration<ChartSchema['chartType'], (number | null)[], string> {
  const isPie = chartType === 'pie';
  const axis = { ticks: { color: text }, border: { color: grid } };
  return {
    type: chartType,
    data: {
      labels: labels.map(String),
      datasets: datasets.map(({ label, data }, index) => ({
        label: label ?? '',
        data: [...data],
        backgroundColor: isPie ? data.map((_, slice) => seriesColour(slice)) : seriesColour(index),
        borderColor: isPie ? background : seriesColour(index),
        borderWidth: chartType === 'bar' ? 0 : 2,
        ...(chartType === 'bar' && { maxBarThickness: 48, borderRadius: 3 }),
        ...(chartType === 'line' && { pointHitRadius: 10 }),
      })),
    },
    options: {
      maintainAspectRatio: false,
      plugins: {
        legend: {
          display: isPie || datasets.some(({ label }) => label),
          position: isPie ? 'right' : 'bottom',
          labels: { color: text, usePointStyle: true, boxHeight: 7 },
        },
      },
      scales: isPie
        ? {}
        : { x: { ...axis, grid: { display: false } }, y: { ...axis, grid: { color: grid }, beginAtZero: chartType === 'bar' } },
    },
  };
}
