// Builds whichever of the server, the workflow bundle and the dashboard is out of date.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, staleParts, stampFile, stampOf } from './stale.js';

/** A worker holds several copies of the inline source map, and needs only its positions. */
const withoutSources = (code) =>
  code.replace(
    /^(\/\/# sourceMappingURL=data:[^,]*,)(.+)/m,
    (_, head, map) =>
      head + Buffer.from(JSON.stringify({ ...JSON.parse(Buffer.from(map, 'base64')), sourcesContent: undefined })).toString('base64'),
  );

const BUILDERS = {
  async server() {
    const { build } = await import('esbuild');
    const outdir = join(ROOT, 'dist/server');
    rmSync(outdir, { recursive: true, force: true });
    await build({
      entryPoints: { main: join(ROOT, 'cli/main.ts'), reader: join(ROOT, 'features/documents/child.ts') },
      outdir,
      bundle: true,
      splitting: true,
      format: 'esm',
      platform: 'node',
      target: 'node20',
      packages: 'external',
    });
  },
  // Bundled now, so that a worker never has to load webpack.
  async workflows() {
    const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
    const { code } = await bundleWorkflowCode({
      workflowsPath: join(ROOT, 'workflows/workflows.ts'),
      // Otherwise every new workflow would evaluate the SDK's modules again, and a session starts a workflow for each message.
      preloadModules: ['@temporalio/workflow'],
      logger: new DefaultLogger('ERROR'),
    });
    writeFileSync(join(ROOT, 'dist/workflows.js'), withoutSources(code));
  },
  async web() {
    // Under the test runner's NODE_ENV, Vite would leave a development build for the next start to serve.
    process.env.NODE_ENV = 'production';
    const { build } = await import('vite');
    await build({ root: join(ROOT, 'web'), logLevel: 'warn' });
  },
};

mkdirSync(join(ROOT, 'dist'), { recursive: true });
for (const part of staleParts()) {
  console.error(`Building ${part}`);
  const stamp = stampOf(part);
  rmSync(stampFile(part), { force: true });
  await BUILDERS[part]();
  writeFileSync(stampFile(part), stamp);
}
