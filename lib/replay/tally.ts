// Adds up what an app's passes reserved, and what its baseline and its replay would have.

import { DAY, HOUR, startOfDay } from '../base/clock.js';
import { groupBy } from '../base/lists.js';
import { teamOf } from '../settings/keys.js';
import type { AppRecord, Reservation } from '../store/app-record.js';
import { HISTORY_KEPT, launchedAt, loadPasses } from '../store/history.js';
import type { Table } from '../store/table.js';
import type { Amount, DayTotal, Tally } from '../store/totals.js';
import { replayApp } from './app.js';
import type { RecordedPass } from './recorded.js';

const MIB_IN_GIB = 1024;

/** For how many hours the passes that meet the test last. */
export function hoursWhen(
  passes: readonly RecordedPass[],
  test: (pass: RecordedPass, index: number) => boolean,
): number {
  return passes.reduce((total, pass, at) => total + (test(pass, at) ? pass.lasts : 0), 0) / HOUR;
}

/** `fallback` is the reservation of the passes that have no period. */
export function amountOf(
  passes: readonly RecordedPass[],
  countAt: (pass: RecordedPass, index: number) => number,
  fallback: Reservation | undefined,
): Amount {
  const time = { instances: 0, cpus: 0, mem: 0 };
  passes.forEach((pass, index) => {
    const ran = countAt(pass, index) * pass.lasts;
    const reserved = pass.period ?? fallback;
    time.instances += ran;
    time.cpus += ran * (reserved?.cpus ?? 0);
    time.mem += ran * (reserved?.mem ?? 0);
  });
  return {
    instanceHours: time.instances / HOUR,
    cpuHours: fallback ? time.cpus / HOUR : null,
    gibHours: fallback ? time.mem / HOUR / MIB_IN_GIB : null,
  };
}

/** History from before baselines does not tell a suspended app from one that Pacer put to sleep. */
export const isSuspendedAt = ({ instances, period }: RecordedPass): boolean =>
  period?.baseline === undefined ? instances === 0 : period.suspended === true;

/** How many instances would have been launched without Pacer. `present` is for older history. */
export function baselineAt(pass: RecordedPass, present: number | undefined): number {
  if (isSuspendedAt(pass)) return 0;
  const baseline = pass.period?.baseline ?? (pass.period?.shadow ? undefined : present);
  if (baseline === undefined) return launchedAt(pass);
  // Instances that were asked for and not launched are no saving.
  return pass.instances >= baseline ? Math.min(baseline, launchedAt(pass)) : baseline;
}

/** There must be a pass. `replayed` has a count for each. */
export function tallyOf(
  passes: readonly RecordedPass[],
  replayed: readonly number[] | undefined,
  record: AppRecord | undefined,
): Tally {
  const lastPeriod = passes.findLast(({ period }) => period)?.period;
  const reservation = record?.reservation ?? lastPeriod;
  const presentMax = Number(record?.settings?.max) || lastPeriod?.max;
  return {
    used: amountOf(passes, launchedAt, reservation),
    baseline: amountOf(passes, (pass) => baselineAt(pass, record?.baseline), reservation),
    replayed: replayed && amountOf(passes, (_, index) => replayed[index] as number, reservation),
    one: amountOf(passes, () => 1, reservation),
    oneWhileRunning: amountOf(passes, (pass) => (isSuspendedAt(pass) ? 0 : 1), reservation),
    peakInstances: passes.reduce((most, pass) => Math.max(most, launchedAt(pass)), 0),
    hoursAtMax:
      presentMax === undefined
        ? null
        : hoursWhen(passes, ({ instances, period }) => instances >= (period?.max ?? presentMax)),
  };
}

const plus = (one: number | null, other: number | null): number | null =>
  one === null && other === null ? null : (one ?? 0) + (other ?? 0);

export const addAmounts = (one: Amount, other: Amount): Amount => ({
  instanceHours: one.instanceHours + other.instanceHours,
  cpuHours: plus(one.cpuHours, other.cpuHours),
  gibHours: plus(one.gibHours, other.gibHours),
});

export const times = ({ instanceHours, cpuHours, gibHours }: Amount, factor: number): Amount => ({
  instanceHours: instanceHours * factor,
  cpuHours: cpuHours && cpuHours * factor,
  gibHours: gibHours && gibHours * factor,
});

/** A stretch without a replay counts with what it used, so that it can't pass for a saving. */
export const addTallies = (one: Tally, other: Tally): Tally => ({
  used: addAmounts(one.used, other.used),
  baseline: addAmounts(one.baseline, other.baseline),
  replayed:
    (one.replayed || other.replayed) &&
    addAmounts(one.replayed ?? one.used, other.replayed ?? other.used),
  one: addAmounts(one.one, other.one),
  oneWhileRunning: addAmounts(one.oneWhileRunning, other.oneWhileRunning),
  peakInstances: Math.max(one.peakInstances, other.peakInstances),
  hoursAtMax: plus(one.hoursAtMax, other.hoursAtMax),
});

export type Setup = Pick<DayTotal, 'team' | 'baselineCount' | 'baselineSetting'>;

export const setupOf = (id: string, { settings, baseline }: Partial<AppRecord> = {}): Setup => ({
  team: teamOf(id, settings),
  baselineCount: baseline,
  baselineSetting: settings?.baseline === undefined ? undefined : Number(settings.baseline),
});

/** The replay starts from the recorded count, and needs this long to find its own. */
const RUN_UP = 3 * HOUR;

/** The totals of each day of an app's history that is not filed yet, by the start of the day. */
export async function unfiledTotals(
  table: Table,
  record: AppRecord,
  now: number,
): Promise<Map<number, DayTotal>> {
  const { id } = record.report;
  // A day that has partly expired must not replace the total that it had when it was whole.
  const firstDay = startOfDay(Math.max(record.totalledUntil ?? 0, now - HISTORY_KEPT + DAY));
  const history = await loadPasses(table, id, firstDay - RUN_UP, record);
  const { passes, replayed, own } = replayApp(history, record, [], now);
  const days = groupBy(passes.keys(), (index) => startOfDay((passes[index] as RecordedPass).at));

  const totals = new Map<number, DayTotal>();
  for (const [day, [first = 0, ...others]] of days) {
    if (day < firstDay) continue;
    const end = first + others.length + 1;
    const ofDay = passes.slice(first, end);
    const { period } = ofDay.at(-1) as RecordedPass;
    totals.set(day, {
      ...tallyOf(ofDay, replayed?.slice(first, end), record),
      ...setupOf(id, record),
      shadow: (period ?? own)?.shadow ?? false,
    });
  }
  return totals;
}
