// Forgets in files: memory with its versions, other prose in the workspace, saved tool output, and the coding agents' own transcripts.
import { readdir, readFile, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { decodeExactly } from '../../core/encoding.ts';
import { ignoreMissing, messageOf } from '../../core/errors.ts';
import { rewritten } from '../../core/rewrite.ts';
import { isBinary } from '../../core/text.ts';
import { isOutage, transact } from '../../store/db.ts';
import { isSpent } from '../memory/corrections/correct.ts';
import { changeFile, forgetFile, workspaceOf } from '../memory/files.ts';
import { FACTS_FOLDER, memoryFileAt } from '../memory/paths.ts';
import { reviseVersions, versionedPaths } from '../memory/versions.ts';
import { lockPath } from '../workspace/file-index.ts';
import { isKirasOwn, walkOwnFiles } from '../workspace/own-files.ts';
import { type Pass, survey } from './pass.ts';
import { RECORDS } from './records.ts';

const MAX_BYTES = 16 * 2 ** 20;
const PROSE = /\.(md|markdown|txt)$/i;

const VERSIONS = 'Stored versions of files';

const notProse = (path: string): string =>
  `${path} is not plain prose, and taking sentences out could damage it. Edit or delete it yourself.`;

export type PathTest = (path: string) => boolean;

/** Undefined if the file has no mention. */
function revised({ mentions }: Pass, bytes: Buffer | undefined): Buffer | undefined {
  const text = bytes ? decodeExactly(bytes) : '';
  return bytes && mentions.areIn(text) ? rewritten(bytes, mentions.removed(text)) : undefined;
}

function noteName(pass: Pass, path: string): void {
  if (pass.mentions.areIn(path)) pass.leave(`${path} has the words in its name. Rename or delete it yourself.`);
}

async function forgetInMemoryFile(pass: Pass, path: string): Promise<void> {
  const { db, mentions } = pass;
  const text = (await workspaceOf(pass).readText(path)) ?? '';
  const isNamedAfterIt = path.startsWith(FACTS_FOLDER) && mentions.areIn(basename(path, '.md'));
  if (isNamedAfterIt || (mentions.areIn(text) && isSpent(path, mentions.removed(text)))) {
    pass.found(`${path}, the whole file`, 1);
    if (pass.isForReal) await transact(db, (tx) => forgetFile(pass, tx, path));
    return;
  }
  noteName(pass, path);
  survey(pass, path, text);
  const versions = await reviseVersions(db, path, (bytes) => revised(pass, bytes), false);
  pass.found(VERSIONS, versions);
  if (!pass.isForReal || (versions === 0 && !mentions.areIn(text))) return;
  await transact(db, async (tx) => {
    await changeFile(pass, tx, path, 'forgetting', (bytes) => revised(pass, bytes));
    await reviseVersions(tx.sql, path, (bytes) => revised(pass, bytes), true);
  });
}

/** A sentence can be taken out of prose. Taken out of a table, a program or a document, it would damage the rest. */
async function forgetInOtherFile(pass: Pass, path: string): Promise<void> {
  const workspace = workspaceOf(pass);
  noteName(pass, path);
  const start = await workspace.read(path, 8192);
  const file = start && start.size <= MAX_BYTES && !isBinary(start.bytes) ? await workspace.read(path, MAX_BYTES) : undefined;
  if (!file || !revised(pass, file.bytes)) return;
  if (isKirasOwn(path)) pass.found(RECORDS, 1);
  else if (PROSE.test(path)) survey(pass, path, decodeExactly(file.bytes));
  else return pass.leave(notProse(path));
  if (pass.isForReal)
    await transact(pass.db, async ({ sql }) => {
      await lockPath(sql, path);
      const bytes = revised(pass, (await workspace.read(path, MAX_BYTES))?.bytes);
      if (bytes) await workspace.write(path, bytes);
    });
}

export async function forgetInFiles(pass: Pass, isWanted: PathTest = () => true): Promise<void> {
  const paths = new Set([...(await versionedPaths(pass.db)), ...(await walkOwnFiles(pass.home.workspace, [''])).files.keys()]);
  for (const path of [...paths].filter(isWanted).sort())
    await (memoryFileAt(path) ? forgetInMemoryFile : forgetInOtherFile)(pass, path).catch((error) => {
      if (isOutage(error)) throw error;
      pass.leave(`${path} could not be read or changed: ${messageOf(error)}`);
    });
}

/**
 * An earlier version of an ordinary file goes whole if it has the words. Kira cannot look into those of a document, so they go if
 * the document has the words now.
 */
export async function forgetInCopies(pass: Pass): Promise<void> {
  const { db, mentions } = pass;
  const parts = await db<{ path: string; text: string }[]>`select path, text from file_parts where text ~ ${mentions.roughPattern}`;
  const documents = new Set(parts.flatMap(({ path, text }) => (mentions.areIn(text) && !PROSE.test(path) ? [path] : [])));
  for (const path of documents) pass.leave(notProse(path));
  const ofDocuments = await db<{ hash: string }[]>`
    select before ->> 'hash' as hash from changes where kind = 'file' and subject = any(${[...documents]}::text[])
    union select hash from tracked_files where path = any(${[...documents]}::text[])`;
  const gone: string[] = [];
  for await (const rows of db<{ hash: string; bytes: Buffer }[]>`select hash, bytes from file_contents where bytes is not null`.cursor(4))
    for (const { hash, bytes } of rows)
      if (ofDocuments.some((row) => row.hash === hash) || (!isBinary(bytes) && mentions.areIn(decodeExactly(bytes)))) gone.push(hash);
  pass.found(VERSIONS, gone.length);
  if (pass.isForReal) await db`update file_contents set bytes = null, size = 0 where hash = any(${gone}::text[])`;
}

/** A coding agent that has lost its session starts a new one from Kira's transcript. One that is at work is left to a later pass. */
export async function forgetInRuntimes(pass: Pass): Promise<void> {
  const root = join(pass.home.state, 'runtimes');
  const busy = await pass.db<{ conversationId: number }[]>`select conversation_id from runs where ended_at is null and runtime is not null`;
  for (const name of (await readdir(root).catch(ignoreMissing)) ?? []) {
    if (busy.some(({ conversationId }) => String(conversationId) === name)) continue;
    for (const path of (await walkOwnFiles(join(root, name), [''])).files.keys()) {
      if (!pass.mentions.areIn((await readFile(join(root, name, path), 'utf8').catch(ignoreMissing)) ?? '')) continue;
      pass.found(RECORDS, 1);
      if (pass.isForReal) await rm(join(root, name), { recursive: true, force: true });
      break;
    }
  }
}
