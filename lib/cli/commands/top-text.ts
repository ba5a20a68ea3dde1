import { SECOND } from '../../base/clock.js';
import { bytes, percent, timeSpan } from '../../base/format.js';
import { byText, groupBy } from '../../base/lists.js';
import { plural, printable, shortTaskId } from '../../base/text.js';
import type { TaskUsage } from '../../operate/look/top.js';
import { renderTable, type Screen } from '../table.js';

const UNKNOWN = '?';

const shown = (value: number | null, format: (value: number) => string = String): string =>
  value === null ? UNKNOWN : format(value);
const seconds = (value: number): string =>
  value < 1000 ? value.toFixed(1) : timeSpan(value * SECOND);

type Column = {
  head: string;
  by(task: TaskUsage): number | string | null;
  text(task: TaskUsage): string;
};

/** In the order shown, under the names that `--sort` takes. */
const COLUMNS = {
  cpu: {
    head: 'CPU',
    by: (task) => task.cpuRate,
    text: (task) => `${shown(task.cpuRate, (rate) => rate.toFixed(2))}/${task.cpus}`,
  },
  user: {
    head: 'USER',
    by: (task) => task.userSeconds,
    text: (task) => shown(task.userSeconds, seconds),
  },
  system: {
    head: 'SYS',
    by: (task) => task.systemSeconds,
    text: (task) => shown(task.systemSeconds, seconds),
  },
  throttled: {
    head: 'THROT',
    by: (task) => task.throttledShare,
    text: (task) => shown(task.throttledShare, percent),
  },
  rss: {
    head: 'RSS/MEM',
    by: (task) => task.rssBytes,
    text: (task) => `${shown(task.rssBytes, bytes)}/${bytes(task.memBytes)}`,
  },
  disk: {
    head: 'DISK',
    by: (task) => task.diskBytes,
    text: (task) => shown(task.diskBytes, bytes),
  },
  threads: { head: 'THR', by: (task) => task.threads, text: (task) => shown(task.threads) },
  state: {
    head: 'STATE',
    by: (task) => task.state,
    text: (task) => task.state?.replace('TASK_', '').toLowerCase() ?? UNKNOWN,
  },
  age: {
    head: 'AGE',
    by: (task) => task.ageSeconds,
    text: (task) => shown(task.ageSeconds, (age) => timeSpan(age * SECOND)),
  },
  agent: { head: 'AGENT', by: (task) => task.agent, text: (task) => task.agent },
  task: { head: 'TASK', by: (task) => task.id, text: (task) => task.id },
} satisfies Record<string, Column>;

export type SortKey = keyof typeof COLUMNS;

export const SORT_KEYS = Object.keys(COLUMNS) as SortKey[];

/** Sorts numbers from the largest and text from A. Unknown values come last. */
export function sortTasks(tasks: readonly TaskUsage[], key: SortKey): TaskUsage[] {
  const { by }: Column = COLUMNS[key];
  return tasks.toSorted((first, second) => {
    const [a, b] = [by(first), by(second)];
    if (a === b) return byText(first.id, second.id);
    if (a === null || b === null) return a === null ? 1 : -1;
    return typeof a === 'number' ? Number(b) - a : byText(a, String(b));
  });
}

/** On a screen narrower than this, a task's id and agent share the last column, which can wrap. */
const WIDE_SCREEN = 170;

export function renderTop(tasks: readonly TaskUsage[], screen: Screen): string {
  const columns: Column[] = Object.values(COLUMNS);
  if ((screen.width ?? Infinity) >= WIDE_SCREEN) {
    return renderTable(
      columns.map(({ head }) => head),
      tasks.map((task) => columns.map(({ text }) => text(task))),
      { ...screen, width: undefined },
    );
  }
  const figures = columns.filter((column) => column !== COLUMNS.task && column !== COLUMNS.agent);
  const rows = tasks.map((task) => [
    ...figures.map(({ text }) => text(task)),
    { text: `${shortTaskId(task.id)} on ${task.agent}`, colour: 'cyan' as const },
  ]);
  return renderTable([...figures.map(({ head }) => head), 'TASK'], rows, screen);
}

/** A line for each reason why some tasks have no statistics. */
export const describeMissing = (tasks: readonly TaskUsage[]): string[] =>
  [...groupBy(tasks, ({ missing }) => missing)].flatMap(([why, group]) =>
    why ? [printable(`No statistics for ${plural(group.length, 'task')}: ${why}`)] : [],
  );
