// Tells the model of an undo. It would otherwise go on believing in changes that are gone.
import type { UndoView } from '../../core/views/changes.ts';
import type { Sql } from '../../store/db.ts';
import { noteResult } from '../chat/conversations.ts';
import { kindOfRun } from '../runs/kinds.ts';
import { loadRun } from '../runs/runs.ts';
import { describeUndo } from './undo.ts';

export async function tellOfUndo(sql: Sql, runId: string, view: UndoView): Promise<void> {
  const maker = await loadRun(sql, runId);
  const run = maker.kind === 'subagent' && maker.parentId ? await loadRun(sql, maker.parentId) : maker;
  if (view.undone.length > 0 && kindOfRun(run).isConversation)
    await noteResult(
      sql,
      run,
      run.scope,
      `[Changes of yours were undone on request. Do not make them again unless you are asked.\n${describeUndo(view)}]`,
    );
}
