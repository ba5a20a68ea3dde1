import { MINUTE, MINUTES_A_DAY, minuteOf } from '../../base/clock.js';
import { type ScheduleEntry, weekdayOf } from '../../settings/schedule.js';

const formatters = new Map<string, Intl.DateTimeFormat>();

/** Minutes from 1970 on that zone's wall clock. */
function wallClock(zone: string, now: number): number {
  const formatter =
    formatters.get(zone) ??
    new Intl.DateTimeFormat('en', { timeZone: zone, timeZoneName: 'longOffset' });
  formatters.set(zone, formatter);
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(formatter.format(now)) ?? [];
  return minuteOf(now) + (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
}

function applies(
  { zone, days, hours: [start, end] = [0, MINUTES_A_DAY], dates }: ScheduleEntry,
  now: number,
): boolean {
  const wall = wallClock(zone, now);
  const minute = wall % MINUTES_A_DAY;
  const pastMidnight = end < start && minute < end;
  if (!pastMidnight && (minute < start || (start < end && minute >= end))) return false;

  // A window over midnight belongs to the day on which it began.
  const began = pastMidnight ? wall - minute - 1 : wall;
  return (
    (days?.includes(weekdayOf(began)) ?? true) &&
    (!dates || (began >= dates[0] && began < dates[1]))
  );
}

/**
 * The highest floor at this instant, or 0. Nothing is triggered, so no missed pass or clock change
 * can leave one on or off.
 */
export const scheduledFloor = (
  schedule: readonly ScheduleEntry[] | undefined,
  now: number,
): number =>
  schedule?.reduce(
    (highest, entry) =>
      entry.min !== undefined && entry.min > highest && applies(entry, now) ? entry.min : highest,
    0,
  ) ?? 0;

/**
 * The lowest ceiling at this instant, raised to the floor if that is higher. It is infinite if
 * there is none.
 */
export function scheduledCeiling(
  schedule: readonly ScheduleEntry[] | undefined,
  now: number,
): number {
  let lowest = Infinity;
  for (const entry of schedule ?? []) {
    if (entry.max !== undefined && entry.max < lowest && applies(entry, now)) lowest = entry.max;
  }
  return lowest === Infinity ? lowest : Math.max(lowest, scheduledFloor(schedule, now));
}

/**
 * The instants after `now`, in order, at which an entry may begin or end. For each entry they cover
 * its next week, however far off its dates are.
 */
export function scheduleEdges(schedule: readonly ScheduleEntry[], now: number): number[] {
  const edges = schedule.flatMap(({ zone, hours = [0], dates }) => {
    const firstDay = Math.floor(Math.max(wallClock(zone, now), dates?.[0] ?? 0) / MINUTES_A_DAY);
    const midnights = Array.from({ length: 8 }, (_, day) => (firstDay + day) * MINUTES_A_DAY);
    const walls = midnights.flatMap((midnight) => hours.map((minute) => midnight + minute));
    const offsetAt = (minute: number): number => wallClock(zone, minute * MINUTE) - minute;
    // The first offset is only a guess, which is wrong near a change of the clocks.
    return [...walls, ...(dates ?? [])].map(
      (wall) => (wall - offsetAt(wall - offsetAt(wall))) * MINUTE,
    );
  });
  return [...new Set(edges)].filter((at) => at > now).sort((a, b) => a - b);
}
