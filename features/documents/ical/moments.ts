// Reads and writes the times of an event. ical.js would take a zone that the file does not define for no zone at all.
import ICAL from 'ical.js';
import { findIana } from 'windows-iana';
import { UserError } from '../../../core/errors.ts';
import { groupedBy } from '../../../core/groups.ts';
import { DAY, SECOND, timeZoneSchema } from '../../../core/time.ts';
import { type Clock, clockIn, parseWall, startOfDay, wallText } from './clock.ts';

export type Component = InstanceType<typeof ICAL.Component>;
export type Property = InstanceType<typeof ICAL.Property>;

export interface Moment {
  wall: number;
  isDate: boolean;
  /** `UTC` for a time that ends in Z. A date and a floating time have none, and go by the owner's clock. */
  tzid?: string;
  clock: Clock;
}

export const instantOf = ({ wall, clock }: Moment): number => clock.instantOf(wall);

export const textOf = (component: Component, name: string): string => String(component.getFirstPropertyValue(name) ?? '');

export const floatingTime = (wall: number): InstanceType<typeof ICAL.Time> => ICAL.Time.fromDateTimeString(wallText(wall));

/** Every calendar or card in a text. */
export function parseAll(text: string): Component[] {
  try {
    const parsed = ICAL.parse(text.trim());
    return (typeof parsed[0] === 'string' ? [parsed] : parsed).map((data: unknown[]) => new ICAL.Component(data));
  } catch {
    // The parser's message quotes the text, which came from outside.
    throw new UserError('it is not in the iCalendar format.');
  }
}

function clockDefinedBy(definition: Component): Clock {
  const zone = new ICAL.Timezone(definition);
  const offsetAt = (wall: number): number => zone.utcOffset(floatingTime(wall)) * SECOND;
  return { instantOf: (wall) => wall - offsetAt(wall), wallOf: (instant) => instant + offsetAt(instant + offsetAt(instant)) };
}

const isZone = (name: string | undefined): boolean => timeZoneSchema.safeParse(name).success;

/** Some programs put a path of their own before the zone's name. */
function findClock(calendar: Component, tzid: string): Clock | undefined {
  const named = [tzid, ...[3, 2].map((parts) => tzid.split('/').slice(-parts).join('/'))].find(isZone);
  if (named) return clockIn(named.trim());
  const definition = calendar.getAllSubcomponents('vtimezone').find((zone) => textOf(zone, 'tzid') === tzid);
  if (definition) return clockDefinedBy(definition);
  const [windows] = findIana(tzid, '001');
  return windows && clockIn(windows);
}

export interface Times {
  all(event: Component, name: string): (Moment & { period?: string })[];
  first(event: Component, name: string): Moment | undefined;
  /** When an occurrence of the event ends, if it starts at `start`. */
  endOf(event: Component, start: Moment & { period?: string }): number;
}

/** `zone` is the owner's. It stands in for a zone that cannot be found. */
export function timesIn(calendar: Component, zone: string): Times {
  const clocks = new Map<string | undefined, Clock>([[undefined, clockIn(zone)]]);
  function momentOf(text: string, given: unknown): Moment {
    // ical.js pads a date that lacks VALUE=DATE.
    const value = text.replace(/T::$/, '');
    const [wall, isDate] = [parseWall(value), value.length <= 10];
    if (Number.isNaN(wall)) throw new UserError('one of its times is not valid.');
    const tzid = value.endsWith('Z') ? 'UTC' : given && !isDate ? String(given) : undefined;
    const clock = clocks.get(tzid) ?? findClock(calendar, tzid ?? zone) ?? clockIn(zone);
    clocks.set(tzid, clock);
    return { wall, isDate, tzid, clock };
  }
  const all: Times['all'] = (event, name) =>
    event.getAllProperties(name).flatMap((property) =>
      property.jCal.slice(3).map((value: string | string[]) => {
        const [start = '', period] = [value].flat();
        return { ...momentOf(start, property.getParameter('tzid')), period };
      }),
    );
  const first: Times['first'] = (event, name) => all(event, name)[0];
  function endOf(event: Component, start: Moment & { period?: string }): number {
    const { wall, clock, isDate, period, tzid } = start;
    if (period && !period.includes('P')) return instantOf(momentOf(period, tzid));
    const [from, to] = [first(event, 'dtstart'), first(event, 'dtend')];
    if (from && to && !period)
      return isDate ? clock.instantOf(wall + Math.max(DAY, to.wall - from.wall)) : instantOf(start) + instantOf(to) - instantOf(from);
    // Days go by the calendar, and hours by the stopwatch.
    const { weeks, days, hours, minutes, seconds } = ICAL.Duration.fromString(
      period || textOf(event, 'duration') || (isDate ? 'P1D' : 'PT0S'),
    );
    return clock.instantOf(wall + (weeks * 7 + days) * DAY) + ((hours * 60 + minutes) * 60 + seconds) * SECOND;
  }
  return { all, first, endOf };
}

/** A moment as the clock of a series reads it. That reading names an occurrence. */
export function wallIn(series: Moment, moment: Moment): number {
  if (series.isDate) return startOfDay(moment.wall);
  if (moment.isDate) return moment.wall + series.wall - startOfDay(series.wall);
  return !moment.tzid || moment.tzid === series.tzid ? moment.wall : series.clock.wallOf(instantOf(moment));
}

export function propertyFor(name: string, { wall, isDate, tzid }: Moment): Property {
  if (isDate) return new ICAL.Property([name, {}, 'date', wallText(wall, 10)]);
  return new ICAL.Property([name, tzid && tzid !== 'UTC' ? { tzid } : {}, 'date-time', wallText(wall) + (tzid === 'UTC' ? 'Z' : '')]);
}

/** The events of a calendar, with those of one UID together. */
export function seriesIn(calendar: Component): Component[][] {
  const byUid = groupedBy(calendar.getAllSubcomponents('vevent'), (event) => textOf(event, 'uid') || event);
  return [...byUid.values()];
}

export const masterOf = (events: Component[]): Component | undefined => events.find((event) => !event.hasProperty('recurrence-id'));

export const repeats = (event: Component): boolean => event.hasProperty('rrule') || event.hasProperty('rdate');

export const addressOf = (property: Property): string =>
  String(property.getFirstValue())
    .replace(/^mailto:/i, '')
    .toLowerCase();
