// The tools that search, read and file mail.
import type { SearchObject } from 'imapflow';
import { z } from 'zod';
import { messageOf, TransientError, UserError } from '../../../core/errors.ts';
import { groupedBy } from '../../../core/groups.ts';
import { instantOf } from '../../../core/jobs/zones.ts';
import { ownFolder, type Scope } from '../../../core/scope.ts';
import { clip, oneLine, plural, safeFileName } from '../../../core/text.ts';
import { accountsOf, namedAccounts, oneAccount } from '../../../features/accounts/accounts.ts';
import type { Context } from '../../../features/context.ts';
import { fenced } from '../../../features/documents/fence.ts';
import { changeAnyFile } from '../../../features/files/change.ts';
import { MAX_FILED } from '../../../features/guard/rules.ts';
import { FILINGS, filedIn, fileMail } from '../../../features/mail/filing.ts';
import { type Mailbox, withMailbox } from '../../../features/mail/imap.ts';
import { fetchMessage, filesOf, THREAD_LENGTH, textOf, threadOf } from '../../../features/mail/read.ts';
import { loadRefs, openFolder, type Ref, uidsOf } from '../../../features/mail/refs.ts';
import { type Hit, lineOf, newestFirst, searchMail, wordsIn } from '../../../features/mail/search.ts';
import { authorOfRun } from '../../../features/memory/files.ts';
import { day } from '../fields.ts';
import { actorOf } from '../instructions.ts';
import { defineTool, type RunContext, staysLocal, type ToolContext } from '../tool.ts';

export const hasMailbox = (context: Context, scope: Scope): boolean => accountsOf(context, scope, 'imap').length > 0;

export const inMailbox = <T>(context: ToolContext, name: string, use: (mailbox: Mailbox) => Promise<T>): Promise<T> =>
  withMailbox(context, oneAccount(accountsOf(context, context.run.scope, 'imap'), name), context.signal, use);

export async function refOf({ db }: ToolContext, id: string): Promise<Ref> {
  const [ref] = await loadRefs(db, [id]);
  if (!ref) throw new UserError('give the id of a message.');
  return ref;
}

const words = z.string().max(500).transform(oneLine).optional();

export const mailSearch = defineTool({
  name: 'mail_search',
  description: 'Search mail, newest first. Every word must occur. Without a folder it covers all but the trash and the junk.',
  schema: z.object({
    query: words,
    from: words,
    to: words,
    subject: words,
    since: day,
    before: day,
    unread: z.boolean().optional(),
    flagged: z.boolean().optional(),
    answered: z.boolean().optional(),
    folder: words,
    account: words,
    limit: z.int().min(1).max(200).optional(),
  }),
  repeatable: true,
  readOnly: true,
  isOffered: hasMailbox,
  actions: staysLocal,
  async run({ query = '', since, before, unread, folder, account, limit = 20, ...fields }, context) {
    const { db, run, signal, settings } = context;
    const zone = settings.config().timezone;
    const midnight = (date?: string): Date | undefined => (date ? new Date(instantOf(Date.parse(date), zone)) : undefined);
    const filters = Object.entries({
      ...fields,
      since: midnight(since),
      before: midnight(before),
      seen: unread === undefined ? unread : !unread,
    });
    const criteria = [
      ...filters.flatMap(([key, value]): SearchObject[] => (value === undefined || value === '' ? [] : [{ [key]: value }])),
      ...wordsIn(query),
    ];
    const accounts = namedAccounts(accountsOf(context, run.scope, 'imap'), account);
    const outcomes = await Promise.allSettled(
      accounts.map((each) => withMailbox(context, each, signal, (mailbox) => searchMail(db, mailbox, criteria, limit + 1, folder))),
    );
    const faults = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason] : []));
    const bug = faults.find((fault) => !(fault instanceof UserError || fault instanceof TransientError));
    if (bug || faults.length === accounts.length) throw bug ?? faults[0];
    const hits = newestFirst(outcomes.flatMap((outcome) => (outcome.status === 'fulfilled' ? outcome.value : [])));
    const line = (hit: Hit): string => lineOf(hit, zone, accounts.find(({ name }) => name === hit.account)?.address ?? '');
    const text = [
      hits.length > 0 ? fenced('a mailbox', hits.slice(0, limit).map(line).join('\n')) : 'Nothing found. Try fewer or shorter words.',
      ...(hits.length > limit ? ['[More match. Narrow the search, raise limit, or set before.]'] : []),
      ...faults.map((fault) => `[Not searched: ${messageOf(fault)}]`),
    ];
    return { text: text.join('\n'), limit: 60_000 };
  },
});

async function readThread(context: ToolContext, mailbox: Mailbox, ref: Ref): Promise<string | undefined> {
  const hits = await threadOf(context.db, mailbox, ref);
  if (hits.length < 2) return undefined;
  const texts: string[] = [];
  for (const hit of hits) {
    await openFolder(mailbox, hit.folder);
    const text = await textOf(context, mailbox, hit, context.signal).catch((error) =>
      error instanceof UserError ? `[Not read: ${error.message}]` : Promise.reject(error),
    );
    texts.push(`# ${hit.id}\n${texts.length === 0 ? text : text.replace(/^>.*\n?/gm, '')}`);
  }
  const cut = hits.length === THREAD_LENGTH ? ` These are the last ${THREAD_LENGTH}.` : '';
  return `${fenced('a mail thread', texts.join('\n\n'))}\n[Quoted lines are left out of the replies.${cut}]`;
}

async function saveFiles(context: RunContext, ref: Ref, files: ReturnType<typeof filesOf>): Promise<string> {
  const paths: string[] = [];
  for await (const { name, bytes } of files) {
    const path = `${ownFolder(context.run.scope)}inbox/${ref.id.replace('mail-', '')}-${paths.length + 1}-${safeFileName(name)}`;
    paths.push(await changeAnyFile(context, await actorOf(context), path, (before) => (before ? undefined : bytes)));
  }
  return paths.length > 0 ? `[Saved as ${paths.join(', ')}]` : '[It has no attachment.]';
}

export const mailRead = defineTool({
  name: 'mail_read',
  description: 'Read a message with the text of its attachments, or its whole thread. It stays unread.',
  schema: z.object({
    id: z.string(),
    thread: z.boolean().optional(),
    saveAttachments: z.boolean().optional().describe('To look at pictures or scans, or to use the files'),
  }),
  repeatable: true,
  readOnly: true,
  isOffered: hasMailbox,
  actions: staysLocal,
  async run({ id, thread, saveAttachments }, context) {
    const ref = await refOf(context, id);
    return inMailbox(context, ref.account, async (mailbox) => {
      const all = thread && (await readThread(context, mailbox, ref));
      const message = await fetchMessage(mailbox, ref);
      const text = all || fenced('a mail', await textOf(context, mailbox, message, context.signal));
      return saveAttachments ? `${text}\n${await saveFiles(context, ref, filesOf(mailbox, message))}` : text;
    });
  },
});

/** Each message's sender and subject, for a card. */
async function listed(context: ToolContext, refs: Ref[]): Promise<string> {
  const lines: string[] = [];
  for (const [account, own] of groupedBy(refs, (ref) => ref.account))
    await inMailbox(context, account, async (mailbox) => {
      for (const [folder, some] of groupedBy(own, (ref) => ref.folder)) {
        const uids = [...(await uidsOf(mailbox, await openFolder(mailbox, folder), some)).values()];
        for (const { envelope } of uids.length > 0 ? await mailbox.client.fetchAll(uids, { envelope: true }, { uid: true }) : [])
          lines.push(clip(oneLine(`${envelope?.from?.[0]?.address}: ${envelope?.subject ?? ''}`), 80));
      }
    });
  return lines.join('\n');
}

export const mailFile = defineTool({
  name: 'mail_file',
  description: 'Move or mark many messages at once. It can be undone.',
  schema: z
    .object({
      ids: z.array(z.string()).min(1).max(500),
      action: z.enum(FILINGS),
      folder: z.string().max(300).transform(oneLine).optional().describe('For move'),
      create: z.boolean().optional().describe('Make that folder'),
    })
    .refine(({ action, folder }) => action !== 'move' || folder, { path: ['folder'], error: 'say where to move them' }),
  repeatable: false,
  isOffered: hasMailbox,
  async actions({ ids, action, folder }, context) {
    const refs = await loadRefs(context.db, ids);
    const [count, messages] = [refs.length + (await filedIn(context.db, context.run.id)), plural(refs.length, 'message')];
    const special = { move: `move ${messages} to ${folder}`, read: `mark ${messages} as read`, unread: `mark ${messages} as unread` };
    const what = Object(special)[action] ?? `${action} ${messages}`;
    return [{ kind: 'filing', what, count, shown: count > MAX_FILED ? await listed(context, refs) : '' }];
  },
  async run({ ids, ...filing }, context) {
    const refs = await loadRefs(context.db, ids);
    const gone: Ref[] = [];
    for (const [account, own] of groupedBy(refs, (ref) => ref.account))
      gone.push(...(await inMailbox(context, account, (mailbox) => fileMail(context, mailbox, own, filing, authorOfRun(context.run)))));
    const left = gone.length > 0 ? ` These had been moved or deleted, and were left: ${gone.map(({ id }) => id).join(', ')}.` : '';
    return { text: `Done for ${plural(refs.length - gone.length, 'message')}.${left}`, isError: gone.length === refs.length };
  },
});
