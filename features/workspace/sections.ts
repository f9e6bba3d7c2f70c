// A file or a list as a section of a prompt. Each has a cap, and says so when it was cut.
import { type Agent, MAIN_AGENT } from '../../core/agent.ts';
import { messageOf } from '../../core/errors.ts';
import { head, linesThatFit, plural, tail } from '../../core/text.ts';
import type { Prompt } from '../../core/transcript.ts';
import type { Workspace } from './workspace.ts';

export type Section = Prompt['sections'][number];

/** The caps are in characters. A small context gets smaller caps, so that the prompt leaves room to talk. */
export const capFor = (agent: Agent, cap: number): number => Math.floor(Math.min(cap, (cap * agent.context_tokens) / 100_000));

export const fileCap = (agent: Agent): number => capFor(agent, 20_000);

/** Things are saved at the end of these files, so a long one is cut in its middle. */
const isAppendedTo = (path: string): boolean => /(^|\/)(MEMORY|USER)\.md$/.test(path);
const SHARE_OF_START = 0.4;

function cutToFit(path: string, text: string, cap: number): string {
  if (text.length <= cap) return text.trim();
  if (!isAppendedTo(path))
    return `${head(text, cap).trim()}\n[Cut at ${cap} characters. Read ${path} for the rest, and consider shortening it.]`;
  const room = Math.floor(cap * SHARE_OF_START);
  // Half a line can say the opposite of the whole, so each cut goes to a line's end if one is near.
  const [start, end] = [head(text, room).replace(/\n.{0,1000}$/, ''), tail(text, cap - room).replace(/^.{0,1000}\n(?=\s*\S)/, '')];
  const note = `[Cut at this point: ${plural(text.length - start.length - end.length, 'character')} are left out. Use memory_search for them, or read ${path}.]`;
  return `${start.trim()}\n${note}\n${end.trim()}`;
}

export async function fileSection(workspace: Workspace, agent: Agent, path: string): Promise<Section[]> {
  const cap = fileCap(agent);
  const reading = workspace.readText(path, isAppendedTo(path) ? undefined : 4 * cap + 8);
  const text = await reading.catch((error) => `[This file could not be read: ${messageOf(error)}]`);
  return text?.trim() ? [{ name: path, text: `<file path="${path}">\n${cutToFit(path, text, cap)}\n</file>` }] : [];
}

const IN_PROMPT = /^(?:agents\/([^/]+)\/|shared\/[^/]+\/(?=MEMORY))?(?:AGENTS|SOUL|TOOLS|MEMORY|USER)\.md$/;

/** Words for a person or the model, if the file at this path is one of the prompt's and is too long for it. */
export async function cutWarning(workspace: Workspace, agents: Agent[], path: string): Promise<string | undefined> {
  const [isInPrompt, id = MAIN_AGENT] = path.match(IN_PROMPT) ?? [];
  const agent = isInPrompt && agents.find((candidate) => candidate.id === id);
  const text = agent && (await workspace.readText(path, 4 * fileCap(agent) + 8).catch(() => undefined));
  if (!agent || !text || text.length <= fileCap(agent)) return undefined;
  const unread = isAppendedTo(path)
    ? 'Its start and its newest lines are read, and its middle is found only by a search'
    : 'Its end is not read';
  return `${path} is longer than the ${plural(fileCap(agent), 'character')} that Kira reads of it for each message. ${unread}.`;
}

interface List {
  name: string;
  note: string;
  lines: string[];
  cap: number;
  /** Tells the model how to read what was cut. */
  rest: string;
  /** The full number, if there are more than `lines` holds. */
  total?: number;
}

export function listSection({ name, note, lines, cap, rest, total = lines.length }: List): Section[] {
  const shown = linesThatFit(lines, cap);
  const cut = shown.length < total ? `\n[Cut: ${total - shown.length} more are not listed. ${rest}]` : '';
  return total > 0 ? [{ name, text: `<${name} note="${note}">\n${shown.join('\n')}${cut}\n</${name}>` }] : [];
}
