// What a fetched skill holds and needs, for the card that asks whether to install it.
import { parseDocument } from 'yaml';
import { decodeText } from '../../core/encoding.ts';
import { clip, isBinary, plural } from '../../core/text.ts';
import { type FetchedSkill, isSkillFile, type SkillFile } from './fetch.ts';

/** Of the files beside SKILL.md. More would be dozens of messages on a phone. */
const CHARACTERS_SHOWN = 12_000;
const NEEDS_LISTED = 15;
const INTERPRETERS = new Map(
  Object.entries({
    py: 'python3',
    sh: 'sh',
    js: 'node',
    mjs: 'node',
    cjs: 'node',
    ts: 'node',
    rb: 'ruby',
    pl: 'perl',
  }),
);

export interface Needs {
  programs: string[];
  variables: string[];
}

function interpreterOf({ path, bytes }: SkillFile): string | undefined {
  const [, named] = String(bytes.subarray(0, 200)).match(/^#! ?\S*\/(?:env +(?:-S +)?)?([\w.-]+)/) ?? [];
  return named ?? INTERPRETERS.get(path.match(/\.(\w+)$/)?.[1] ?? '');
}

const isScript = (file: SkillFile): boolean => file.isExecutable || Boolean(interpreterOf(file));

/** OpenClaw's skills declare what they need under `metadata`, beneath the name of the product. */
function declared(text: string): { bins: unknown[]; env: unknown[] } {
  try {
    const header = parseDocument(text.match(/^\s*---\r?\n(.{0,20000}?)\n---/s)?.[1] ?? '', { logLevel: 'silent' }).toJS();
    const entries = [header?.metadata, ...Object.values(header?.metadata ?? {})];
    return {
      bins: entries.flatMap((entry) => [entry?.requires?.bins, entry?.requires?.anyBins].flat()),
      env: entries.flatMap((entry) => [entry?.requires?.env, entry?.primaryEnv].flat()),
    };
  } catch {
    return { bins: [], env: [] };
  }
}

/** What the skill declares, and what its scripts and its text suggest. Only single words pass, since the model is told them too. */
export function needsOf({ text, files }: FetchedSkill): Needs {
  const { bins, env } = declared(text);
  const texts = [text, ...files.filter(isScript).map(({ bytes }) => String(bytes.subarray(0, 100_000)))];
  const mentioned = texts.flatMap((each) => each.match(/\b[A-Z][A-Z\d_]{0,40}_(?:KEY|TOKEN|SECRET|PASSWORD)\b/g) ?? []);
  const words = (all: unknown[]): string[] =>
    [...new Set(all)].filter((word): word is string => typeof word === 'string' && /^[\w.+-]{1,50}$/.test(word)).slice(0, NEEDS_LISTED);
  return { programs: words([...bins, ...files.map(interpreterOf)]), variables: words([...env, ...mentioned]) };
}

const sizeOf = ({ length }: Buffer): string => (length < 1000 ? plural(length, 'byte') : `${Math.round(length / 1000)} kB`);

/** Every file by name, all of SKILL.md, and the text of as many others as fit, scripts first. */
export function contentsOf({ text, files, leftOut }: FetchedSkill): { shown: string; scripts: number; unshown: number } {
  const others = files.filter(({ path }) => !isSkillFile(path)).toSorted((a, b) => Number(isScript(b)) - Number(isScript(a)));
  let room = CHARACTERS_SHOWN;
  const opened = others.filter(({ bytes }) => {
    const fits = bytes.length <= room && !isBinary(bytes);
    if (fits) room -= bytes.length;
    return fits;
  });
  const remarks = (file: SkillFile): string =>
    [sizeOf(file.bytes), isScript(file) && 'a script', !opened.includes(file) && 'not shown'].filter(Boolean).join(', ');
  // The bar keeps a file's text from passing for the start of another.
  const quoted = (path: string, content: string): string => `${path}:\n${content.trimEnd().replace(/\r\n/g, '\n').replace(/^/gm, '| ')}`;
  const parts = [
    ['Files:', 'SKILL.md', ...others.map((file) => `${file.path} (${remarks(file)})`)].join('\n'),
    leftOut.length > 0 &&
      `Left out, as links, submodules or packages: ${clip(leftOut.map((path) => JSON.stringify(path)).join(', '), 500)}`,
    quoted('SKILL.md', text),
    ...opened.map(({ path, bytes }) => quoted(path, decodeText(bytes))),
  ];
  return { shown: parts.filter(Boolean).join('\n\n'), scripts: others.filter(isScript).length, unshown: others.length - opened.length };
}
