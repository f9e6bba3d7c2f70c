// Finds an OpenClaw installation and reads its files. Nothing here writes.
import { type Dirent, existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { parse as parseEnv } from 'dotenv';
import JSON5 from 'json5';
import { z } from 'zod';
import { decodeText } from '../../core/encoding.ts';
import { messageOf, UserError, unlessMissing } from '../../core/errors.ts';
import { validate } from '../../core/validate.ts';
import { at, type Fields, mapOf, textOf } from './values.ts';

export interface SourceAgent {
  /** OpenClaw's id, which names its folders. */
  from: string;
  /** This is the agent's id in Kira, where the default agent becomes `main`. */
  id: string;
  entry: Fields;
  workspace: string | undefined;
}

const NAMES = ['openclaw', 'clawdbot', 'moltbot'];
const MAX_INCLUDE_DEPTH = 10;
const MAX_FILE_MB = 20;

export interface Source {
  root: string;
  config: Fields;
  /** The variables come from OpenClaw's .env and config, and never from this process. */
  variables: Record<string, string>;
}

const expand = (path: string): string => path.replace(/^~(?=$|\/)/, homedir());

export const isWithin = (folder: string, path: string): boolean => `${path}/`.startsWith(folder.replace(/\/?$/, '/'));

export function entriesOf(folder: string): Dirent[] {
  return (unlessMissing(() => readdirSync(folder, { withFileTypes: true })) ?? []).sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function readBytes(path: string, megabytes: number = MAX_FILE_MB): Buffer {
  const stats = statSync(path);
  if (!stats.isFile()) throw new UserError('it is not a file');
  if (stats.size > megabytes * 2 ** 20) throw new UserError(`it is larger than ${megabytes} MB`);
  return readFileSync(path);
}

export const readText = (path: string): string | undefined => (existsSync(path) ? decodeText(readBytes(path)) : undefined);

export const readJson = (path: string): unknown => JSON5.parse(readText(path) ?? '{}');

/** The config names paths on the machine that it was written on. In a copied folder, the copy's own files are meant. */
export function locate(root: string, path: string): string | undefined {
  const inside = path.replaceAll('\\', '/').match(/\/\.(?:openclaw|clawdbot|moltbot)[^/]*\/(.+)/)?.[1];
  const given = resolve(root, expand(path));
  const candidates = [isWithin(root, given) && given, inside && join(root, inside), given, join(root, basename(path))];
  const found = candidates.find((candidate) => candidate && existsSync(candidate));
  return found ? realpathSync(found) : undefined;
}

const isMap = (value: unknown): boolean => typeof value === 'object' && value !== null && !Array.isArray(value);

function merged(base: unknown, over: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(over)) return [...base, ...over];
  if (!isMap(base) || !isMap(over)) return over;
  return { ...mapOf(base), ...Object.fromEntries(Object.entries(mapOf(over)).map(([key, value]) => [key, merged(at(base, key), value)])) };
}

/** Use this for a file without which the import would go wrong. */
function mustRead<T>(path: string, read: (path: string) => T): T {
  try {
    return read(path);
  } catch (error) {
    throw new UserError(`${path} cannot be read: ${messageOf(error)}. Nothing was imported.`);
  }
}

function readConfig(root: string, path: string, depth: number): unknown {
  function include(name: unknown): unknown {
    const file = locate(root, resolve(dirname(path), expand(String(name))));
    if (!file) throw new UserError(`${path} includes ${name}, which is missing.`);
    if (depth >= MAX_INCLUDE_DEPTH)
      throw new UserError(`${path}: its $include leads back to itself, or more than ${MAX_INCLUDE_DEPTH} deep.`);
    return readConfig(root, file, depth + 1);
  }
  function resolved(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(resolved);
    if (!isMap(value)) return value;
    const { $include = [], ...own } = mapOf(value);
    const rest = Object.entries(own).map(([key, child]) => [key, resolved(child)]);
    return [...[$include].flat().map(include), ...(rest.length > 0 ? [Object.fromEntries(rest)] : [])].reduce(merged, {});
  }
  return resolved(validate(z.unknown(), mustRead(path, readJson), path));
}

export function openSource(folder: string | undefined): Source {
  const named = folder ?? process.env.OPENCLAW_STATE_DIR;
  const candidates = named ? [resolve(expand(named))] : NAMES.map((name) => join(homedir(), `.${name}`));
  const configIn = (root: string): string | undefined => NAMES.map((name) => join(root, `${name}.json`)).find(existsSync);
  // OpenClaw runs without a config, too.
  const found = candidates.find(
    (root) => configIn(root) || existsSync(join(root, 'agents/main/sessions')) || existsSync(join(root, 'state/openclaw.sqlite')),
  );
  if (!found) throw new UserError(`There is no OpenClaw installation in ${candidates[0]}. Name the folder that holds openclaw.json.`);
  const root = realpathSync(found);
  const file = configIn(root);
  const config = mapOf(file && readConfig(root, file, 0));
  const inline = Object.entries({ ...mapOf(config.env), ...mapOf(at(config, 'env', 'vars')) }).filter(([, value]) => textOf(value));
  return {
    root,
    config,
    variables: {
      ...Object.fromEntries(inline.map(([name, value]) => [name, String(value)])),
      ...parseEnv(mustRead(join(root, '.env'), readText) ?? ''),
    },
  };
}
