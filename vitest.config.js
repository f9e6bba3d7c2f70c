import { statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

const filesOf = (names) => names.map((name) => `test/${name}.test.ts`);

// These are left to `npm run test:slow`, so that `npm test` ends sooner. They start in this order.
const SLOW = filesOf([
  'e2e/deploy/image',
  'e2e/deploy/chart',
  'e2e/deploy/replicas',
  'e2e/guard/suite',
  'e2e/operations/backup',
  'e2e/runtimes/runtimes',
  'e2e/operations/doctor',
  'e2e/operations/crash',
  'e2e/operations/chaos',
  'e2e/operations/full-disk',
  'e2e/operations/proxy',
  'e2e/mcp/remote',
  'e2e/cli/import/openclaw',
  'e2e/mcp/stdio',
  'e2e/web/files',
  'e2e/tasks/platforms',
  'e2e/web/widgets',
  'e2e/operations/demo',
  'e2e/cli/servers/leftover',
  'e2e/deploy/service',
  'e2e/cli/servers/temporal',
  'integration/cli/servers/temporal',
  'integration/deploy/files',
]);

// CI leaves `npm run test:install` out. It follows no lock file, so any package's new release can fail it.
const APART = { slow: SLOW, install: filesOf(['e2e/deploy/package']) };

const LEVELS = {
  e2e: {
    globalSetup: 'test/support/setup/e2e.ts',
    // The product runs in processes of its own, so one worker can run file after file without loading the stand-ins again.
    isolate: false,
  },
  integration: { globalSetup: 'test/support/setup/integration.ts' },
  // The next file shares a unit test's modules. So it must undo its fake timers, and a test that needs `vi.mock` goes in integration/.
  unit: { isolate: false },
};

/** Starts the long files first, so that the run does not end with one of them alone: by level, and then by size. */
class LongestFirst extends BaseSequencer {
  async sort(files) {
    const level = ({ project }) => Object.keys(LEVELS).indexOf(project.name);
    const place = ({ moduleId }) => SLOW.findIndex((path) => moduleId.endsWith(path));
    const size = ({ moduleId }) => statSync(moduleId).size;
    return files.toSorted((a, b) => level(a) - level(b) || place(a) - place(b) || size(b) - size(a));
  }
}

export default defineConfig(({ mode }) => ({
  test: {
    // A whole Kira spends part of its time waiting for a lease, a sweep or a pause between messages.
    maxWorkers: Math.min(4, availableParallelism() * 2),
    sequence: { sequencer: LongestFirst },
    projects: Object.entries(LEVELS).map(([name, options]) => ({
      test: {
        name,
        include: APART[mode]?.filter((path) => path.startsWith(`test/${name}/`)) ?? [`test/${name}/**/*.test.ts`],
        exclude: APART[mode] ? [] : Object.values(APART).flat(),
        // Only a test that hangs should reach these. A shared machine can be several times slower than an idle one.
        testTimeout: 400_000,
        hookTimeout: 400_000,
        ...options,
      },
    })),
  },
}));
