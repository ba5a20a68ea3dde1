// Puts prices on what apps reserved, and adds it up over apps.

import { byText, groupBy, sum } from '../../base/lists.js';
import { addAmounts, times } from '../../replay/tally.js';
import type { Amount, Tally } from '../../store/totals.js';

/** The prices of a CPU-hour and a GiB-hour, in any currency. */
export type Prices = { cpu?: number; memory?: number };

/** What some course of counts reserves. What is unknown is null. */
export type Use = {
  instanceHours: number | null;
  cpuHours: number | null;
  gibHours: number | null;
  cost: number | null;
};

/** The courses that a report compares, and the differences that it leads with. */
export type Uses = {
  used: Use;
  peak: Use;
  replayed: Use;
  baseline: Use;
  /** The baseline less what was used. It is negative if the app needed more than it had before. */
  saved: Use;
  /** What was used less the replay, for an app in shadow. */
  wouldSave: Use;
};

export type FigureTable = { head: string[]; rows: string[][] };

export const UNKNOWN: Use = { instanceHours: null, cpuHours: null, gibHours: null, cost: null };

export function priced(amount: Amount | undefined, { cpu, memory }: Prices): Use {
  if (!amount) return UNKNOWN;
  const { cpuHours, gibHours } = amount;
  const isPriced = (cpu ?? memory) !== undefined && cpuHours !== null && gibHours !== null;
  return { ...amount, cost: isPriced ? cpuHours * (cpu ?? 0) + gibHours * (memory ?? 0) : null };
}

/** The setting corrects a baseline that was recorded wrongly, so it holds for the past too. */
export const baselineIn = (tally: Tally, setting: number | undefined): Amount =>
  setting === undefined ? tally.baseline : times(tally.oneWhileRunning, setting);

export function usesOf(
  tally: Tally,
  { shadow, baselineSetting }: { shadow: boolean; baselineSetting?: number },
  prices: Prices,
): Uses {
  const { used, replayed, one, peakInstances } = tally;
  const baseline = baselineIn(tally, baselineSetting);
  return {
    used: priced(used, prices),
    peak: priced(times(one, peakInstances), prices),
    replayed: priced(replayed, prices),
    baseline: priced(baseline, prices),
    saved: priced(addAmounts(baseline, times(used, -1)), prices),
    wouldSave: shadow ? priced(replayed && addAmounts(used, times(replayed, -1)), prices) : UNKNOWN,
  };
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
  baseline: totalOf(apps.map(({ baseline }) => baseline)),
  saved: totalOf(apps.map(({ saved }) => saved)),
  wouldSave: totalOf(apps.map(({ wouldSave }) => wouldSave)),
});

export type TeamReview = Uses & { team: string; apps: number };

/** The team that saved most comes first. */
export const teamsOf = (apps: readonly (Uses & { team: string })[]): TeamReview[] =>
  [...groupBy(apps, ({ team }) => team)]
    .map(([team, members]) => ({ team, apps: members.length, ...totalsOf(members) }))
    .sort((a, b) => (b.saved.cpuHours ?? 0) - (a.saved.cpuHours ?? 0) || byText(a.team, b.team));
