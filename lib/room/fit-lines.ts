import { roundResource } from '../base/format.js';
import { plural } from '../base/text.js';
import type { Amounts, Placement } from '../cluster/placement.js';
import type { Obstacle } from './demand.js';
import type { Limit, Tally } from './fit.js';
import { RESOURCES, type Resource } from './resources.js';

/** The room calculation in words. */

const OBSTACLES: Record<Obstacle, string> = {
  closed: 'inactive or draining',
  maintenance: 'in maintenance',
  region: 'in another region',
  gpus: 'kept for apps with GPUs',
  role: 'without resources for its roles',
};

const NAMES: Record<Resource, string> = {
  cpus: 'CPUs',
  mem: 'memory',
  disk: 'disk',
  gpus: 'GPUs',
  ports: 'ports',
};

export function amountText(resource: Resource, amount: number): string {
  const value = roundResource(amount);
  if (resource === 'mem') return `${value} MiB of memory`;
  if (resource === 'disk') return `${value} MiB of disk`;
  return plural(value, { cpus: 'CPU', gpus: 'GPU', ports: 'port' }[resource]);
}

function listed(parts: readonly string[]): string {
  if (parts.length < 2) return parts[0] ?? 'nothing';
  return `${parts.slice(0, -1).join(', ')} and ${parts.at(-1)}`;
}

const neededOf = (amounts: Amounts, { needs }: Placement): string =>
  listed(
    RESOURCES.filter((name) => needs[name] > 0).map((name) => amountText(name, amounts[name])),
  );

const needsLine = (placement: Placement): string =>
  `A task needs ${neededOf(placement.needs, placement)}.`;

export const doubtLines = (placement: Placement, doubt: string): string[] => [
  `The room for ${placement.id} is not known, because ${doubt}.`,
];

/** The last line for an app that wants no more tasks. `count` of them would fit below its `max`. */
export function growthLine(count: number, limit: Limit | undefined): string {
  if (!limit) return `It wants no more tasks now. It could grow by ${count}, to its max.`;
  const growth = count > 0 ? `It could grow by ${count}` : 'It could not grow';
  if (limit.kind === 'constraint') {
    return `It wants no more tasks now. ${growth}: the limit is ${limit.text}.`;
  }
  const scarce = listed(limit.short.map(({ resource }) => NAMES[resource]));
  const cause = limit.quota ? `the quota of role ${limit.quota}` : scarce;
  return `It wants no more tasks now. ${growth}: the limit is ${cause}.`;
}

export function fitLines(
  placement: Placement,
  tally: Tally,
  { agents, wanted, limit }: { agents: number; wanted: number; limit?: Limit },
): string[] {
  const others = [
    ...[...tally.obstacles].map(([obstacle, count]) => `${count} ${OBSTACLES[obstacle]}`),
    ...[...tally.ruledOut].map(([{ text }, count]) => `${count} ruled out by ${text}`),
  ];
  const among = tally.seen < agents ? `the first ${tally.seen} of ${agents}` : agents;
  const why = others.length > 0 ? ` (${others.join(', ')})` : '';
  const lines = [needsLine(placement), `Usable agents: ${tally.usable} of ${among}${why}.`];
  if (tally.usable > 0 && tally.byResources < Infinity) {
    const free = neededOf(tally.free, placement);
    const tasks = plural(tally.byResources, 'task');
    lines.push(`Free on them: ${free}. Agent by agent, that holds ${tasks}.`);
  }
  const quota = tally.byQuota();
  if (quota) lines.push(`The quota of role ${quota.role} allows ${quota.count} more.`);
  if (!limit) return [...lines, `There is room for the ${plural(wanted, 'task')} wanted.`];
  const cause =
    limit.kind === 'constraint'
      ? `the limit is ${limit.text}`
      : `the rest lack ${listed(limit.short.map(({ resource, amount }) => amountText(resource, amount)))}`;
  const share = `${tally.count()} of the ${plural(wanted, 'task')} wanted`;
  return [...lines, `There is room for ${share}: ${cause}.`];
}
