// Adds up the hours that instances ran, and what they reserved.

import { HOUR } from '../../base/clock.js';
import { sum } from '../../base/lists.js';
import type { RecordedPass } from '../../replay/recorded.js';
import type { Reservation } from '../../store/app-record.js';

/** The prices of a CPU-hour and a GiB-hour, in any currency. */
export type Prices = { cpu?: number; memory?: number };

/** What some course of counts reserves. What is unknown is null. */
export type Use = {
  instanceHours: number | null;
  cpuHours: number | null;
  gibHours: number | null;
  cost: number | null;
};

/** The three courses that a report compares. */
export type Uses = { used: Use; peak: Use; replayed: Use };

export const UNKNOWN: Use = { instanceHours: null, cpuHours: null, gibHours: null, cost: null };

const MIB_IN_GIB = 1024;

/** For how many hours the passes that meet the test last. */
export function hoursWhen(
  passes: readonly RecordedPass[],
  test: (pass: RecordedPass, index: number) => boolean,
): number {
  return passes.reduce((total, pass, at) => total + (test(pass, at) ? pass.lasts : 0), 0) / HOUR;
}

/** `fallback` is the reservation of the passes that have no period. */
export function useOf(
  passes: readonly RecordedPass[],
  countAt: (pass: RecordedPass, index: number) => number,
  fallback: Reservation | undefined,
  prices: Prices,
): Use {
  const time = { instances: 0, cpus: 0, mem: 0 };
  passes.forEach((pass, index) => {
    const ran = countAt(pass, index) * pass.lasts;
    const reserved = pass.period ?? fallback;
    time.instances += ran;
    time.cpus += ran * (reserved?.cpus ?? 0);
    time.mem += ran * (reserved?.mem ?? 0);
  });
  const instanceHours = time.instances / HOUR;
  if (!fallback) return { ...UNKNOWN, instanceHours };
  const [cpuHours, gibHours] = [time.cpus / HOUR, time.mem / HOUR / MIB_IN_GIB];
  const hasPrice = prices.cpu !== undefined || prices.memory !== undefined;
  const cost = hasPrice ? cpuHours * (prices.cpu ?? 0) + gibHours * (prices.memory ?? 0) : null;
  return { instanceHours, cpuHours, gibHours, cost };
}

function totalOf(uses: readonly Use[]): Use {
  const add = (key: keyof Use): number | null =>
    uses.every((use) => use[key] === null) ? null : sum(uses.map((use) => use[key] ?? 0));
  return {
    instanceHours: add('instanceHours'),
    cpuHours: add('cpuHours'),
    gibHours: add('gibHours'),
    cost: add('cost'),
  };
}

export const isKnown = ({ instanceHours }: Use): boolean => instanceHours !== null;

/** An app without a replay counts with what it used, so that it can't pass for a saving. */
export const totalsOf = (apps: readonly Uses[]): Uses => ({
  used: totalOf(apps.map(({ used }) => used)),
  peak: totalOf(apps.map(({ peak }) => peak)),
  replayed: apps.some(({ replayed }) => isKnown(replayed))
    ? totalOf(apps.map(({ used, replayed }) => (isKnown(replayed) ? replayed : used)))
    : UNKNOWN,
});
