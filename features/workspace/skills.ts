// Finds skills: folders with a SKILL.md, in the Agent Skills format or near it.

import { type Dirent, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { decodeText } from '../../core/encoding.ts';
import { codeOf, messageOf } from '../../core/errors.ts';
import { COMMON_RULES } from '../../core/scope.ts';
import { clip, isBinary } from '../../core/text.ts';
import type { Skill } from '../../core/views/workspace.ts';
import { stampOf } from '../settings/atomic-files.ts';
import { firstLine, parseFrontMatter } from './front-matter.ts';
import { INSTALLED } from './own-files.ts';
import { openWorkspace } from './workspace.ts';

const ROOTS = ['skills', '.agents/skills'];
const MAX_DEPTH = 6;
const READ_AT_ONCE = 16;
const HEADER_BYTES = 64_000;
// A small collection is looked at for every turn. A large one would slow each reply, so it is looked at less often.
const LARGE = 100;
const LARGE_FRESH_MS = 10_000;

function skillFiles(root: string, folder: string, depth: number, seen: Set<string>): string[] {
  let entries: Dirent[];
  try {
    // Links may form a loop, or lead out of the workspace, where nothing is read.
    const real = realpathSync.native(join(root, folder));
    if (!real.startsWith(`${root}/`)) return [`${folder}/SKILL.md`];
    if (seen.has(real)) return [];
    seen.add(real);
    entries = readdirSync(join(root, folder), { withFileTypes: true });
  } catch (error) {
    // An unreadable folder is reported as an unreadable skill.
    return ['ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? '') ? [] : [`${folder}/SKILL.md`];
  }
  const file = entries.find(({ name }) => name.toLowerCase() === 'skill.md');
  if (file && depth > 0) return [`${folder}/${file.name}`];
  const folders = entries
    .filter((entry) => !entry.isFile() && !entry.name.startsWith('.') && !INSTALLED.includes(entry.name))
    .map(({ name }) => name);
  return depth < MAX_DEPTH ? folders.sort().flatMap((name) => skillFiles(root, `${folder}/${name}`, depth + 1, seen)) : [];
}

async function readSkill(root: string, path: string): Promise<Skill> {
  const folder = basename(dirname(path));
  try {
    const file = await openWorkspace(root, COMMON_RULES).read(path, HEADER_BYTES);
    const { fields, body } = parseFrontMatter(file ? decodeText(file.bytes) : '');
    // A stray NUL does not make a file with a header binary.
    if (!file || (isBinary(file.bytes) && !fields.description)) throw new Error('it is not a text file');
    const description = fields.description || firstLine(body);
    if (!description) throw new Error('it is empty');
    return {
      name: clip(fields.name || folder, 64),
      description: clip(description, 1024),
      path,
      isListed: !/^(true|yes)$/i.test(fields['disable-model-invocation'] ?? ''),
    };
  } catch (error) {
    return {
      name: folder,
      description: '',
      path,
      isListed: false,
      problem: `The skill ${folder} (${path}) cannot be read: ${messageOf(error)}`,
    };
  }
}

function stampAt(path: string): { stamp: string; mtimeMs: number } {
  try {
    const stats = statSync(path);
    return { stamp: stampOf(stats), mtimeMs: stats.mtimeMs };
  } catch (error) {
    return { stamp: messageOf(error), mtimeMs: 0 };
  }
}

const editTimes = new WeakMap<Skill, number>();

/** When the SKILL.md of a listed skill was last written, in epoch milliseconds. */
export const editedAt = (skill: Skill): number => editTimes.get(skill) ?? 0;

const listings = new Map<string, { at: number; skills: Skill[] }>();

/** By workspace and path. A file is entered as its reading begins, so that listings which overlap, as they do at the start, read it once. */
const readings = new Map<string, Map<string, { stamp: string; skill: Promise<Skill> }>>();

/** Lists the skills in look-up order: where two share a name, the first is used. */
export async function listSkills(root: string, { fresh = false } = {}): Promise<Skill[]> {
  const last = listings.get(root);
  if (last && !fresh && last.skills.length > LARGE && Date.now() - last.at < LARGE_FRESH_MS) return last.skills;
  const [seen, inTurn] = [new Set<string>(), pLimit(READ_AT_ONCE)];
  const entries = ROOTS.flatMap((folder) => skillFiles(root, folder, 0, seen)).map((path) => {
    const [{ stamp, mtimeMs }, known] = [stampAt(join(root, path)), readings.get(root)?.get(path)];
    async function read(): Promise<Skill> {
      const skill = await readSkill(root, path);
      editTimes.set(skill, mtimeMs);
      return skill;
    }
    return [path, known?.stamp === stamp ? known : { stamp, skill: inTurn(read) }] as const;
  });
  readings.set(root, new Map(entries));
  const names = new Set<string>();
  const all = await Promise.all(entries.map(([, { skill }]) => skill));
  const skills = all.filter(({ name, problem }) => problem || (!names.has(name) && names.add(name)));
  listings.set(root, { at: Date.now(), skills });
  return skills;
}
