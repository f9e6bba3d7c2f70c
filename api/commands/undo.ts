// /undo takes back what the last turn changed.
import { literally } from '../../core/fences.ts';
import { clip } from '../../core/text.ts';
import { lastTurnWithChanges } from '../../features/changes/log.ts';
import { openSubagents } from '../../features/runs/background.ts';
import { openRunOf } from '../../features/runs/runs.ts';
import { tellOfUndo } from '../../features/undo/tell.ts';
import { describeUndo, undoRun } from '../../features/undo/undo.ts';
import type { Handler } from './command.ts';

// A command holds one of the pool's connections, and an undo needs another, so several at once could wait for each other for ever.
let isUndoing = false;

export const undo: Handler = async ({ context, tx, session }) => {
  const { sql } = tx;
  if ((await openRunOf(sql, session.id)) || (await openSubagents(sql, session.id)).length > 0)
    return { reply: 'I am still working. Wait, or send /stop, and then /undo.' };
  const turn = await lastTurnWithChanges(sql, session.conversationId);
  if (!turn) return { reply: 'I have changed nothing in this conversation that is left to undo.' };
  if (isUndoing) return { reply: 'I am undoing something in another chat. Send /undo again in a moment.' };
  isUndoing = true;
  const view = await undoRun(context, turn.id, tx).finally(() => {
    isUndoing = false;
  });
  await tellOfUndo(sql, turn.id, view);
  return {
    reply: `${view.undone.length > 0 || view.left.length === 0 ? 'I have taken back' : 'I could not take back'} what I changed for "${literally(clip(turn.title, 80))}".\n\n${describeUndo(view, literally)}`,
  };
};
