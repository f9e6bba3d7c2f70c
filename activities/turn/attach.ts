// Before a turn's first model call: saves what came with the message, and puts what the model can read into the transcript.

import { messageOf, TransientError, UserError } from '../../core/errors.ts';
import { channelFor, type Media } from '../../core/message.ts';
import { ownFolder, rulesOf } from '../../core/scope.ts';
import { head, maskSecrets, safeFileName, slug } from '../../core/text.ts';
import { localTime } from '../../core/time.ts';
import { type Block, textBlock } from '../../core/transcript.ts';
import { rowsOfRun } from '../../features/chat/inbox.ts';
import { amendMessage, announce } from '../../features/chat/messages.ts';
import { appendEntry } from '../../features/chat/transcript.ts';
import type { Context } from '../../features/context.ts';
import { attachmentOf, type Saved, TEXT_LIMIT } from '../../features/documents/attachment.ts';
import { addBlob } from '../../features/documents/blobs.ts';
import { noteLinks } from '../../features/guard/addresses.ts';
import { endRunEarly } from '../../features/runs/control.ts';
import type { Run } from '../../features/runs/runs.ts';
import { type Attempt, handOver, runStep, SHUTDOWN } from '../../features/steps/step.ts';
import { openWorkspace, type Workspace } from '../../features/workspace/workspace.ts';
import { isOutage } from '../../store/db.ts';
import { transcribe } from './transcribe.ts';

const UPLOAD_BYTES = 50 * 2 ** 20;

interface Attached {
  blocks: Block[];
  path?: string;
  /** Why the model cannot take it in. */
  problem?: string;
  heard?: string;
  blobs?: { id: string; bytes: Uint8Array }[];
}

interface Arrived {
  run: Run;
  media: Media;
  index: number;
  key: string;
}

/** The same for every attempt, and for no other file. The sender's name for it gives only the last part. */
function pathFor({ settings }: Context, { run, media, index }: Arrived): string {
  return `${ownFolder(run.scope)}inbox/${localTime(run.startedAt, settings.config().timezone).date}-${run.id.slice(0, 6)}${index}-${safeFileName(media.name)}`;
}

/** A file from the dashboard is in the workspace already, and `ref` is its path. */
async function fetchFile(
  context: Context,
  workspace: Workspace,
  arrived: Arrived,
  signal: AbortSignal,
): Promise<{ path: string; bytes: Uint8Array }> {
  const { run, media } = arrived;
  if (!run.address) {
    const file = await workspace.read(media.ref, UPLOAD_BYTES);
    if (!file || file.size > UPLOAD_BYTES) throw new UserError(file ? 'it is over 50 MB' : 'it is no longer in the workspace');
    return { path: media.ref, bytes: file.bytes };
  }
  const channel = channelFor(context.channels, run.address);
  if (!channel) throw new UserError(`${run.address.channel} is no longer set up`);
  if (!channel.download) throw new UserError(`Kira cannot fetch files from ${channel.name}`);
  const bytes = await channel.download(media, signal);
  return { path: (await workspace.write(pathFor(context, arrived), bytes)).path, bytes };
}

async function show({ secrets }: Context, { run, media }: Arrived, file: Saved, signal: AbortSignal): Promise<Attached> {
  if (media.kind === 'video') throw new UserError('I cannot watch videos');
  return { path: file.path, ...(await attachmentOf(file, run.media.length, secrets(), signal)) };
}

async function takeIn(context: Context, arrived: Arrived, attempt: Attempt<boolean>, tries: number): Promise<Attached> {
  const { run, media, key } = arrived;
  const workspace = openWorkspace(context.home.workspace, rulesOf(run.scope));
  let path: string | undefined;
  try {
    const file = await attempt.bounded(fetchFile(context, workspace, arrived, attempt.signal));
    path = file.path;
    if (media.kind === 'audio') {
      const heard = await attempt.bounded(
        transcribe(context, { run, stepKey: key, purpose: 'transcription' }, media.name, file.bytes, attempt.signal),
      );
      return { path, heard, blocks: [textBlock(`[Voice message ${path}, transcribed]\n${head(heard, 4 * TEXT_LIMIT)}`)] };
    }
    return await attempt.bounded(show(context, arrived, { workspace, ...file }, attempt.signal));
  } catch (error) {
    if (attempt.signal.reason === SHUTDOWN) throw await attempt.release().then(handOver);
    if (isOutage(error)) throw error;
    if (error instanceof TransientError && attempt.failures + 1 < tries && !attempt.signal.aborted) return attempt.retry(error.message);
    const why = attempt.timeout ? `reading it ${attempt.timeout}` : messageOf(error);
    const problem = `I could not read \`${slug(media.name)}\`: ${maskSecrets(why, context.secrets()).replace(/\.$/, '')}.${path ? ` It is saved as \`${path}\`.` : ''}`;
    return { path, problem, blocks: [textBlock(`[An attachment came. The sender has been told: ${problem}]`)] };
  }
}

/** Each file is a step of its own. If none can be read and no words came with them, the turn ends without a model call. */
export async function attachAll(context: Context, run: Run, tries: number): Promise<void> {
  const rows = await rowsOfRun(context.db, run);
  const messageIds = rows.flatMap(({ media, messageId }) => media.map(() => messageId));
  const outcomes: boolean[] = [];
  for (const [index, media] of run.media.entries()) {
    const key = `attach-${index}`;
    const step = {
      runId: run.id,
      sessionId: run.sessionId,
      key,
      round: 0,
      kind: 'file',
      name: 'attachment',
      summary: slug(media.name),
    } as const;
    const isRead = await runStep<boolean>(context, step, async (attempt) => {
      const { blocks, path, problem, heard, blobs = [] } = await takeIn(context, { run, media, index, key }, attempt, tries);
      const messageId = messageIds[index];
      return attempt.finish(
        { status: problem ? 'failed' : 'completed', result: !problem, output: problem ?? heard ?? path ?? '' },
        async (tx) => {
          for (const { id, bytes } of blobs) await addBlob(tx.sql, id, bytes);
          await appendEntry(tx.sql, run, 'user', blocks);
          await noteLinks(tx.sql, blocks.map((block) => ('text' in block ? block.text : '')).join('\n'));
          if (messageId && path) await amendMessage(tx, messageId, { file: run.address ? path : undefined, text: heard });
          if (problem && !attempt.signal.aborted) await announce(tx, run, problem);
        },
      );
    });
    outcomes.push(isRead);
  }
  if (!outcomes.includes(true) && !rows.some(({ text }) => text.trim()))
    await endRunEarly(context.db, run.id, { status: 'failed', text: 'I could not read what you sent.', told: true });
}
