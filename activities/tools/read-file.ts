import { z } from 'zod';
import { readPart } from '../../features/documents/reader.ts';
import { mediaOf, notesOn, toldToModel } from '../../features/documents/told.ts';
import { saveSighting, sightingOf } from '../../features/files/reads.ts';
import { filesOf } from '../../features/workspace/reach.ts';
import { isOfOthers } from './chat-files.ts';
import { path } from './fields.ts';
import { OUTPUT_LIMIT } from './output.ts';
import { defineTool, staysLocal } from './tool.ts';

const PAGE = OUTPUT_LIMIT - 500;
const PICTURES = 10;
/** The folders of attachments and of saved tool output. */
const FROM_OUTSIDE = /(^|\/)(inbox|\.output)\//;

export const readFile = defineTool({
  name: 'read_file',
  description: 'Read a text file, document or picture. Paths start at the workspace root. A long file comes in parts.',
  schema: z.object({
    path,
    offset: z.int().min(0).optional().describe('Character to start at'),
    pages: z.string().optional().describe('Such as 11-20'),
    sheet: z.string().optional(),
  }),
  repeatable: true,
  forSubagents: true,
  readOnly: true,
  quick: true,
  actions: staysLocal,
  async run({ path, ...query }, context) {
    const { secrets, signal, run } = context;
    const workspace = filesOf(context, run.scope);
    const sighting = await sightingOf(workspace, path);
    const part = await readPart(workspace, path, { ...query, characters: PAGE, pictures: PICTURES, secrets: secrets() }, signal);
    // The workspace's own text is not fenced, because the model copies from it into edit_file.
    const text =
      part.isPlain && !FROM_OUTSIDE.test(path) && !isOfOthers(run.scope, sighting.path)
        ? [part.text || '(empty file)', ...notesOn(part, 'read_file')].join('\n\n')
        : toldToModel(path, part, 'read_file');
    // The part is cut to size already, and the fence must not make it look too long.
    return { text, limit: 2 * OUTPUT_LIMIT, media: mediaOf(path, part), commit: ({ sql }) => saveSighting(sql, run.id, sighting) };
  },
});
