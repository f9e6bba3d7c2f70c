// An invitation or an exported calendar: each event and to-do, with its times in the zone that it names.
import ICAL from 'ical.js';
import { decodeText } from '../../../core/encoding.ts';
import { type Open, whole } from '../document.ts';
import type { Component, Property } from '../ical/moments.ts';

const FIELDS = Object.entries({
  ...{ dtstart: 'Starts', dtend: 'Ends', duration: 'Lasts', due: 'Due', rrule: 'Repeats', rdate: 'Also on', exdate: 'Except' },
  ...{ 'recurrence-id': 'In place of', status: 'Status', location: 'Place', organizer: 'Organiser', attendee: 'Guest', url: 'Link' },
  description: 'Details',
});

function shown(property: Property): string {
  const values = property.getValues().map((value: unknown) => {
    if (!(value instanceof ICAL.Time)) return String(value).replace(/^mailto:/i, '');
    if (!value.isDate)
      return `${value.toString().replace('T', ' ').slice(0, 16)} ${property.getParameter('tzid') ?? (value.toString().endsWith('Z') ? 'UTC' : 'local time')}`;
    // The end of an event of whole days is stored as the day after its last.
    return `${property.name === 'dtend' ? value.clone().adjust(-1, 0, 0, 0) : value} (all day)`;
  });
  const answer = property.getParameter('partstat');
  return [property.getParameter('cn'), values.join(', '), answer && `(${String(answer).toLowerCase()})`].filter(Boolean).join(' ');
}

function entryOf(entry: Component): string {
  const lines = FIELDS.flatMap(([name, label]) =>
    entry.getAllProperties(name).map((property) => `- ${label}: ${shown(property).replaceAll('\n', '\n  ')}`),
  );
  return [`## ${entry.name === 'vtodo' ? 'To do: ' : ''}${entry.getFirstPropertyValue('summary') ?? 'Untitled'}\n`, ...lines].join('\n');
}

export const open: Open = ({ bytes }) => {
  const parsed = ICAL.parse(decodeText(bytes));
  const blocks = (typeof parsed[0] === 'string' ? [parsed] : parsed).flatMap((data: unknown[]) => {
    const calendar = new ICAL.Component(data);
    const entries = calendar.getAllSubcomponents().filter(({ name }) => name !== 'vtimezone');
    return [...(calendar.getFirstPropertyValue('method') === 'CANCEL' ? ['This cancels the following.'] : []), ...entries.map(entryOf)];
  });
  return whole({ text: blocks.join('\n\n') || 'The calendar is empty.' });
};
