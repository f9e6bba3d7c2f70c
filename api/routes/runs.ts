import { z } from 'zod';
import { Refusal } from '../../core/errors.ts';
import type { RunDetail, StepContent, StepView } from '../../core/views/runs.ts';
import { findRunView, listRuns, type Run } from '../../store/runs.ts';
import { findStep, listSteps } from '../../store/steps.ts';
import { usageByDay } from '../../store/usage.ts';
import { type Edge, found, idParam, pageQuery, type Route, route } from '../route.ts';

export const loadRunView = async ({ db }: Edge, id: string) =>
  found(z.guid().safeParse(id).success ? await findRunView(db, id) : undefined, 'run');

function temporalUrlOf({ temporalUi }: Edge, { workflowId, workflowRunId }: Run): string | null {
  return temporalUi && workflowRunId
    ? `${temporalUi.url}/namespaces/${encodeURIComponent(temporalUi.namespace)}/workflows/${encodeURIComponent(workflowId)}/${workflowRunId}/timeline`
    : null;
}

export const runRoutes: Route[] = [
  route({
    method: 'get',
    path: '/runs',
    summary: 'A page of runs, newest first. `before` is a start time',
    query: pageQuery.extend({ sessionId: z.string().max(300).optional(), parentId: z.guid().optional() }),
    handle: ({ db }, { query }) => listRuns(db, query),
  }),
  route({
    method: 'get',
    path: '/runs/:id',
    summary: 'A run with its steps',
    params: idParam,
    async handle(edge, { params }): Promise<RunDetail> {
      const { run, view } = await loadRunView(edge, params.id);
      return { ...view, temporalUrl: temporalUrlOf(edge, run), steps: await listSteps(edge.db, run.id) };
    },
  }),
  route({
    method: 'get',
    path: '/runs/:id/steps',
    summary: "A run's steps, without their input and output",
    params: idParam,
    async handle(edge, { params }): Promise<StepView[]> {
      const { run } = await loadRunView(edge, params.id);
      return (await listSteps(edge.db, run.id)).map(({ input, output, ...step }) => step);
    },
  }),
  route({
    method: 'get',
    path: '/runs/:id/steps/:key',
    summary: "A step's input and output",
    params: idParam.extend({ key: z.string().max(300) }),
    async handle(edge, { params }): Promise<StepContent> {
      const { run } = await loadRunView(edge, params.id);
      const { input, output } = found(await findStep(edge.db, run.id, params.key), 'step');
      return { input, output };
    },
  }),
  route({
    method: 'get',
    path: '/runs/:id/temporal',
    summary: 'Redirect to this run in the Temporal UI',
    params: idParam,
    status: 302,
    async handle(edge, { params, response }) {
      const { run } = await loadRunView(edge, params.id);
      if (!run.workflowRunId) throw new Refusal('This run has not started in Temporal.', 'not_found');
      const url = temporalUrlOf(edge, run);
      if (!url) throw new Refusal('Kira does not know where the Temporal UI is. Set TEMPORAL_UI_URL.', 'not_found');
      response.redirect(url);
    },
  }),
  route({
    method: 'get',
    path: '/usage',
    summary: 'Tokens and cost by day, model, agent and purpose',
    query: z.object({ days: z.coerce.number().int().min(1).max(366).default(31) }),
    handle: ({ db, settings }, { query }) => usageByDay(db, settings.config().timezone, query.days),
  }),
];
