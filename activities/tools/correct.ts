// The tools with which an agent corrects what it remembers, and forgets it.

import { z } from 'zod';
import { UserError } from '../../core/errors.ts';
import { isOwners } from '../../core/scope.ts';
import { cleanText, clip, oneLine, plural } from '../../core/text.ts';
import { type CorrectionView, OUT_OF_REACH, type SimilarLine } from '../../core/views/memory.ts';
import { messagesOfRun } from '../../features/chat/inbox.ts';
import { describeForgetting, forget, previewForgetting } from '../../features/forgetting/forget.ts';
import { wordsSchema } from '../../features/forgetting/mentions.ts';
import { FORGET_TOOL } from '../../features/forgetting/tables.ts';
import { correctMemory, undoCorrection } from '../../features/memory/corrections/correct.ts';
import { correctionView, placeOf } from '../../features/memory/corrections/corrections.ts';
import { similarLines } from '../../features/memory/corrections/similar.ts';
import { authorOfRun } from '../../features/memory/files.ts';
import { transact } from '../../store/db.ts';
import { line } from './fields.ts';
import { defineTool, staysLocal, type ToolContext, type Transaction } from './tool.ts';

const CHANGES_LISTED = 20;

const quoted = (text: string): string => JSON.stringify(clip(oneLine(text), 400));

function describeCorrection({ id, changes }: CorrectionView, similar: SimilarLine[]): string {
  const lines = changes.slice(0, CHANGES_LISTED).map(({ place, before, after }) => {
    if (before && after) return `- ${place}: ${quoted(before)} is now ${quoted(after)}`;
    return `- ${place}: ${before ? `removed ${quoted(before)}` : `added ${quoted(after)}`}`;
  });
  return [
    `Correction ${id} is recorded, and old notes and chats with these words are marked.`,
    ...(changes.some(({ before }) => before) ? [] : ['No memory file or fact could be changed by these very words.']),
    ...lines,
    ...(changes.length > lines.length ? [`And ${changes.length - lines.length} more changes.`] : []),
    ...(similar.length > 0
      ? [
          'These were NOT changed, and may say the same in other words. For each that does, call memory_correct again with its own words, and keep what is still true in it:',
        ]
      : []),
    ...similar.map(({ place, text }) => `- ${place}: ${text}`),
  ].join('\n');
}

const undoing = (context: ToolContext, id: number): Transaction => ({
  async transaction(tx) {
    const left = await undoCorrection(context, tx, id, authorOfRun(context.run), context.run.scope);
    const lines = left.map((change) => `- ${placeOf(change)}: ${quoted(change.after || change.before)}`);
    return [`Correction ${id} is undone.`, ...(left.length > 0 ? ['These have changed since, and were left:'] : []), ...lines].join('\n');
  },
});

export const memoryCorrect = defineTool({
  name: 'memory_correct',
  description:
    'Correct what you remember. Only the very words in wrong are replaced, wherever they stand, so copy them as stored, with whom they are about. Without right, the sentence is removed.',
  schema: z.object({
    wrong: line(600).optional(),
    right: z.string().max(1200).optional(),
    undo: z.int().min(1).optional().describe('The number of a correction to take back'),
  }),
  repeatable: true,
  actions: staysLocal,
  async run({ wrong, right, undo }, context) {
    const { db, run } = context;
    if (undo && !wrong) return undoing(context, undo);
    if (undo || !wrong) throw new UserError('give either wrong or undo.');
    const claim = { wrong, right: oneLine(cleanText(right ?? '')) || null };
    const request = { author: authorOfRun(run), messageIds: await messagesOfRun(db, run) };
    const correction = await transact(db, (tx) => correctMemory(context, tx, run.scope, claim, request));
    return describeCorrection(correctionView(correction), await similarLines(context, run.scope, claim, run));
  },
});

export const memoryForget = defineTool({
  name: FORGET_TOOL,
  description:
    'Remove every sentence that has one of these words or names from all memory, files and past chat, for good. List each spelling. Your owner is shown what would go, and decides.',
  schema: z.object({ words: wordsSchema }),
  repeatable: true,
  isLong: true,
  isOffered: (_context, scope) => isOwners(scope),
  async actions({ words }, context) {
    const preview = describeForgetting(await previewForgetting(context, words), words);
    return [
      { kind: 'forget', preview: `Forget for good every sentence with:\n${words.map((word) => `  ${word}`).join('\n')}\n\n${preview}` },
    ];
  },
  async run({ words }, context) {
    const { left, places } = await forget(context, `${context.run.id} ${context.stepKey}`, words);
    // The places may be another agent's or a guest's, so the model is given only their sum.
    const count = places.reduce((sum, place) => sum + place.count, 0);
    const stayed = left.length > 0 ? ' Some things were left as they are, which the request for approval listed.' : '';
    return `Removed ${plural(count, 'mention')}, in this conversation too. Do not guess what it was.${stayed} Tell your owner: ${OUT_OF_REACH}`;
  },
});
