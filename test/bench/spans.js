// Loaded into Kira before its own code. It notes when each activity, transaction and statement ran, and writes that to SPANS_FILE at the exit.
import { tracingChannel } from 'node:diagnostics_channel';
import { writeFileSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';

const now = () => performance.timeOrigin + performance.now();

if (isMainThread) {
  const { asyncLocalStorage } = await import('@temporalio/activity');
  const spans = [];
  const run = asyncLocalStorage.run.bind(asyncLocalStorage);
  // The worker runs every activity, and nothing else, in this storage.
  asyncLocalStorage.run = (activity, work) => {
    const from = now();
    return run(activity, work).finally(() => spans.push({ name: activity.info.activityType, from, until: now() }));
  };
  for (const name of ['query', 'transaction']) {
    const starts = new WeakMap();
    tracingChannel(`postgres:${name}`).subscribe({
      start: (traced) => starts.set(traced, now()),
      asyncEnd: (traced) => spans.push({ name, from: starts.get(traced), until: now() }),
    });
  }
  process.on('exit', () => writeFileSync(process.env.SPANS_FILE, JSON.stringify(spans)));
}
