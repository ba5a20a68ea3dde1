import { sum } from '../base/lists.js';
import type { PlacedTask, Placement } from '../cluster/placement.js';
import { type Counts, increase } from './constraints.js';
import { type FieldOf, killOrder } from './kill-order.js';

/** A `lost` one is stopped only while it is still unreachable, and any other only while it runs. */
export type IdleTask = { id: string; healthy: boolean; lost?: true };

/**
 * Picks which idle tasks to stop: unhealthy ones first, then those on `draining` agents, then from
 * the largest GROUP_BY groups, since Marathon neither consults nor repairs those for named tasks.
 * Ties follow Marathon's own order.
 */
export function chooseIdle(
  placement: Placement,
  idle: readonly IdleTask[],
  count: number,
  fieldOf: FieldOf,
  draining: ReadonlySet<string> = new Set(),
): string[] {
  const isHealthy = new Map(idle.map(({ id, healthy }) => [id, healthy]));
  const tasks = killOrder({ ...placement, constraints: [] });
  const groupings = placement.constraints
    .filter(({ operator }) => operator === 'GROUP_BY')
    .map(({ field }) => {
      const groupOf = (task: PlacedTask): string => fieldOf(task, field) ?? '';
      const sizes: Counts = new Map();
      for (const task of tasks) increase(sizes, groupOf(task));
      return { groupOf, sizes };
    });
  const crowding = (task: PlacedTask): number =>
    sum(groupings.map(({ groupOf, sizes }) => sizes.get(groupOf(task)) ?? 0));
  const rank = ({ id, agentId }: PlacedTask): number =>
    (isHealthy.get(id) ? 0 : 2) + (draining.has(agentId) ? 1 : 0);
  const goesBefore = (a: PlacedTask, b: PlacedTask): boolean =>
    rank(a) === rank(b) ? crowding(a) > crowding(b) : rank(a) > rank(b);

  const stateOf = new Map(
    idle.map(({ id, lost }) => [id, lost ? 'TASK_UNREACHABLE' : 'TASK_RUNNING']),
  );
  const candidates = tasks.filter(({ id, state }) => stateOf.get(id) === state);
  const chosen: string[] = [];
  while (chosen.length < count && candidates.length > 0) {
    const task = candidates.reduce((best, other) => (goesBefore(other, best) ? other : best));
    candidates.splice(candidates.indexOf(task), 1);
    for (const { groupOf, sizes } of groupings) increase(sizes, groupOf(task), -1);
    chosen.push(task.id);
  }
  return chosen;
}
