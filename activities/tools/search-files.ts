import { z } from 'zod';
import { fenced } from '../../features/documents/fence.ts';
import { findFiles } from '../../features/files/find.ts';
import { isIndexBehind } from '../../features/files/indexing.ts';
import { reachOf } from '../../features/workspace/reach.ts';
import { line } from './fields.ts';
import { defineTool, staysLocal } from './tool.ts';

const HITS = 20;

export const searchFiles = defineTool({
  name: 'search_files',
  description:
    "Find files that have all of a few words in their name or text, documents included. Give a repository's path to search in it.",
  schema: z.object({ query: line(300), path: z.string().optional() }),
  repeatable: true,
  forSubagents: true,
  readOnly: true,
  quick: true,
  actions: staysLocal,
  async run({ query, path }, context) {
    const isBehind = await isIndexBehind(context.db);
    const { matches, isWhole } = await findFiles(context, { query, path, ...reachOf(context, context.run.scope), limit: HITS + 1 });
    const lines = matches.slice(0, HITS).map((match) => (match.excerpt ? `${match.path}, ${match.place}: ${match.excerpt}` : match.path));
    return [
      lines.length > 0 ? fenced('the files that were found', lines.join('\n')) : 'Nothing found. Try fewer or other words.',
      ...(matches.length > HITS ? ['[There are more. Add a word or a path.]'] : []),
      ...(isBehind ? ['[Some new or changed files are not indexed yet. If one is missing, search again in a moment.]'] : []),
      ...(isWhole ? [] : ['[The time ran out before all was searched. Give a narrower path.]']),
    ].join('\n');
  },
});
