// Builds a mail, and keeps it in the Drafts or the Sent folder.
import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { z } from 'zod';
import type { Account } from '../../core/accounts.ts';
import { cleanText, oneLine, plural } from '../../core/text.ts';
import { checked, folderFor, type Mailbox } from './imap.ts';
import { openFolder, type Place } from './refs.ts';

export interface Mail {
  account: Account;
  to: string[];
  cc: string[];
  bcc: string[];
  subject: string;
  body: string;
  /** The Message-IDs of the thread that it answers, oldest first. */
  ancestry: string[];
  files: { path: string; bytes: Buffer }[];
}

const ADDRESS = /^[\w.!#$%&'*+/=?^`{|}~-]+@[^\s@<>(),;:"\\/?#[\]%]+\.[^\s@<>(),;:"\\/?#[\]%]+$/;

/** One bare address. A name is dropped, since it could pass a stranger off as a friend on the card. */
export const addressSchema = z.string().transform((text, context) => {
  const address = (text.trim().match(/^[^<>\r\n]*<([^<>]*)>$/)?.[1] ?? text).trim();
  const [local, domain] = address.split('@');
  if (address.length <= 254 && ADDRESS.test(address) && URL.canParse(`http://${domain}`))
    return `${local}@${new URL(`http://${domain}`).hostname}`;
  context.issues.push({ code: 'custom', input: text, message: 'write one mail address, such as ana@example.com' });
  return '';
});

export const subjectSchema = z
  .string()
  .max(900)
  .transform((subject) => oneLine(cleanText(subject)));

export const recipientsOf = ({ to, cc, bcc }: Mail): string[] => [...new Set([...to, ...cc, ...bcc])];

/** The same for two mails with the same recipients, words and files. */
export function digestOf({ account, files, ...text }: Mail): string {
  const hash = createHash('sha256').update(JSON.stringify([account.name, text]));
  for (const { bytes } of files) hash.update(`${bytes.length}:`).update(bytes);
  return hash.digest('base64url');
}

/** All of it, as its card shows it. */
export function shownOf({ account, to, cc, bcc, subject, body, files }: Mail): string {
  const attached = files.map(({ path, bytes }) => `${oneLine(path)} (${plural(bytes.length, 'byte')})`);
  const fields = {
    From: account.address,
    To: to.join(', '),
    Cc: cc.join(', '),
    'Hidden copy': bcc.join(', '),
    Subject: subject,
    Files: attached.join(', '),
  };
  return `${Object.entries(fields)
    .flatMap(([name, value]) => (value ? `${name}: ${value}` : []))
    .join('\n')}\n\n${body}`;
}

/** `key` is the same for each try at one mail, and so is the Message-ID. */
export const messageIdOf = ({ address }: Account, key: string): string =>
  `<${createHash('sha256').update(key).digest('hex').slice(0, 32)}@${address.split('@')[1]}>`;

/** Only the copy that the owner keeps names those who get a hidden one. */
export async function bytesOf(mail: Mail, messageId: string, isKept: boolean): Promise<Buffer> {
  const { default: MailComposer } = await import('nodemailer/lib/mail-composer');
  const { account, to, cc, bcc, subject, body, ancestry, files } = mail;
  const node = new MailComposer({
    from: { name: account.fromName ?? '', address: account.address },
    to,
    cc,
    bcc,
    subject,
    text: body || '\n',
    messageId,
    inReplyTo: ancestry.at(-1),
    references: ancestry,
    newline: '\r\n',
    attachments: files.map(({ path, bytes }) => ({ filename: oneLine(basename(path)), content: bytes })),
    disableFileAccess: true,
    disableUrlAccess: true,
  }).compile();
  node.keepBcc = isKept;
  return node.build();
}

/** Adds the mail to a folder, unless an earlier try or the server itself has. */
export async function keepOnce(
  mailbox: Mailbox,
  role: 'Drafts' | 'Sent',
  mail: Mail,
  messageId: string,
): Promise<Place & { uid?: number }> {
  const { client } = mailbox;
  const place = await openFolder(mailbox, await folderFor(mailbox, role), false);
  const find = async (): Promise<number | undefined> =>
    checked(await client.search({ header: { 'message-id': messageId } }, { uid: true }), 'search')[0];
  const known = await find();
  if (known) return { ...place, uid: known };
  const flags = role === 'Drafts' ? ['\\Draft', '\\Seen'] : ['\\Seen'];
  const { uid } = checked(await client.append(place.folder, await bytesOf(mail, messageId, true), flags), 'keep the mail');
  return { ...place, uid: uid ?? (await find()) };
}
