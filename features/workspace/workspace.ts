// The workspace as one scope may see it. No path or link leads out of it, or to what the scope may not touch.
// Paths are resolved and opened synchronously: a turn looks at a dozen files, and handing each call to a thread takes longer than the call.

import { closeSync, constants, fstatSync, lstatSync, openSync, read as readFd, readlinkSync, realpathSync } from 'node:fs';
import { mkdir, open, readdir, rm, stat } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { promisify } from 'node:util';
import { decodeText } from '../../core/encoding.ts';
import { codeOf, ignoreMissing, UserError, unlessMissing } from '../../core/errors.ts';
import { accessTo, type Rules } from '../../core/scope.ts';
import { clip } from '../../core/text.ts';
import type { FileEntry } from '../../core/views/workspace.ts';
import { TEMPORARY, writeAtomically } from '../settings/atomic-files.ts';
import { holds, withHomeFolder } from '../settings/mount-folders.ts';
import { findInstructions, isInstruction } from './instructions.ts';
import { type Mount, mountAt } from './mounts.ts';

/** What someone may touch. */
export interface Reach {
  rules: Rules;
  mounts?: Mount[];
  /** A folder that nothing may lead out of. A path is taken to start there, unless it starts with the folder above. */
  base?: string;
}

export interface Located {
  /** The path from the workspace root, with links resolved. */
  path: string;
  absolute: string;
  mount?: Mount;
}

export interface Workspace {
  root: string;
  locate(path: string, need: 'read' | 'write'): Promise<Located>;
  /** At most `limit` bytes from the start of a file, with its whole size. Undefined if there is no such file. */
  read(path: string, limit: number): Promise<{ bytes: Buffer; size: number } | undefined>;
  /** A file of any size, piece by piece. Each piece is overwritten by the next. */
  chunks(path: string): AsyncIterable<Buffer>;
  readText(path: string, limit?: number): Promise<string | undefined>;
  write(path: string, content: string | Uint8Array): Promise<Located>;
  append(path: string, content: string | Uint8Array): Promise<void>;
  remove(path: string): Promise<void>;
  /** Undefined if there is nothing at that path. */
  describe(path: string): Promise<FileEntry | undefined>;
  /** Lists the folders first, and invoice-2 before invoice-100. Returns undefined if there is no such folder. */
  list(path: string, page?: { offset: number; limit: number }): Promise<FileEntry[] | undefined>;
}

const TEXT_LIMIT = 16 * 2 ** 20;
const CHUNK_BYTES = 2 ** 16;
const MAX_LINKS = 20;
const NATURAL = new Intl.Collator('en', { numeric: true });

/** Like realpath, for a path that need not exist yet. A dangling link counts as where it points. */
function resolveLinks(path: string, links = 0): string {
  const stats = unlessMissing(() => lstatSync(path, { throwIfNoEntry: false }));
  const real = stats && unlessMissing(() => realpathSync.native(path));
  if (real) return real;
  const folder = resolveLinks(dirname(path), links);
  const candidate = join(folder, basename(path));
  const found = candidate === path ? stats : unlessMissing(() => lstatSync(candidate, { throwIfNoEntry: false }));
  if (!found?.isSymbolicLink()) return candidate;
  if (links >= MAX_LINKS) throw new UserError('The path leads through too many links.');
  return resolveLinks(resolve(folder, readlinkSync(candidate)), links + 1);
}

const readInto = promisify(readFd);

const isInside = (path: string): boolean => path !== '..' && !path.startsWith(`..${sep}`) && !isAbsolute(path);

/** `root` must have its own links resolved already. */
export function openWorkspace(root: string, rules: Rules, { mounts = [], base }: Omit<Reach, 'rules'> = {}): Workspace {
  /** A path that began in a mount must end in that mount, and one that began in the workspace must end there. */
  function check(asked: string, absolute: string, need: 'read' | 'write', mount: Mount | undefined): Located {
    const inner = relative(mount?.folder ?? root, absolute);
    if (!isInside(inner)) throw new UserError(`${asked} is outside ${mount ? `the folder ${mount.name}` : 'the workspace'}.`, 'forbidden');
    if (mount?.problem) throw new UserError(`${asked} cannot be reached. ${mount.problem}`, 'conflict');
    const path = mount ? join(mount.name, inner) : inner;
    const reached = mountAt(mounts, path);
    if (reached && !mount && reached.access !== 'none')
      throw new UserError(`${asked} is a link to ${path}, in a mounted folder. Use that path.`, 'forbidden');
    const isAstray = reached !== mount || (base && !holds(base, path));
    const access = isAstray ? 'none' : (mount?.access ?? accessTo(rules, path));
    if (access === 'none') throw new UserError(`${asked} is private to another session or agent.`, 'forbidden');
    if (access === 'read' && need === 'write') throw new UserError(`${asked} is read-only for this session.`, 'forbidden');
    return { path, absolute, mount };
  }

  /** A leading slash means the workspace root, unless the path spells out the real path of the workspace or of a mount. */
  function fromRoot(asked: string): string {
    const real = withHomeFolder(asked);
    const places = [{ name: '', folder: root }, ...mounts.filter(({ access }) => access !== 'none')];
    const [place] = places
      .filter(({ folder }) => isAbsolute(real) && holds(folder, resolve(real)))
      .sort((a, b) => b.folder.length - a.folder.length);
    const path = relative(root, place ? join(root, place.name, relative(place.folder, real)) : join(root, asked));
    return base && !holds(dirname(base), path) ? join(base, path) : path;
  }

  async function locate(path: string, need: 'read' | 'write'): Promise<Located> {
    if (path.includes('\0') || path.length > 1024) throw new UserError(`${clip(JSON.stringify(path), 80)} is not a valid path.`);
    const wanted = fromRoot(path);
    const mount = mountAt(mounts, wanted);
    const absolute = mount ? join(mount.folder, ...wanted.split('/').slice(1)) : join(root, wanted);
    check(path, absolute, need, mount);
    // A mount may be a slow or dead network disk, so a thread waits for it first. The calls below then find its answer cached, or report the error.
    if (mount) await Promise.allSettled([stat(absolute)]);
    try {
      return check(path, resolveLinks(absolute), need, mount);
    } catch (error) {
      throw codeOf(error) === 'ELOOP' || codeOf(error) === 'ENAMETOOLONG'
        ? new UserError(`${clip(path, 80)} is too long or leads through a loop of links.`)
        : error;
    }
  }

  /** Notes and saved output are written without asking, so a link that a command has left must not lead them into instructions. */
  async function locateToChange(path: string): Promise<Located> {
    const [located, asked] = [await locate(path, 'write'), fromRoot(path)];
    const instructions = located.path === asked ? undefined : findInstructions(root);
    if (instructions && isInstruction(instructions, located.path) && !isInstruction(instructions, asked))
      throw new UserError(`${path} is a link into the agent's instructions, at ${located.path}. Remove the link.`, 'forbidden');
    return located;
  }

  /** A command could swap a folder for a link between the check and the open, so check what was really opened. */
  function recheck(path: string, fd: number, mount: Mount | undefined): void {
    const opened = unlessMissing(() => readlinkSync(`/proc/self/fd/${fd}`));
    if (opened) check(path, opened.replace(/ \(deleted\)$/, ''), 'read', mount);
  }

  async function openFile(path: string): Promise<{ fd: number; size: number } | undefined> {
    const { absolute, mount } = await locate(path, 'read');
    // The file is opened without blocking, so that a named pipe cannot hang the open.
    const fd = unlessMissing(() => openSync(absolute, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW));
    if (fd === undefined) return undefined;
    try {
      recheck(path, fd, mount);
      const stats = fstatSync(fd);
      if (!stats.isFile()) throw new UserError(`${path} is ${stats.isDirectory() ? 'a folder' : 'not a regular file'}.`);
      return { fd, size: stats.size };
    } catch (error) {
      closeSync(fd);
      throw error;
    }
  }

  async function read(path: string, limit: number): Promise<{ bytes: Buffer; size: number } | undefined> {
    const { fd, size = 0 } = (await openFile(path)) ?? {};
    if (fd === undefined) return undefined;
    try {
      const { buffer, bytesRead } = await readInto(fd, Buffer.allocUnsafe(Math.min(size, limit)), 0, Math.min(size, limit), 0);
      return { bytes: buffer.subarray(0, bytesRead), size };
    } finally {
      closeSync(fd);
    }
  }

  async function* chunks(path: string): AsyncIterable<Buffer> {
    const { fd } = (await openFile(path)) ?? {};
    if (fd === undefined) return;
    try {
      const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
      const next = async (): Promise<number> => (await readInto(fd, buffer, 0, CHUNK_BYTES, null)).bytesRead;
      for (let length = await next(); length > 0; length = await next()) yield buffer.subarray(0, length);
    } finally {
      closeSync(fd);
    }
  }

  async function describe(path: string): Promise<FileEntry | undefined> {
    const stats = await stat((await locate(path, 'read')).absolute).catch(ignoreMissing);
    if (!stats) return undefined;
    const [type, size] = stats.isDirectory() ? (['directory', 0] as const) : (['file', stats.size] as const);
    return { name: basename(path), type, size, mtime: Math.round(stats.mtimeMs) };
  }

  async function list(path: string, page?: { offset: number; limit: number }): Promise<FileEntry[] | undefined> {
    const folder = await locate(path, 'read');
    const found = (await readdir(folder.absolute, { withFileTypes: true }).catch(ignoreMissing)) ?? (folder.path === base ? [] : undefined);
    const visible = (name: string): Promise<FileEntry | undefined> =>
      describe(join(folder.path, name)).catch((error) => (error instanceof UserError ? undefined : Promise.reject(error)));
    // Links are followed before the page is cut, or one that leads nowhere would make a full page look like the last.
    const mounted = folder.path ? [] : mounts;
    const entries = mounted.flatMap(({ name, access }) => (access === 'none' ? [] : { name, isFolder: true }));
    for (const entry of found?.filter(({ name }) => !mountAt(mounted, name)) ?? []) {
      const type = entry.isSymbolicLink() ? (await visible(entry.name))?.type : entry.isDirectory() ? 'directory' : 'file';
      if (type && !TEMPORARY.test(entry.name)) entries.push({ name: entry.name, isFolder: type === 'directory' });
    }
    entries.sort((a, b) => Number(b.isFolder) - Number(a.isFolder) || NATURAL.compare(a.name, b.name) || (a.name < b.name ? -1 : 1));
    const wanted = entries.slice(page?.offset, page && page.offset + page.limit);
    return found && (await Promise.all(wanted.map(({ name }) => visible(name)))).filter((entry) => entry !== undefined);
  }

  return {
    root,
    chunks,
    describe,
    list,
    locate,
    read,
    async readText(path, limit = TEXT_LIMIT) {
      const file = await read(path, limit);
      return file && decodeText(file.bytes);
    },
    async write(path, content) {
      const located = await locateToChange(path);
      if ((await stat(located.absolute).catch(ignoreMissing))?.isDirectory()) throw new UserError(`${path || '.'} is a folder.`);
      await writeAtomically(located.absolute, content).catch((error) => {
        throw ['ENOTDIR', 'EEXIST'].includes(codeOf(error) ?? '')
          ? new UserError(`${path} cannot be made, as part of that path is a file.`)
          : error;
      });
      return located;
    },
    async append(path, content) {
      const { absolute, mount } = await locateToChange(path);
      await mkdir(dirname(absolute), { recursive: true });
      const file = await open(
        absolute,
        constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT | constants.O_NOFOLLOW | constants.O_NONBLOCK,
      );
      try {
        recheck(path, file.fd, mount);
        await file.appendFile(content);
        await file.datasync();
      } finally {
        await file.close();
      }
    },
    remove: async (path) => rm((await locateToChange(path)).absolute, { force: true }),
  };
}
