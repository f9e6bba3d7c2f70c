// Requests for approval, kept current, and what they say of a run or a step.

import { isAllowed } from '../../core/approvals.ts';
import { groupedBy } from '../../core/groups.ts';
import type { ApprovalView, StepView } from '../../core/views/runs.ts';
import { get, url } from './api.ts';
import { merge } from './lists.ts';
import { Live } from './live.svelte.ts';
import type { State } from './states.ts';

export const isPending = ({ status }: ApprovalView): boolean => status === 'pending';

export const withApproval = (known: ApprovalView[], approval: ApprovalView): ApprovalView[] =>
  merge(known, [approval], ({ id }) => String(id));

/** The requests that wait. One that is settled meanwhile stays, with its outcome. Make one while a component starts. */
export const liveWaiting = (): Live<ApprovalView[]> =>
  new Live<ApprovalView[]>(() => get('/approvals?status=pending&limit=1000'), {
    approval: (known, approval) =>
      isPending(approval) || known.some(({ id }) => id === approval.id) ? withApproval(known, approval) : known,
  });

export const approvalsOfRun = (runId: string): Promise<ApprovalView[]> => get(url`/approvals?runId=${runId}&limit=1000`);

/** Make one while a component starts. It stays empty if there is no run. */
export const liveApprovals = (runId: string | undefined): Live<ApprovalView[]> =>
  new Live(async () => (runId ? approvalsOfRun(runId) : []), {
    approval: (known, approval) => (approval.runId === runId ? withApproval(known, approval) : known),
  });

/** The requests that are shown and decided together. */
export interface Card {
  /** That of its first request. */
  id: number;
  approvals: ApprovalView[];
}

/** Oldest first. */
export function cardsOf(approvals: ApprovalView[]): Card[] {
  const inOrder = approvals.toSorted((a, b) => a.id - b.id);
  const cards = groupedBy(inOrder, ({ id, messageId }) => messageId ?? `alone ${id}`);
  return [...cards.values()].map((own) => ({ id: Math.min(...own.map(({ id }) => id)), approvals: own }));
}

/** A step's state. One that waits for a person, was not approved or was stopped is stored only as waiting, or as failed. */
export function statusOfStep(
  { runId, key, name, status, isStopped }: Pick<StepView, 'runId' | 'key' | 'name' | 'status'> & { isStopped?: boolean },
  approvals: ApprovalView[] = [],
): State {
  for (const asked of approvals) if (asked.runId === runId && asked.stepKey === key && !isAllowed(asked.status)) return asked.status;
  if (isStopped) return 'cancelled';
  return name === 'ask_user' && (status === 'waiting' || status === 'running') ? 'asking' : status;
}
