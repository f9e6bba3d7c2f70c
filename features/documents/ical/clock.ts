// Wall-clock times and instants. A wall time is a clock's reading, kept as the milliseconds that it would be in UTC.

import { offsetAt } from '../../../core/jobs/zones.ts';
import { DAY } from '../../../core/time.ts';

export interface Clock {
  instantOf(wall: number): number;
  wallOf(instant: number): number;
}

/** From `2027-03-01`, `2027-03-01T09:00` or the same with seconds. A final Z is ignored. */
export const parseWall = (text: string): number => Date.parse(text.length <= 10 ? text : `${text.replace(/Z$/i, '')}Z`);

export const wallText = (wall: number, length = 19): string => new Date(wall).toISOString().slice(0, length);

export const startOfDay = (wall: number): number => Math.floor(wall / DAY) * DAY;

export function clockIn(zone: string): Clock {
  const offsetOf = (instant: number): number => offsetAt(instant, zone);
  return {
    wallOf: (instant) => instant + offsetOf(instant),
    // As RFC 5545 has it, a time that comes twice is the first, and one that is skipped has the offset from before the change.
    instantOf(wall) {
      const [before, after] = [offsetOf(wall - DAY), offsetOf(wall + DAY)];
      return before === after || offsetOf(wall - before) === before || offsetOf(wall - after) !== after ? wall - before : wall - after;
    },
  };
}
