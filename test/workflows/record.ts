// `npm run record-histories [name...]` records the histories that test/histories/ lacks, and the named ones afresh.
// The old ones stand for workflows that are open during an upgrade, so a change that breaks their replay needs patched().
import { existsSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { packagePath } from '../../store/package.ts';
import { COLLECT, cast, decide, spawn } from '../harness/cast.ts';
import { closedHistory, historyOf } from '../harness/histories.ts';
import { jobsOf } from '../harness/jobs.ts';
import { createKira } from '../harness/kira.ts';
import { tasksOf } from '../harness/tasks.ts';
import { call, OVERLOADED } from '../stand-ins/anthropic/replies.ts';

const kira = createKira({ config: { exec: { approval: 'never' }, retry: { waits: ['50ms'] } } });

async function whileThinking(meanwhile) {
  const hold = kira.model.gate();
  kira.model.script({ text: 'At last.', hold });
  const first = await kira.say('Take your time');
  await hold.reached;
  await meanwhile();
  hold.release();
  return first.reply();
}

function scripted(...replies) {
  kira.model.script(...replies);
  return kira.ask('Hello');
}

const reads = ['SOUL.md', 'USER.md'].map((path) => ({ name: 'read_file', input: { path } }));

async function delegated() {
  cast(kira, { parent: [{ calls: [spawn('helper'), COLLECT] }] });
  return kira.ask('Delegate it').finally(kira.model.reset);
}

async function approved() {
  kira.configureAgent({ ask: ['exec'] });
  const [reply] = await Promise.all([scripted(call('exec', { command: 'true' })), decide(kira, 'approve')]);
  kira.configureAgent();
  return reply;
}

/** Cancelled during a model call, and then continued. */
async function stoppedTask() {
  const [tasks, hold] = [tasksOf(kira), kira.model.gate()];
  kira.model.script(call('list_files'), { text: 'Never sent.', hold });
  const task = await tasks.start('Look around');
  await hold.reached;
  await kira.post(`/tasks/${task.id}/cancel`);
  await kira.say('Carry on', task.sessionId);
  await tasks.ended(task, 1);
  return { runId: (await tasks.events(task, 'started'))[0].runId };
}

async function reported(name) {
  const jobs = jobsOf(kira);
  jobs.script('news.sh', 'echo News');
  await jobs.create(name, { schedule: 'manual', provider: 'script:news.sh', outputChannel: 'dashboard' });
  return jobs.run(name);
}

/** Each resolves to a run, or to the id of a workflow that has none. */
const SCENES = {
  plain: () => scripted(),
  tools: () => scripted({ calls: [...reads, { name: 'exec', input: { command: 'true' } }] }, call('no_such_tool')),
  read: () => scripted({ calls: reads }),
  retried: () => scripted(OVERLOADED),
  queued: () => whileThinking(() => kira.say('And another thing')),
  stopped: () => whileThinking(() => kira.ask('/stop')),
  delegated,
  subagent: async () => ({ runId: (await kira.get(`/runs?parentId=${(await delegated()).runId}`))[0].id }),
  approved,
  task: stoppedTask,
  job: () => reported('job'),
  alarm: async () => ({ workflowId: `alarm:${(await reported('alarm')).jobId}` }),
  crashed: () => whileThinking(() => kira.kill('kira').then(() => kira.start())),
};

function withoutMachine(key, value) {
  if (key === 'stackTrace') return '';
  return typeof value === 'string' ? value.replaceAll(`@${hostname()}`, '@host') : value;
}

const fileOf = (name) => packagePath('test/histories', `${name}.json`);

try {
  await kira.start();
  for (const [name, scene] of Object.entries(SCENES)) {
    if (existsSync(fileOf(name)) && !process.argv.includes(name)) continue;
    const { workflowId, runId } = await scene();
    const recorded = await (workflowId ? closedHistory(kira, workflowId) : historyOf(kira, { runId }));
    const history = JSON.parse(historyToJSON(recorded), withoutMachine);
    writeFileSync(fileOf(name), `${JSON.stringify(history)}\n`);
    console.log(`Recorded ${name}: ${history.events.length} events.`);
  }
} finally {
  await kira.dispose();
}
