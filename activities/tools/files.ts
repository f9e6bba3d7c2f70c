// The tools that change and list the workspace's files. What a change replaces is kept, so that it can be undone.

import { z } from 'zod';
import { decodeExactly, decodeText } from '../../core/encoding.ts';
import { UserError } from '../../core/errors.ts';
import { replaced, rewritten } from '../../core/rewrite.ts';
import { CHATS_FOLDER } from '../../core/scope.ts';
import { isBinary, plural } from '../../core/text.ts';
import { hashOf } from '../../features/changes/log.ts';
import { fenced } from '../../features/documents/fence.ts';
import { looksLikePdf } from '../../features/documents/signatures.ts';
import { changeAnyFile, deletePath } from '../../features/files/change.ts';
import { movePath } from '../../features/files/move.ts';
import { isAsSeen, refuseIfChangedSinceRead, saveSighting, sightingOf } from '../../features/files/reads.ts';
import { sharedChats } from '../../features/workspace/chats.ts';
import { filesOf } from '../../features/workspace/reach.ts';
import { cutWarning } from '../../features/workspace/sections.ts';
import type { Workspace } from '../../features/workspace/workspace.ts';
import { isOfOthers, moveToChat } from './chat-files.ts';
import { path } from './fields.ts';
import { actorOf, deleting, moving, rewriting } from './instructions.ts';
import { defineTool, staysLocal, type ToolContext, type ToolOutput } from './tool.ts';

const EDIT_BYTES = 16 * 2 ** 20;

/** `isKnown` says that the run now knows all of the file, so that its own change does not stop its next write. */
async function outcome(context: ToolContext, path: string, text: string, isKnown: boolean): Promise<ToolOutput> {
  const { settings, run } = context;
  const workspace = filesOf(context, run.scope);
  const [warning, sighting] = [await cutWarning(workspace, settings.agents(), path), await sightingOf(workspace, path)];
  return {
    text: warning ? `${text} ${warning} Shorten it.` : text,
    commit: async ({ sql }) => isKnown && saveSighting(sql, run.id, sighting),
  };
}

export const writeFile = defineTool({
  name: 'write_file',
  description: 'Create or replace a file, and any folders that it needs.',
  schema: z.object({ path, content: z.string() }),
  repeatable: true,
  forSubagents: true,
  quick: true,
  actions: ({ path, content }, context) => rewriting(context, path, content, async () => content),
  async run({ path, content }, context) {
    const written = await changeAnyFile(context, await actorOf(context), path, async (before, sql) => {
      if (before?.hash === hashOf(Buffer.from(content))) return undefined;
      await refuseIfChangedSinceRead(sql, context.run.id, await sightingOf(filesOf(context, context.run.scope), path));
      return content;
    });
    return outcome(context, written, `Wrote ${plural(Buffer.byteLength(content), 'byte')} to ${written}.`, true);
  },
});

const editSchema = z.object({
  path,
  oldText: z.string().min(1, 'give the text to replace'),
  newText: z.string(),
  replaceAll: z.boolean().optional(),
});

async function edited(
  context: ToolContext,
  { path, oldText, newText, replaceAll }: z.infer<typeof editSchema>,
): Promise<{ bytes: Uint8Array; count: number }> {
  const file = await filesOf(context, context.run.scope).read(path, EDIT_BYTES);
  if (!file) throw new UserError(`there is no file ${path}. Use list_files to see what exists.`);
  if (isBinary(file.bytes) || looksLikePdf(file.bytes))
    throw new UserError(`${path} is a binary file of ${plural(file.size, 'byte')}, and not text.`);
  if (file.size > EDIT_BYTES) throw new UserError(`${path} is over 16 MB, which is too large to edit this way.`);
  const { text, count } = replaced(decodeExactly(file.bytes), oldText, newText);
  if (count === 0) throw new UserError(`oldText is not in ${path}. Read the file, and copy the text exactly.`);
  if (count > 1 && !replaceAll)
    throw new UserError(`oldText occurs ${count} times in ${path}. Include more of its surroundings, or set replaceAll.`);
  return { bytes: rewritten(file.bytes, text), count };
}

export const editFile = defineTool({
  name: 'edit_file',
  description: 'Replace exact text in a file. oldText must occur once, unless replaceAll is set.',
  schema: editSchema,
  repeatable: false,
  forSubagents: true,
  quick: true,
  actions: (edit, context) => rewriting(context, edit.path, edit.newText, async () => decodeText((await edited(context, edit)).bytes)),
  async run(edit, context) {
    let replacements = 0;
    const wasKnown = await isAsSeen(context.db, context.run.id, await sightingOf(filesOf(context, context.run.scope), edit.path));
    const path = await changeAnyFile(context, await actorOf(context), edit.path, async () => {
      const { bytes, count } = await edited(context, edit);
      replacements = count;
      return bytes;
    });
    return outcome(context, path, `Made ${plural(replacements, 'replacement')} in ${edit.path}.`, Boolean(wasKnown));
  },
});

export const moveFile = defineTool({
  name: 'move_file',
  description: 'Move or rename a file or folder. to is its whole new path.',
  schema: z.object({ from: path, to: path }),
  repeatable: false,
  forSubagents: true,
  actions: ({ from, to }, context) => moving(context, from, to),
  async run({ from, to }, context) {
    const actor = await actorOf(context, from);
    const inChat = await moveToChat(context, actor, from);
    const moved = inChat ? { from, to: inChat } : await movePath(context, actor, from, to);
    return `Moved ${moved.from} to ${moved.to}.`;
  },
});

export const deleteFile = defineTool({
  name: 'delete_file',
  description: 'Delete a file or folder.',
  schema: z.object({ path }),
  repeatable: false,
  forSubagents: true,
  actions: ({ path }, context) => deleting(context, path),
  async run({ path }, context) {
    const deleted = await deletePath(context, await actorOf(context, path), path);
    return `Deleted ${deleted.path}${deleted.files > 1 ? `, with ${plural(deleted.files, 'file')}` : ''}. /undo brings it back.`;
  },
});

const linesOf = async (workspace: Workspace, folder: string): Promise<string[] | undefined> =>
  (await workspace.list(folder))?.map(({ name, type, size }) => (type === 'directory' ? `${name}/` : `${name} (${plural(size, 'byte')})`));

/** A chat is listed before it has a folder, so that the owner can start its first file. */
async function listOfOthers(context: ToolContext, folder: string): Promise<string[] | undefined> {
  const chats = await sharedChats(context.db);
  if (folder === CHATS_FOLDER) return chats.map((chat) => `${chat.folder}/ ${JSON.stringify(chat.title)}`);
  return (await linesOf(filesOf(context, context.run.scope), folder)) ?? (chats.some((chat) => chat.folder === folder) ? [] : undefined);
}

export const listFiles = defineTool({
  name: 'list_files',
  description: 'List a folder; by default the workspace root.',
  schema: z.object({ path: z.string().optional() }),
  repeatable: true,
  forSubagents: true,
  readOnly: true,
  quick: true,
  actions: staysLocal,
  async run({ path = '' }, context) {
    const { scope } = context.run;
    const workspace = filesOf(context, scope);
    const folder = (await workspace.locate(path, 'read')).path;
    const isForeign = isOfOthers(scope, folder);
    const lines = (await (isForeign ? listOfOthers(context, folder) : linesOf(workspace, folder)))?.join('\n');
    if (lines === undefined) throw new UserError(`there is no folder ${path}.`);
    return lines && isForeign ? fenced('shared chats', lines) : lines || '(empty folder)';
  },
});
