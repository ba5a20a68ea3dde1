// Puts a fleet's advice in the order in which to act on it, and says like advice once.

import { figure, money } from '../../base/format.js';
import { byText, groupBy, sum } from '../../base/lists.js';
import { plural } from '../../base/text.js';
import type { Advice, AdviceCode, Worth } from './advice.js';

/** Each kind of advice as it is said to several apps. The dangers are in order of urgency. */
const IN_GENERAL: Record<AdviceCode, string> = {
  'memory-killed': 'Tasks were killed for memory, or by SIGKILL, which may mean that. Raise mem.',
  'memory-tight': 'Tasks came near their mem, and one that needs more is killed. Raise mem.',
  'at-max': 'They needed all of max, or more. Raise max to give them room.',
  'backlog-at-max':
    'A signal that may be a backlog asked for all of max. Look at the partitions or message groups, since workers beyond them get no work.',
  undersized: 'They needed all of max, and another instance may not be safe. Try larger tasks.',
  throttled: 'The kernel throttled their tasks, which adds latency. Raise cpus.',
  'held-by-min': 'Their load needed fewer than min. Lower min, if it is not there for redundancy.',
  'held-by-memory':
    'Memory asked for more instances than their load did. Raise mem, or the memory target.',
  'memory-reserved': 'No task was seen to use half of its mem. Try less.',
  'cpus-reserved':
    'Warm tasks needed under a quarter of their cpus. Try fewer, and watch latency and the time to start.',
};
const CODES = Object.keys(IN_GENERAL);

/** Without prices, a CPU counts as much as this many GiB, which is about what clouds charge. */
const GIB_FOR_A_CPU = 8;
const weightOf = ({ cpuHours, gibHours }: Worth): number =>
  (cpuHours ?? 0) + (gibHours ?? 0) / GIB_FOR_A_CPU;

type Ranked = Pick<Advice, 'code' | 'worth'>;

/** Dangers come first, and then whatever is worth most. */
export function byWorth(a: Ranked, b: Ranked): number {
  if (a.worth && b.worth) {
    return (b.worth.cost ?? 0) - (a.worth.cost ?? 0) || weightOf(b.worth) - weightOf(a.worth);
  }
  if (a.worth || b.worth) return a.worth ? 1 : -1;
  return CODES.indexOf(a.code) - CODES.indexOf(b.code);
}

function totalOf(worths: readonly Worth[]): Worth | undefined {
  const add = (key: keyof Worth): number | null =>
    worths.every((worth) => worth[key] === null) ? null : sum(worths.map((one) => one[key] ?? 0));
  if (worths.length === 0) return undefined;
  return { cpuHours: add('cpuHours'), gibHours: add('gibHours'), cost: add('cost') };
}

function worthText(worth: Worth | undefined): string {
  if (!worth) return 'danger';
  const { cpuHours, gibHours, cost } = worth;
  if (cost) return money(cost);
  const hours = [
    cpuHours && `${figure(cpuHours)} CPU-hours`,
    gibHours && `${figure(gibHours)} GiB-hours`,
  ];
  return hours.filter(Boolean).join(', ') || '-';
}

export type AdviceRow = { apps: string; worth: string; text: string };

/** A row for each kind of advice. It names at most `mostNamed` apps, those worth most first. */
export function adviceRows(
  apps: readonly { id: string; advice: readonly Advice[] }[],
  mostNamed = Infinity,
): AdviceRow[] {
  const all = apps
    .flatMap(({ id, advice }) => advice.map((one) => ({ id, ...one })))
    .sort((a, b) => byWorth(a, b) || byText(a.id, b.id));
  return [...groupBy(all, ({ code }) => code)]
    .map(([code, like]) => ({ code, like, worth: totalOf(like.flatMap((one) => one.worth ?? [])) }))
    .sort(byWorth)
    .map(({ code, like, worth }) => {
      const [only] = like;
      if (only && like.length === 1) {
        return { apps: only.id, worth: worthText(worth), text: only.text };
      }
      const named = like.slice(0, mostNamed).map(({ id, brief }) => `${id} (${brief})`);
      if (like.length > mostNamed) named.push(`and ${like.length - mostNamed} more in --json`);
      return {
        apps: plural(like.length, 'app'),
        worth: worthText(worth),
        text: `${IN_GENERAL[code]} ${named.join(', ')}.`,
      };
    });
}
