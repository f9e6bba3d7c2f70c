// The tools with which an agent remembers and recalls.

import { createHash } from 'node:crypto';
import { z } from 'zod';
import { UserError } from '../../core/errors.ts';
import { notePath, OWNER_RULES, ownFolder, type Scope, searchSpaces } from '../../core/scope.ts';
import { cleanText, oneLine, slug } from '../../core/text.ts';
import { localTime } from '../../core/time.ts';
import { messagesOfRun } from '../../features/chat/inbox.ts';
import type { Context } from '../../features/context.ts';
import { appendEntryOnce, authorOfRun, changeFile, forgetFile } from '../../features/memory/files.ts';
import { readAround, readDay } from '../../features/memory/history.ts';
import { type Reader, readResult } from '../../features/memory/old-results.ts';
import { FACTS_FOLDER } from '../../features/memory/paths.ts';
import { passagesNear, searchMemory } from '../../features/memory/search/search.ts';
import { consolidateIfDue } from '../../features/runs/maintenance.ts';
import { cutWarning } from '../../features/workspace/sections.ts';
import { openWorkspace } from '../../features/workspace/workspace.ts';
import { transact } from '../../store/db.ts';
import { day, line } from './fields.ts';
import { unwrapped } from './mcp/on-demand.ts';
import { defineTool, staysLocal, type ToolContext } from './tool.ts';

const HITS = 10;

const factName = z
  .string()
  .max(80)
  .refine((name) => /[\p{L}\p{N}]/u.test(name) && !/[/\\]/.test(name), 'use a short name with no slashes, such as home-address');

/** A file that the owner made by hand may have any name. Names such as "C++" and "C#" must not share a file. */
async function factPath({ home }: ToolContext, name: string): Promise<string> {
  const plain = (text: string): string => text.normalize().trim().toLowerCase().replace(/\.md$/, '').replace(/\s+/g, '-');
  // The folder is listed with the owner's rights, because a sub-agent may save a fact though it cannot see the folder.
  const files = await openWorkspace(home.workspace, OWNER_RULES).list(FACTS_FOLDER);
  const known = files?.find((file) => /\.md$/i.test(file.name) && plain(file.name) === plain(name));
  const stem = slug(plain(name));
  const mark = stem === plain(name) ? '' : `-${createHash('sha1').update(plain(name)).digest('hex').slice(0, 6)}`;
  return `${FACTS_FOLDER}/${known?.name ?? `${stem}${mark}.md`}`;
}

const forTheOwner = (_context: Context, scope: Scope): boolean => !scope.shared;

export const memorySave = defineTool({
  name: 'memory_save',
  description: "Remember something, in today's note or, with longTerm, in MEMORY.md.",
  schema: z.object({ text: line(8000), longTerm: z.boolean().optional() }),
  repeatable: true,
  quick: true,
  actions: staysLocal,
  async run({ text, longTerm }, context) {
    const { scope } = context.run;
    // The note takes the time of the first attempt, so that a retry writes the very same line and finds it there.
    const { date, time } = localTime(context.startedAt, context.settings.config().timezone);
    const path = longTerm ? `${ownFolder(scope)}MEMORY.md` : notePath(scope, date);
    await context.workspace.locate(path, 'write');
    await transact(context.db, (tx) =>
      appendEntryOnce(context, tx, path, authorOfRun(context.run), `- ${longTerm ? `${date} ` : ''}${time} ${text}`),
    );
    const warning = await cutWarning(context.workspace, context.settings.agents(), path);
    if (warning && !scope.shared) await transact(context.db, (tx) => consolidateIfDue(tx, scope.agent));
    return `Saved to ${path}.${warning ? ` ${warning}` : ''}`;
  },
});

export const memorySearch = defineTool({
  name: 'memory_search',
  description: 'Search your notes, facts, summaries and past chats by keywords. Try other words if the first miss.',
  schema: z.object({ query: line(2000), from: day, to: day }),
  repeatable: true,
  readOnly: true,
  quick: true,
  actions: staysLocal,
  async run({ query, from, to }, context) {
    if (from && to && from > to) throw new UserError('from is after to.');
    const { db, run } = context;
    const spaces = searchSpaces(run.scope);
    const near = passagesNear(context, spaces, query, run);
    const hits = await searchMemory(db, spaces, query, { limit: HITS, from, to, exceptMessageIds: await messagesOfRun(db, run), near });
    return hits.map(({ source, date, text }) => `[${source}, ${date}] ${text}`).join('\n') || 'Nothing found.';
  },
});

const historySchema = z.object({
  date: day,
  around: z.union([z.int(), z.string()]).optional().describe('Such as chat:main#12'),
  after: z.int().min(0).optional(),
  result: z.int().optional(),
});

async function pastText({ date, around, after = 0, result }: z.infer<typeof historySchema>, context: ToolContext): Promise<string> {
  const { scope, conversationId } = context.run;
  const reader: Reader = { scope, conversationId, couldMake: (call) => context.tools.some(({ name }) => name === unwrapped(call).name) };
  if (result) return readResult(context, reader, result);
  const id = String(around ?? '').match(/^(?:\[?chat:.*#|#)?(\d{1,15})\b/)?.[1];
  if (id) return readAround(context, reader, Number(id));
  if (date && !around) return readDay(context, scope, date, after);
  throw new UserError(
    'give a date, or as around the source of a hit from a chat, such as chat:main#12. Use read_file for a hit from a file.',
  );
}

export const historyRead = defineTool({
  name: 'history_read',
  description: "Read past chat word for word: a day's, or the messages around a search hit.",
  schema: historySchema,
  repeatable: true,
  readOnly: true,
  quick: true,
  actions: staysLocal,
  async run(args, context) {
    const text = await pastText(args, context);
    // Each way of reading keeps to a size of its own, and a cut could split a fence.
    return { text, limit: text.length };
  },
});

export const userMemorySave = defineTool({
  name: 'user_memory_save',
  description: 'Keep one lasting fact about your owner, for all their agents. The same name replaces it.',
  schema: z.object({ name: factName, description: line(300).describe('One line, for the index'), body: z.string().max(20_000) }),
  repeatable: true,
  forSubagents: true,
  quick: true,
  isOffered: forTheOwner,
  actions: staysLocal,
  async run({ name, description, body }, context) {
    const path = await factPath(context, name);
    const content = `---\nname: ${JSON.stringify(oneLine(name))}\ndescription: ${JSON.stringify(description)}\n---\n${cleanText(body).trim()}\n`;
    await transact(context.db, (tx) => changeFile(context, tx, path, authorOfRun(context.run), () => content));
    return `Saved to ${path}.`;
  },
});

export const userMemoryForget = defineTool({
  name: 'user_memory_forget',
  description: 'Delete one such fact. To remove something from everywhere, use memory_forget.',
  schema: z.object({ name: factName }),
  repeatable: true,
  quick: true,
  isOffered: forTheOwner,
  actions: staysLocal,
  async run({ name }, context) {
    const path = await factPath(context, name);
    const existed = await transact(context.db, (tx) => forgetFile(context, tx, path));
    if (!existed && context.isFirstTry) throw new UserError(`there is no fact named ${name}. The names are in user_facts.`);
    return `Forgot ${name}.`;
  },
});
