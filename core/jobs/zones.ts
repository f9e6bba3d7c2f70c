// Between instants and wall-clock time in a zone. A wall-clock time is held as the UTC instant that reads the same.
import { DAY, localTime, MINUTE } from '../time.ts';

export function offsetAt(instant: number, zone: string): number {
  const { date, time } = localTime(new Date(instant), zone);
  return Date.parse(`${date.padStart(10, '0')}T${time}Z`) - Math.floor(instant / MINUTE) * MINUTE;
}

/** The first minute after `from` at which the offset is no longer what it was. It must have changed by `to`. */
export function changeBetween(from: number, to: number, offset: number, zone: string): number {
  let [low, high] = [Math.floor(from / MINUTE), Math.ceil(to / MINUTE)];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (offsetAt(middle * MINUTE, zone) === offset) low = middle;
    else high = middle;
  }
  return high * MINUTE;
}

/** A time that comes twice means the first. One that the clocks skip means the moment that they change. */
export function instantOf(wall: number, zone: string): number {
  const [before, after] = [offsetAt(wall - DAY, zone), offsetAt(wall + DAY, zone)];
  const offset = [before, after].find((candidate) => offsetAt(wall - candidate, zone) === candidate);
  return offset === undefined ? changeBetween(wall - after, wall - before, before, zone) : wall - offset;
}
