// npm run bench -- [conversation] [profile] [floor] [age] [task] [jobs] [saturation] [priority] [memory] [guard] [idle] [years]

import { cpus, loadavg } from 'node:os';
import { buildIfStale } from '../../scripts/stale.js';
import { age, memory } from './age.ts';
import { conversation } from './conversation.ts';
import { floor } from './floor.ts';
import { guard } from './guard.ts';
import { idle } from './idle.ts';
import { jobs, priority, saturation, task } from './load.ts';
import { profile } from './profile.ts';
import { years } from './years.ts';

const PARTS = { conversation, profile, floor, age, task, jobs, saturation, priority, memory, guard, idle, years };
const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
if (wanted.some((name) => !PARTS[name])) throw new Error(`The parts are: ${Object.keys(PARTS).join(', ')}`);

buildIfStale();
console.log(
  `${cpus().length} × ${cpus()[0].model}, Node ${process.versions.node}, load ${loadavg()[0].toFixed(1)}. Three times are median / 95th percentile / most.`,
);
for (const name of wanted) for (const [what, figure] of Object.entries(await PARTS[name]())) console.log(`${what.padEnd(78)} ${figure}`);
process.exit();
