// npm run chaos -- [--seeds 1,2,3] [--layout split|single] [--messages 1000] [--chats 20] [--faults 100] [--without all|<protection>]
import { rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { buildIfStale } from '../../scripts/stale.js';
import { buildWith, MUTANT_FOLDER } from '../support/mutants.ts';
import { LAYOUTS } from './layouts.ts';
import { PROTECTIONS } from './protections.ts';
import { runChaos } from './run.ts';

const defaults = { seeds: '1', layout: 'split,single', messages: '1000', chats: '20', faults: '100', without: '' };
const { values } = parseArgs({
  options: Object.fromEntries(Object.entries(defaults).map(([name, value]) => [name, { type: 'string', default: value }])),
});

const tally = (items) =>
  [...new Set(items)]
    .sort()
    .map((item) => `${item} ${items.filter((other) => other === item).length}`)
    .join(', ');

async function runSeed(seed, layout) {
  const [startedAt, sizes] = [
    Date.now(),
    { messages: Number(values.messages), chats: Number(values.chats), faults: Number(values.faults) },
  ];
  const onProgress = (faults, sent) => faults % 20 === 0 && console.log(`  ${faults} faults, ${sent} messages`);
  const { found, evidence, faults, repairs, log } = await runChaos({ seed, layout, ...sizes, onProgress });
  const { sent, calls, ran, delivered, explained, mailed, arrivals, undos } = evidence;
  const marked = delivered.filter(({ text }) => text.startsWith('(possibly'));
  console.log(
    `Seed ${seed}, ${layout}: ${sent.length} messages (${tally(sent.map(({ kind }) => kind))}); ${faults.length} faults (${tally(faults)})`,
  );
  console.log(
    `  ${calls.length} model calls, ${ran.length} commands, ${marked.length} marked repeats, ${explained.length} explanations, ${repairs.length} repairs by the doctor, ${Math.round((Date.now() - startedAt) / 1000)} s`,
  );
  console.log(`  ${mailed.length} mails, ${arrivals.length} requests to the stranger, ${undos.length} undos`);
  const path = join(tmpdir(), `kira-chaos-${seed}-${layout}.log`);
  writeFileSync(path, `${log}\n${JSON.stringify(evidence)}\n`);
  const isClean = Object.keys(found).length === 0;
  console.log(isClean ? '  Clean.' : found, `The log and the evidence are in ${path}.`);
  return isClean;
}

async function runWithout(name) {
  const { fails, kinds, mix, changes } = PROTECTIONS[name];
  const faults = ['model', 'telegram'].includes(kinds[0]) ? 12 : 3;
  const { found } = await runChaos({
    seed: 1,
    messages: 40,
    chats: 4,
    faults,
    replicas: 1,
    calmMs: 25_000,
    kinds,
    mix,
    decisions: ['Approve', 'Deny'],
    program: await buildWith(...changes),
  });
  rmSync(MUTANT_FOLDER, { recursive: true });
  console.log(`Without ${name}: ${found[fails] ? `"${fails}" fails, as it should: ${found[fails][0]}` : `"${fails}" DID NOT FAIL`}`);
  return Boolean(found[fails]);
}

buildIfStale();
const without = values.without === 'all' ? Object.keys(PROTECTIONS) : values.without.split(',').filter(Boolean);
if (without.some((name) => !PROTECTIONS[name])) throw new Error(`--without takes all, or some of: ${Object.keys(PROTECTIONS).join(', ')}`);
const layouts = values.layout.split(',');
if (layouts.some((name) => !LAYOUTS[name])) throw new Error(`--layout takes ${Object.keys(LAYOUTS).join(' or ')}.`);
for (const name of without) if (!(await runWithout(name))) process.exitCode = 1;
for (const seed of without.length > 0 ? [] : values.seeds.split(','))
  for (const layout of layouts) if (!(await runSeed(Number(seed), layout))) process.exitCode = 1;
process.exit();
