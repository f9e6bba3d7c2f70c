// Changes settings in the files that people edit. A change that would leave a file invalid is refused, and nothing is written.
import { access, constants, readFile } from 'node:fs/promises';
import { AGENT_ID, type AgentFile, agentSchema } from '../../core/agent.ts';
import type { Config } from '../../core/config.ts';
import { codeOf, ignoreMissing, messageOf, UserError } from '../../core/errors.ts';
import { validateWritten } from '../../core/validate.ts';
import type { SettingChange } from '../../core/views/settings.ts';
import { editFile } from './atomic-files.ts';
import { agentFile, type Home } from './home.ts';
import { mountFolders } from './mount-folders.ts';
import { configSchema } from './schemas.ts';
import type { Settings } from './settings.ts';
import { editedYaml, parseYaml, type YamlEdit } from './yaml.ts';

const NOT_SAVED = 'Not saved';

/** Helm mounts config.yaml read-only, and gives each pod a home of its own, so nothing that is written there would hold. */
export const isManaged = (home: Home): Promise<boolean> =>
  access(home.config, constants.W_OK).then(
    () => false,
    (error) => codeOf(error) !== 'ENOENT',
  );

export async function refuseIfManaged(home: Home): Promise<void> {
  if (await isManaged(home))
    throw new UserError("Kira's settings are read-only here. Change them where it is deployed from, such as in Helm's values.", 'conflict');
}

/** A model's name may hold dots, so under `prices` only a last part that names a rate is split off. */
export function keyOf(dotted: string): string[] {
  const [, model, rate] = dotted.match(/^prices\.(.+?)(?:\.(input|output|cache_read|cache_write))?$/) ?? [];
  return model ? ['prices', model, ...(rate ? [rate] : [])] : dotted.split('.');
}

interface FileEdit {
  path: string;
  /** Undefined for config.yaml. */
  agent?: string;
  edits: YamlEdit[];
}

/** A key that starts with `agents.<id>` is in that agent's file, and any other in config.yaml. */
function byFile(home: Home, changes: SettingChange[]): FileEdit[] {
  const files = new Map<string, FileEdit>();
  for (const { key: given, value } of changes) {
    const whole = typeof given === 'string' ? keyOf(given) : given;
    const [agent, key] = whole[0] === 'agents' ? [whole[1] ?? '', whole.slice(2)] : [undefined, whole];
    if (agent !== undefined && !AGENT_ID.test(agent)) throw new UserError("Write an agent's id in lower-case letters, digits, - and _.");
    if (key.length === 0 || key.some((part) => !part || part === '__proto__')) throw new UserError(`${whole.join('.')} is not a setting.`);
    const path = agent === undefined ? home.config : agentFile(home, agent);
    files.set(path, { path, agent, edits: [...(files.get(path)?.edits ?? []), { key, value }] });
  }
  return [...files.values()];
}

export interface Draft {
  /** Left out if config.yaml does not change. */
  config?: Config;
  /** Those whose files change. */
  agents: AgentFile[];
}

function checked({ path, agent, edits }: FileEdit, bytes: Uint8Array): { text: string; draft: Draft } {
  let text: string;
  try {
    text = editedYaml(path, bytes, edits);
  } catch (error) {
    throw error instanceof UserError ? error : new UserError(`${NOT_SAVED}: that key cannot be set (${messageOf(error)}).`);
  }
  const data = parseYaml(path, Buffer.from(text));
  if (agent === undefined) return { text, draft: { config: validateWritten(configSchema, data, NOT_SAVED, { isForm: true }), agents: [] } };
  return { text, draft: { agents: [{ ...validateWritten(agentSchema, data, NOT_SAVED, { isForm: true }), id: agent }] } };
}

const bytesOf = async (path: string): Promise<Uint8Array> => (await readFile(path).catch(ignoreMissing)) ?? new Uint8Array();

/** The settings as the changes would leave them. It writes nothing, and throws the refusal that `changeSettings` would. */
export async function draftSettings(home: Home, changes: SettingChange[]): Promise<Draft> {
  await refuseIfManaged(home);
  const drafts = await Promise.all(byFile(home, changes).map(async (file) => checked(file, await bytesOf(file.path)).draft));
  const config = drafts.find((draft) => draft.config)?.config;
  const refusals = mountFolders(home, config?.workspace.mounts ?? {}).flatMap(({ refusal }) => refusal ?? []);
  if (refusals.length > 0) throw new UserError(`${NOT_SAVED}: ${refusals.join(' ')}`);
  return { config, agents: drafts.flatMap(({ agents }) => agents) };
}

/** For changes that `draftSettings` has accepted. They apply in this process at once, and in any other at its next read or poll. */
export async function writeSettings({ home, settings }: { home: Home; settings: Settings }, changes: SettingChange[]): Promise<void> {
  // Each file is checked again as it is written, since it may have been edited meanwhile.
  for (const file of byFile(home, changes)) await editFile(file.path, (bytes) => checked(file, bytes).text);
  settings.refresh();
}

export async function changeSettings(host: { home: Home; settings: Settings }, changes: SettingChange[]): Promise<void> {
  await draftSettings(host.home, changes);
  await writeSettings(host, changes);
}

export const valueAt = (data: unknown, key: YamlEdit['key']): unknown =>
  key.reduce((node, name) => (typeof node === 'object' && Object.hasOwn(Object(node), name) ? Object(node)[name] : undefined), data);

/** What the file says for this key, or null if it leaves the key to its default. */
export async function writtenSetting(home: Home, key: SettingChange['key']): Promise<unknown> {
  const [{ path = '', edits = [] } = {}] = byFile(home, [{ key, value: null }]);
  return valueAt(parseYaml(path, await bytesOf(path)), edits[0]?.key ?? []) ?? null;
}
