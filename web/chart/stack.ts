// Turns a bar chart into stacked amounts, under a limit if there is one.
import type { ChartOptions, Plugin } from 'chart.js';

export interface Stack {
  format(amount: number): string;
  limit?: { value: number; label: string };
}

// A limit that is further above the tallest bar than this would flatten the bars, and is left off the chart.
const HEADROOM = 5;

export function stackOptions({ format, limit }: Stack, tallest: number, text: string, grid: string): ChartOptions<'bar'> {
  return {
    interaction: { mode: 'index', intersect: false },
    datasets: { bar: { maxBarThickness: 36 } },
    plugins: {
      legend: { position: 'bottom', labels: { color: text, usePointStyle: true, boxHeight: 7 } },
      tooltip: { filter: ({ raw }) => raw !== 0, callbacks: { label: ({ dataset, raw }) => ` ${dataset.label}: ${format(Number(raw))}` } },
    },
    scales: {
      x: { stacked: true, grid: { display: false }, border: { color: grid }, ticks: { color: text, maxRotation: 0, autoSkipPadding: 24 } },
      y: {
        stacked: true,
        suggestedMax: limit && limit.value < HEADROOM * tallest ? 1.1 * limit.value : undefined,
        grid: { color: grid },
        border: { display: false },
        ticks: { color: text, maxTicksLimit: 7, callback: (amount) => format(Number(amount)) },
      },
    },
  };
}

export const limitLine = ({ limit }: Stack, colour: string): Plugin => ({
  id: 'limit',
  afterDatasetsDraw({ ctx, chartArea: { left, right, top }, scales }) {
    const y = limit && scales.y?.getPixelForValue(limit.value);
    if (!limit || y === undefined || y < top) return;
    ctx.save();
    Object.assign(ctx, { strokeStyle: colour, fillStyle: colour, lineWidth: 1, textBaseline: 'bottom' });
    ctx.setLineDash([4, 4]);
    ctx.stroke(new Path2D(`M${left} ${y}H${right}`));
    ctx.fillText(limit.label, left + 4, y - 3);
    ctx.restore();
  },
});
