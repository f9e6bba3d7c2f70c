// The activities that workflows may call, closed over what they need.

import { auxiliaryModelOf } from '../core/agent.ts';
import {
  type Acted,
  type Interruption,
  type Opened,
  type OutageResponse,
  type Plan,
  type Round,
  type RunOutcome,
  targetOf,
} from '../core/orchestration.ts';
import { type Context, forSession } from '../features/context.ts';
import { collect } from '../features/jobs/collect.ts';
import { fireJob } from '../features/jobs/fire.ts';
import { remind } from '../features/jobs/reminders.ts';
import { consolidate } from '../features/memory/consolidate.ts';
import { curate } from '../features/memory/curate.ts';
import { checkTimeLimit } from '../features/runs/control.ts';
import { currentExecution, openedOf, outcomeOf } from '../features/runs/describe.ts';
import { joinExecution, loadRun } from '../features/runs/runs.ts';
import { stepFailed } from '../features/steps/step.ts';
import { TOOL_NAMES } from './tools/registry.ts';
import { act } from './turn/act.ts';
import { compact } from './turn/compact.ts';
import { finishRun, giveUp } from './turn/finish.ts';
import { openTurn } from './turn/open.ts';
import { openBackgroundRun } from './turn/open-background.ts';
import { recordOutage } from './turn/outage.ts';
import { attach, nextPlan, route } from './turn/prepare.ts';
import { think } from './turn/think.ts';

async function openMaintenance(context: Context, runId: string): Promise<Opened & { model: string }> {
  const [run] = await Promise.all([loadRun(context.db, runId), joinExecution(context.db, runId, currentExecution())]);
  return { ...(await openedOf(context, run)), model: auxiliaryModelOf(context.settings.agent(run.scope.agent)) };
}

async function runMaintenance(
  context: Context,
  runId: string,
  work: (context: Context, runId: string) => Promise<void>,
): Promise<RunOutcome> {
  await work(context, runId);
  return outcomeOf(context, await loadRun(context.db, runId));
}

/** The first release scheduled `act` and `collect` without a number of tries. */
export function createActivities(context: Context) {
  const here = (): Context => forSession(context, targetOf(currentExecution().workflowId).id);

  async function callTool(round: Round, index: number, tries = 1): Promise<Acted> {
    const { error, ...acted } = await act(here(), round, index, tries);
    if (error) throw stepFailed(error);
    return acted;
  }

  return {
    // Under each tool's name too, which is what the Temporal UI's timeline then shows.
    ...Object.fromEntries(TOOL_NAMES.map((name) => [name, callTool])),
    openTurn: (sessionId: string) => openTurn(here(), sessionId),
    openIsolated: (runId: string) => openBackgroundRun(here(), runId),
    openMaintenance: (runId: string) => openMaintenance(here(), runId),
    fireJob: (jobId: string, scheduledAt?: number) => fireJob(here(), jobId, scheduledAt),
    remind: (reminderId: string) => remind(here(), reminderId),
    collect: (runId: string, tries = 1) => collect(here(), runId, tries),
    route: (runId: string) => route(here(), runId),
    attach: (runId: string, tries: number) => attach(here(), runId, tries),
    think: (round: Round) => think(here(), round),
    act: callTool,
    compact: (round: Round, pass: number): Promise<Plan | undefined> =>
      compact(here(), round, pass).then(() => nextPlan(here(), round.runId)),
    recordOutage: (round: Round, response: OutageResponse) => recordOutage(here(), round, response),
    checkTimeLimit: (runId: string) => checkTimeLimit(here(), runId),
    curate: (runId: string) => runMaintenance(here(), runId, curate),
    consolidate: (runId: string) => runMaintenance(here(), runId, consolidate),
    giveUp: (runId: string, interruption: Interruption) => giveUp(here(), runId, interruption),
    deliver: (runId: string, interruption?: Interruption) => finishRun(here(), runId, interruption),
  };
}

export type Activities = ReturnType<typeof createActivities>;
export type ToolActivities = Record<string, Activities['act']>;
