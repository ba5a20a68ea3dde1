// What the pool's machines ran and cost, against its size before Pacer. The pool keeps whole UTC days.

import { startOfDay } from '../../base/clock.js';
import { dateOf, figure, money, percent } from '../../base/format.js';
import { sum } from '../../base/lists.js';
import { loadPoolDays } from '../../store/pool.js';
import type { Source } from './source.js';

export type AgentUse = {
  /** The first day that counts. */
  from: string;
  agentHours: number;
  baselineAgentHours: number;
  /** It is negative if the pool has grown. */
  savedAgentHours: number;
  /** What would have done, which in shadow is about what a live pool could reach. */
  neededAgentHours: number;
  cost: number | null;
  baselineCost: number | null;
  savedCost: number | null;
};

/** `price` is that of an agent-hour. There is no figure for days on which no pool ran. */
export async function reviewAgents(
  { since, until, table }: Source,
  price: number | undefined,
): Promise<AgentUse | undefined> {
  const days = (await loadPoolDays(table(), startOfDay(since))).filter(({ day }) => day < until);
  if (days.length === 0) return undefined;
  // Sums of many runs carry rounding errors, which are no saving.
  const rounded = (value: number): number => Number(value.toFixed(4)) || 0;
  const costOf = (hours: number): number | null =>
    price === undefined ? null : rounded(hours * price);
  const agentHours = rounded(sum(days.map((day) => day.agentHours)));
  const baselineAgentHours = rounded(sum(days.map((day) => day.baselineHours)));
  const savedAgentHours = rounded(baselineAgentHours - agentHours);
  return {
    from: dateOf(Math.min(...days.map(({ day }) => day))),
    agentHours,
    baselineAgentHours,
    savedAgentHours,
    neededAgentHours: rounded(sum(days.map((day) => day.neededHours))),
    cost: costOf(agentHours),
    baselineCost: costOf(baselineAgentHours),
    savedCost: costOf(savedAgentHours),
  };
}

export function describeAgents(use: AgentUse): string {
  const { agentHours, baselineAgentHours, savedAgentHours: saved, cost, savedCost } = use;
  const costing = cost === null ? '' : `, costing ${money(cost)}`;
  const ran = `In whole days from ${use.from}, the pool ran ${figure(agentHours)} agent-hours${costing}`;
  const needed = `It needed ${figure(use.neededAgentHours)}.`;
  if (saved === 0) return `${ran}: the same as at its size before Pacer. ${needed}`;
  const share = baselineAgentHours > 0 ? ` (${percent(Math.abs(saved) / baselineAgentHours)})` : '';
  const change = `${figure(Math.abs(saved))}${share} ${saved > 0 ? 'fewer' : 'more'}`;
  const worth =
    savedCost === null
      ? ''
      : `, which ${saved > 0 ? 'saved' : 'added'} ${money(Math.abs(savedCost))}`;
  return `${ran}: ${change} than at its size before Pacer${worth}. ${needed}`;
}
