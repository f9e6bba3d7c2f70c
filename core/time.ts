// Durations as people write them, and wall-clock time in the owner's zone.
import { z } from 'zod';
import { DAY, formatDuration, HOUR, MINUTE, parseDuration, SECOND } from './durations.ts';

export { DAY, formatDuration, HOUR, MINUTE, parseDuration, SECOND };

const LONGEST = 36_500 * DAY;
const DURATION_HELP = 'write a duration with its unit, from seconds to days, such as 3s, 30m, 6h or 365d';

export const durationSchema = z.string(DURATION_HELP).transform((text, context) => {
  const ms = parseDuration(text);
  if (ms && ms <= LONGEST) return ms;
  context.addIssue({ code: 'custom', message: ms === undefined ? DURATION_HELP : 'use a duration above zero, and of at most 36500d' });
  return z.NEVER;
});

const formats = new Map<string, Intl.DateTimeFormat>();

function formatIn(timeZone: string): Intl.DateTimeFormat {
  const digits = { month: '2-digit', day: '2-digit', hour: '2-digit', minute: '2-digit' } as const;
  const format =
    formats.get(timeZone) ?? new Intl.DateTimeFormat('en-US', { timeZone, weekday: 'long', year: 'numeric', hourCycle: 'h23', ...digits });
  formats.set(timeZone, format);
  return format;
}

function isTimeZone(name: string): boolean {
  try {
    return /^[a-z]/i.test(name) && Boolean(formatIn(name));
  } catch {
    return false;
  }
}

export const timeZoneSchema = z.string().trim().refine(isTimeZone, 'use an IANA time zone name, such as Europe/Lisbon or UTC');

export function hostTimeZone(): string {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  return timeZone && isTimeZone(timeZone) ? timeZone : 'UTC';
}

interface LocalTime {
  /** `2027-03-28` */
  date: string;
  /** `14:05` */
  time: string;
  weekday: string;
}

export function localTime(at: Date, timeZone: string): LocalTime {
  const part = Object.fromEntries(
    formatIn(timeZone)
      .formatToParts(at)
      .map(({ type, value }) => [type, value]),
  );
  return { date: `${part.year}-${part.month}-${part.day}`, time: `${part.hour}:${part.minute}`, weekday: part.weekday ?? '' };
}

export function inLocalTime(at: Date, zone: string): string {
  const { weekday, date, time } = localTime(at, zone);
  return `${weekday} ${date} ${time} (${zone})`;
}

export const addDays = (date: string, days: number): string => new Date(Date.parse(date) + days * DAY).toISOString().slice(0, 10);

/** Resolves after `ms`, or at once when `signal` aborts. It never rejects. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const done = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', done);
      resolve();
    };
    const timer = setTimeout(done, Math.min(ms, 2 ** 31 - 1));
    signal?.addEventListener('abort', done);
  });
}

const RECONNECT_SECONDS = [1, 2, 5, 10, 30];

/** How long to wait after the given number of failures in a row: 1, 2, 5, 10, 30, then 60 s. */
export const reconnectDelay = (failures: number): number => (RECONNECT_SECONDS[failures - 1] ?? 60) * SECOND;
