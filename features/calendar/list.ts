// What calendar_list, contact_search and the provider tell the model.
import type { Account } from '../../core/accounts.ts';
import { UserError } from '../../core/errors.ts';
import { plural } from '../../core/text.ts';
import { DAY, localTime } from '../../core/time.ts';
import type { Context } from '../context.ts';
import { fenced } from '../documents/fence.ts';
import { clockIn, parseWall } from '../documents/ical/clock.ts';
import { readCalendar } from '../documents/reader.ts';
import { agendaOf, type Entry, gather } from './agenda.ts';
import { collectionsOf } from './collections.ts';
import { type Dav, report } from './dav.ts';
import { rememberPlaces } from './ids.ts';
import { freeLines, lineOf } from './lines.ts';

interface Query {
  from: string;
  to?: string;
  query?: string;
  freeMinutes?: number;
  hours?: string;
}

const MAX_DAYS = 732;
const MAX_LINES = 200;
const MAX_CONTACTS = 25;
/** A short list has room for each event's notes. */
const FEW = 5;

const cut = (lines: string[], limit: number, advice: string): string[] =>
  lines.length > limit ? [...lines.slice(0, limit), `[${lines.length - limit} more are not shown. ${advice}]`] : lines;

async function linesFor(context: Context, accounts: Account[], asked: Query, signal: AbortSignal): Promise<string[]> {
  const { from, to = from.slice(0, 10), query = '', freeMinutes, hours = '09:00-18:00' } = asked;
  const clock = clockIn(context.settings.config().timezone);
  const instantOf = (text: string, days: number): number =>
    /T.*(Z|[+-]\d\d:\d\d)$/.test(text) ? Date.parse(text) : clock.instantOf(parseWall(text) + (text.length === 10 ? days * DAY : 0));
  const range = { start: instantOf(from, 0), end: instantOf(to, 1) };
  if (range.end <= range.start) throw new UserError('to must be after from.');
  if (range.end - range.start > MAX_DAYS * DAY) throw new UserError('ask for at most two years at a time.');
  const { entries, gaps } = await agendaOf(context, accounts, range.start, range.end, signal);
  const matches = ({ title, place, notes, people }: Entry): boolean =>
    [title, place, notes, ...people].join(' ').toLowerCase().includes(query.toLowerCase());
  // Free time is listed with the whole-day events that leave it free, since one may be a holiday.
  const found = entries.filter((entry) => (freeMinutes ? entry.isAllDay : matches(entry)));
  const shown = found.slice(0, MAX_LINES);
  await rememberPlaces(
    context.db,
    shown.flatMap(({ stored }) => stored ?? []),
  );
  const lines = [
    ...(freeMinutes ? freeLines(entries, range, clock, freeMinutes, hours) : []),
    ...shown.map((entry) => lineOf(entry, clock, found.length > FEW ? 100 : 2000)),
    // These stand for the events that are cut, so that `cut` counts them.
    ...found.slice(MAX_LINES).map(() => ''),
  ];
  return [...cut(lines, MAX_LINES, 'Ask for fewer days.'), ...gaps.map((gap) => `[${gap}]`)];
}

export async function listCalendar(context: Context, accounts: Account[], asked: Query, signal: AbortSignal): Promise<string> {
  const lines = await linesFor(context, accounts, asked, signal);
  if (lines.length === 0) return asked.freeMinutes ? 'There is no such free time.' : 'There are no events then.';
  return `Times are in ${context.settings.config().timezone}. ${fenced('the calendar', lines.join('\n'))}`;
}

/** Empty if the day is. */
export async function todaysEvents(context: Context, accounts: Account[], signal: AbortSignal): Promise<string> {
  const { timezone } = context.settings.config();
  const lines = await linesFor(context, accounts, { from: localTime(new Date(), timezone).date }, signal);
  return lines.length > 0 ? [`Today's events, in ${timezone}:`, ...lines].join('\n') : '';
}

const CARDS = `<a:addressbook-query xmlns:d="DAV:" xmlns:a="urn:ietf:params:xml:ns:carddav"><d:prop><d:getetag/><a:address-data>${['VERSION', 'FN', 'N', 'NICKNAME', 'ORG', 'EMAIL', 'TEL'].map((name) => `<a:prop name="${name}"/>`).join('')}</a:address-data></d:prop><a:filter><a:prop-filter name="FN"/></a:filter></a:addressbook-query>`;

export async function searchContacts(context: Context, accounts: Account[], query: string, signal: AbortSignal): Promise<string> {
  async function search(dav: Dav): Promise<string[]> {
    const answers = await Promise.all((await collectionsOf(dav)).map(({ url }) => report(dav, url, CARDS)));
    return (await Promise.all(answers.map(({ bytes }) => readCalendar({ type: 'contacts', bytes, query }, signal)))).flat();
  }
  const { results, gaps } = await gather(
    accounts.map((account) => [`The account ${account.name}`, search({ context, account, service: 'carddav', signal })]),
  );
  const found = [...new Set(results.flat())];
  const lines = [...cut(found, MAX_CONTACTS, 'Give more of the name.'), ...gaps.map((gap) => `[${gap}]`)];
  return `Found ${plural(found.length, 'contact')}.${lines.length > 0 ? ` ${fenced('the address book', lines.join('\n'))}` : ''}`;
}
