import { roundResource } from '../base/format.js';
import { sum } from '../base/lists.js';
import { shorten } from '../base/text.js';
import type { AgentCapacity } from '../cluster/capacity.js';
import type { Constraint } from '../cluster/placement.js';
import type { Patterns } from './patterns.js';

/** Marathon's constraints, after its mesos/Constraints.scala. */

/** A number of tasks for each value of a field. */
export type Counts = Map<string, number>;

/**
 * `counts` has the app's tasks for each value of a field. `unsure` is how many more Marathon may or
 * may not count, and `instances` is the app's count.
 */
export type Placed = { counts: Counts; unsure: number; instances: number };

/** A constraint whose answer depends on where the app's other tasks are. */
export type Spread = {
  /** The most tasks that one value may still take, whatever the others have. */
  mostOn(value: string): number;
  /**
   * The most tasks that can be ordered and all be placed, in the best order of offers, given each
   * value's room. No more than `wanted` will be ordered.
   */
  most(room: Counts, wanted: number): number;
  /** Whether Marathon would put the next task on this value. */
  allows(value: string): boolean;
  add(value: string): void;
};

export type Rule = {
  text: string;
  field: string;
  /** Whether an agent passes, wherever the app's tasks are. */
  admits(agent: AgentCapacity): boolean;
  spread?: Spread;
};

const MAX_TEXT = 100;
const JAVA_MAX_INT = 2 ** 31 - 1;

export function constraintText({ field, operator, value }: Constraint): string {
  return shorten([field, operator, value].filter(Boolean).join(':'), MAX_TEXT);
}

/** Gives the constraint's rule, or a doubt. */
export function ruleOf(
  constraint: Constraint,
  { patterns, fixesGroups }: { patterns: Patterns; fixesGroups: boolean },
  placed: () => Placed,
): Rule | string {
  const { field, operator, value } = constraint;
  const text = constraintText(constraint);
  const rule = (test: (own: string) => boolean, spread?: Spread): Rule => ({
    text,
    field,
    admits({ fields }) {
      const own = fields.get(field);
      return own === undefined ? operator === 'UNLIKE' : test(own);
    },
    spread,
  });
  const any = (): boolean => true;
  const number = /^\+?\d+$/.test(value) ? Number(value) : undefined;

  if ((operator === 'LIKE' || operator === 'UNLIKE') && value) {
    const matches = patterns.on(field, value);
    if (typeof matches === 'string') return `its constraint ${text} ${matches}`;
    return rule((own) => matches(own) === (operator === 'LIKE'));
  }
  if (operator === 'IS' && value) {
    const wanted = /^\d+(\.\d+)?$/.test(value) ? String(roundResource(Number(value))) : value;
    return rule((own) => own === wanted);
  }
  if (operator === 'CLUSTER') {
    return value ? rule((own) => own === value) : rule(any, together(placed()));
  }
  if (operator === 'UNIQUE') return rule(any, atMost(1, placed()));
  if (operator === 'MAX_PER' && number !== undefined) {
    // Marathon lets the first task onto a value even where the limit is 0.
    return rule(any, atMost(Math.max(1, number), placed()));
  }
  if (operator === 'GROUP_BY') {
    const groups = value === 'inf' ? JAVA_MAX_INT : (number ?? 0);
    if (!fixesGroups) return rule(any, evenly(groups, placed()));
    if (groups > 0) return rule(any, inFixedGroups(groups, placed()));
    // Marathon divides by the number of groups, so every offer ends in an error.
    return {
      ...rule(any, atMost(0, placed())),
      text: `${text} (this Marathon places no task until it has a number of groups)`,
    };
  }
  return `its constraint ${text} is not understood`;
}

export function increase<Key>(counts: Map<Key, number>, value: Key, by = 1): void {
  counts.set(value, (counts.get(value) ?? 0) + by);
}

function atMost(limit: number, { counts }: Placed): Spread {
  const mostOn = (value: string): number => Math.max(0, limit - (counts.get(value) ?? 0));
  return {
    mostOn,
    most: (room) => sum([...room].map(([value, tasks]) => Math.min(tasks, mostOn(value)))),
    allows: (value) => mostOn(value) > 0,
    add: (value) => increase(counts, value),
  };
}

function together({ counts }: Placed): Spread {
  const allows = (value: string): boolean => counts.size === 0 || counts.has(value);
  return {
    mostOn: (value) => (allows(value) ? Infinity : 0),
    most: (room) => Math.max(0, ...room.values()),
    allows,
    add: (value) => increase(counts, value),
  };
}

/**
 * A task may go to an unused value, or to a smallest group once there are enough groups. So the
 * group that can grow least stops the others at its size plus one. A value without tasks stops
 * nobody, since its offers may come last, unless it is needed to make up the number of groups.
 */
function evenly(groups: number, { counts, unsure }: Placed): Spread {
  let smallest = Math.min(...counts.values());
  return {
    mostOn: () => Infinity,
    most(room) {
      const unused = [...room].filter(([value]) => !counts.has(value)).map(([, tasks]) => tasks);
      const toOpen = groups - counts.size - unsure;
      if (toOpen > unused.length) return unused.length;
      let level = toOpen > 0 ? (unused.sort((a, b) => b - a)[toOpen - 1] ?? 0) : Infinity;
      for (const [value, size] of counts) level = Math.min(level, size + (room.get(value) ?? 0));
      const top = level + unsure + 1;
      return sum(
        [...room].map(([value, tasks]) =>
          Math.min(tasks, Math.max(0, top - (counts.get(value) ?? 0))),
        ),
      );
    },
    allows: (value) =>
      !counts.has(value) || (counts.size >= groups && counts.get(value) === smallest),
    add(value) {
      increase(counts, value);
      smallest = Math.min(...counts.values());
    },
  };
}

/**
 * No value is opened once there are enough groups. Each group may fill to its share of the app's
 * count, and as many as the remainder may take one more. So a smaller order has smaller shares.
 */
function inFixedGroups(groups: number, placed: Placed): Spread {
  const { counts, unsure, instances } = placed;
  const isOpen = (value: string): boolean => counts.has(value) || counts.size < groups;
  const even = evenly(groups, placed);
  return {
    mostOn: (value) => (isOpen(value) ? Infinity : 0),
    most(room, wanted) {
      const roomiestUnused = [...room]
        .filter(([value]) => !counts.has(value))
        .map(([, free]) => ({ size: 0, free }))
        .sort((a, b) => b.free - a.free)
        .slice(0, Math.max(0, groups - counts.size));
      const used = [...counts].map(([value, size]) => ({ size, free: room.get(value) ?? 0 }));
      const all = [...used, ...roomiestUnused];
      const present = sum([...counts.values()]) + unsure;

      // If only `launched` of an order fit, no order between the two fits whole, so we try that next.
      for (let ordered = wanted; ; ) {
        const launched = launchedAt(Math.max(instances, present + ordered), groups, all);
        if (launched >= ordered) return ordered;
        ordered = launched;
      }
    },
    allows: (value) => isOpen(value) && even.allows(value),
    add: even.add,
  };
}

/** How many more tasks these groups take if the app's count is `count`. */
function launchedAt(
  count: number,
  groups: number,
  all: readonly { size: number; free: number }[],
): number {
  const share = Math.floor(count / groups);
  const upToShare = sum(all.map(({ size, free }) => Math.min(free, Math.max(0, share - size))));
  const remainder = (count % groups) - sum(all.map(({ size }) => Math.max(0, size - share)));
  const takeOneMore = all.filter(({ size, free }) => size <= share && size + free > share).length;
  return upToShare + Math.min(takeOneMore, Math.max(0, remainder));
}
