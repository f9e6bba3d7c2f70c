// What follows `mail:` in a job's provider: an account, and filters that its server applies.
import type { SearchObject } from 'imapflow';
import { z } from 'zod';
import { validate } from '../../core/validate.ts';
import { anyOf } from './search.ts';

const list = z
  .string()
  .transform((text) => text.split(',').flatMap((item) => item.trim() || []))
  .optional();
const choice = z.stringbool({ error: 'use yes or no' }).optional();

const filterSchema = z.strictObject({
  from: list,
  to: list,
  subject: list,
  text: list,
  not_from: list,
  not_subject: list,
  unread: choice,
  bulk: choice,
  idle: choice,
  folder: z.string().default('INBOX'),
});

export interface MailFilter {
  account: string;
  folder: string;
  criteria: SearchObject[];
  /** Whether a mail's arrival should start the job, if the filter says. */
  idle?: boolean;
}

export function parseFilter(target: string): MailFilter {
  const [account = '', query = ''] = target.split(/\?(.*)/s);
  // A plus is part of many addresses, so it does not stand for a space here.
  const given = Object.fromEntries(new URLSearchParams(query.replaceAll('+', '%2B')));
  const { folder, idle, unread, bulk, ...lists } = validate(filterSchema, given, `The filter of mail:${account}`);
  const criteria = Object.entries(lists).flatMap(([name, values = []]): SearchObject[] => {
    const each = values.map((value) => ({ [name.replace('not_', '')]: value }));
    return name.startsWith('not_') ? each.map((not) => ({ not })) : each.length > 0 ? [anyOf(each)] : [];
  });
  const isBulk = { header: { 'list-unsubscribe': true } };
  if (unread !== undefined) criteria.push({ seen: !unread });
  if (bulk !== undefined) criteria.push(bulk ? isBulk : { not: isBulk });
  return { account, folder, criteria, idle };
}
