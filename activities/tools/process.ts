// Lists, reads and stops what a session has running in the background: its commands and its tasks.
import { z } from 'zod';
import { UserError } from '../../core/errors.ts';
import { spaceOf } from '../../core/scope.ts';
import { shortId } from '../../core/tasks.ts';
import { clip } from '../../core/text.ts';
import { formatDuration, SECOND } from '../../core/time.ts';
import { createWakeup } from '../../core/wakeup.ts';
import { askedOf } from '../../features/chat/inbox.ts';
import { nameOf, outputOf } from '../../features/processes/finish.ts';
import { listProcesses, type Process, requestStop } from '../../features/processes/processes.ts';
import { rootRunId } from '../../features/runs/runs.ts';
import { cancelTask, checkMayChange } from '../../features/tasks/control.ts';
import { listTasks, runningAndLatestTasks, type Task } from '../../features/tasks/tasks.ts';
import { defineTool, staysLocal, type ToolContext, type Transaction } from './tool.ts';

const LISTED = 10;
const STOP_WAIT_MS = 10 * SECOND;

function processLine(process: Process): string {
  const { outcome, startedAt, deadlineAt, endedAt } = process;
  const since = (time: Date): string => formatDuration(Math.abs(Date.now() - time.getTime()));
  const state = endedAt ? `ended ${since(endedAt)} ago. ${outcome}` : `running for ${since(startedAt)}, with ${since(deadlineAt)} left.`;
  return `${nameOf(process)}: ${state}`;
}

const taskLine = ({ id, title, status, progress }: Task): string =>
  `Task ${shortId(id)} (${title}): ${status}.${status === 'running' && progress.step ? ` Now: ${progress.step}` : ''}`;

const startedHere = ({ run }: ToolContext) => ({ space: spaceOf(run.scope), originSessionId: run.sessionId });

async function list(context: ToolContext): Promise<string> {
  const commands = await listProcesses(context.db, { viewer: context.run, limit: LISTED });
  const tasks = await runningAndLatestTasks(context.db, { ...startedHere(context), limit: LISTED });
  return [...commands.map(processLine), ...tasks.map(taskLine)].join('\n') || 'This chat has no background commands and no tasks.';
}

/** Waits until the command is gone, so that the next one can have its port. */
async function stop({ db, bus, signal }: ToolContext, process: Process): Promise<string> {
  const { id } = process;
  const wakeup = createWakeup(signal);
  const unsubscribe = bus.on('process', (changed) => changed === id && wakeup.wake());
  try {
    if (!(await requestStop(db, id, 'agent'))) return `${id} has ended already.`;
    for (const deadline = Date.now() + STOP_WAIT_MS; Date.now() < deadline && !signal.aborted; await wakeup.wait(SECOND))
      if ((await listProcesses(db, { id, isRunning: true })).length === 0) return `Stopped ${id}.`;
    return `${id} has been told to stop, and has not ended yet.`;
  } finally {
    unsubscribe();
  }
}

async function cancel({ db, run }: ToolContext, task: Task): Promise<Transaction> {
  if (run.scope.shared) checkMayChange(task, (await askedOf(db, rootRunId(run)))?.authorId ?? '');
  return { transaction: (tx) => cancelTask(tx, task) };
}

export const processTool = defineTool({
  name: 'process',
  description: "List this chat's background commands and tasks, read one's latest output, or stop one.",
  schema: z.object({ action: z.enum(['list', 'read', 'stop']), id: z.string().trim().toLowerCase().max(100).optional() }),
  repeatable: true,
  quick: true,
  forSubagents: true,
  comesWith: ['exec', 'task_start'],
  actions: staysLocal,
  async run({ action, id }, context) {
    if (action === 'list') return list(context);
    if (!id) throw new UserError(`give the id of the command or the task to ${action}. The action list shows them.`);
    const [process] = await listProcesses(context.db, { viewer: context.run, id });
    if (process) return action === 'stop' ? stop(context, process) : `${processLine(process)}\n${outputOf(process)}`;
    const [task, another] = await listTasks(context.db, { ...startedHere(context), withJobs: false, idPrefix: id, limit: 2 });
    if (!task || id.length < shortId(task.id).length || another)
      throw new UserError(`this chat has no command or task "${clip(id, 40)}". The action list shows them.`, 'not_found');
    return action === 'stop' ? cancel(context, task) : taskLine(task);
  },
});
