import type { PlacedTask, Placement } from '../cluster/placement.js';
import { type Counts, increase } from './constraints.js';

/** The value that a task's agent has for a constraint's field. */
export type FieldOf = (task: PlacedTask, field: string) => string | undefined;

/** One GROUP_BY's groups. A group that is emptied stays, with a size of 0. */
type Grouping = { groupOf: Map<PlacedTask, string>; sizes: Counts; gapAtFirst: number };

const STATES = ['TASK_UNREACHABLE', 'TASK_STAGING', 'TASK_STARTING', 'TASK_RUNNING'];

export const hostOnly: FieldOf = (task, field) =>
  field === 'hostname' || field === '@hostname' ? task.host : undefined;

/**
 * The order in which Marathon kills tasks in a scale-in, after its ScalingProposition.scala. Among
 * equally good picks for a GROUP_BY, Marathon's choice is arbitrary. A task alone tells only its
 * host: `Room.killOrder` knows the agents' attributes too.
 */
export function killOrder(placement: Placement, fieldOf: FieldOf = hostOnly): PlacedTask[] {
  const direction = placement.killSelection === 'OLDEST_FIRST' ? 1 : -1;
  const rest = placement.tasks
    .filter(({ beingKilled }) => !beingKilled)
    .sort(
      (a, b) =>
        STATES.indexOf(a.state) - STATES.indexOf(b.state) ||
        direction * ((a.startedAt ?? 0) - (b.startedAt ?? 0)),
    );
  const groupings = placement.constraints
    .filter(({ operator }) => operator === 'GROUP_BY')
    .map(({ field }): Grouping => {
      const groupOf = new Map(rest.map((task) => [task, fieldOf(task, field) ?? '']));
      const sizes: Counts = new Map();
      for (const group of groupOf.values()) increase(sizes, group);
      return { groupOf, sizes, gapAtFirst: shapeOf(sizes).gap };
    });

  const picked: PlacedTask[] = [];
  while (groupings.length > 0) {
    const task = nextPick(rest, groupings);
    if (!task) break;
    picked.push(...rest.splice(rest.indexOf(task), 1));
    for (const { groupOf, sizes } of groupings) increase(sizes, groupOf.get(task) ?? '', -1);
  }
  return [...picked, ...rest];
}

function shapeOf(sizes: Counts): { least: number; most: number; gap: number; largest: number } {
  const all = [...sizes.values()];
  const [least, most] = [Math.min(...all), Math.max(...all)];
  return { least, most, gap: most - least, largest: all.filter((size) => size === most).length };
}

/**
 * Marathon tries the largest groups first, and takes a task whose loss keeps every grouping even.
 */
function nextPick(tasks: PlacedTask[], groupings: Grouping[]): PlacedTask | undefined {
  const shapes = groupings
    .map(({ groupOf, sizes, gapAtFirst }) => ({
      ...shapeOf(sizes),
      gapAtFirst,
      sizeOf: (task: PlacedTask): number => sizes.get(groupOf.get(task) ?? '') ?? 0,
    }))
    .sort((a, b) => b.gap - a.gap);
  const keepsEven = (task: PlacedTask): boolean =>
    shapes.every(({ least, most, largest, gapAtFirst, sizeOf }) => {
      const size = sizeOf(task);
      const gap = (size === most && largest === 1 ? most - 1 : most) - Math.min(least, size - 1);
      return gap <= 1 || gap < gapAtFirst;
    });
  for (const { gap, most, sizeOf } of shapes) {
    const task = gap > 0 && tasks.find((task) => sizeOf(task) === most && keepsEven(task));
    if (task) return task;
  }
  return tasks.find(keepsEven);
}
