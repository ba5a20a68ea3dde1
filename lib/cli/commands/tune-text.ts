import { percent } from '../../base/format.js';
import { groupBy } from '../../base/lists.js';
import { pacerCommand } from '../../base/text.js';
import { describeModel, precisePercent, runName } from '../../replay/describe.js';
import { cheapestFixed } from '../../replay/model.js';
import type { Setup } from '../../replay/setup.js';
import type { SweepPoint } from '../../replay/sweep.js';
import { cheapestWithin } from '../../replay/sweep.js';
import type { Entry } from '../../settings/entry.js';
import { canonical } from '../../settings/entry.js';
import type { Screen } from '../table.js';
import { paint, paragraph } from '../table.js';
import { renderScores } from './replay-text.js';

type Tuning = {
  points: readonly SweepPoint[];
  /** The share of the load that may go unserved. */
  budget: number;
  best?: SweepPoint;
  command?: string;
};

const HEIGHT = 14;
const LABEL_WIDTH = 11;
/** The powers of ten that the axis of unserved load runs between. */
const LOWEST_POWER = -5;
const HIGHEST_POWER = -1;
const MARKS = {
  target: { letter: 'o', colour: 'cyan' },
  predictive: { letter: 'x', colour: 'green' },
  seasonal: { letter: '+', colour: 'magenta' },
} as const;

export function renderTuning({ trace, model }: Setup, tuning: Tuning, screen: Screen): string {
  const { points, budget, command } = tuning;
  const cheapestOfEachPolicy = [...groupBy(points, ({ policy }) => policy).values()].flatMap(
    (ofPolicy) => cheapestWithin(ofPolicy, budget) ?? [],
  );
  const fixed = cheapestFixed(trace, model, budget);
  const scores = [
    ...cheapestOfEachPolicy.map((point) => ({ name: runName(point), ...point })),
    { name: `fixed at ${fixed.count}`, ...fixed },
  ];
  const parts = [
    paragraph(`${describeModel(trace, model)}.`, screen),
    renderCurve(tuning, screen),
    renderScores(scores, screen),
  ];
  if (command) {
    parts.push(
      `The cheapest settings (*) that leave at most ${precisePercent(budget)} unserved:`,
      `  ${command}`,
    );
  }
  return parts.join('\n\n');
}

/** Cost against unserved load, with one mark for each run. Lower and further left is better. */
function renderCurve({ points, budget, best }: Tuning, screen: Screen): string {
  const width = Math.min(screen.width ?? 80, 100) - LABEL_WIDTH - 3;
  const columnsPerPower = (width - 1) / (HIGHEST_POWER - LOWEST_POWER);
  function columnOf(share: number): number {
    const power = Math.min(HIGHEST_POWER, Math.max(LOWEST_POWER, Math.log10(share)));
    return Math.round((power - LOWEST_POWER) * columnsPerPower);
  }
  const costs = points.map(({ instanceMinutes }) => instanceMinutes);
  const lowest = Math.min(...costs);
  // The most expensive runs are left off, since they would flatten the part that matters.
  const highest = Math.min(Math.max(...costs), 1.6 * (best?.instanceMinutes ?? Infinity));
  const rowOf = (cost: number): number =>
    Math.round(((highest - cost) / (highest - lowest || 1)) * (HEIGHT - 1));

  const grid = Array.from({ length: HEIGHT }, () =>
    Array<string>(width)
      .fill(' ')
      .with(columnOf(budget), paint(screen, 'dim', '┊')),
  );
  function plot(point: SweepPoint, mark: string): void {
    const cells = grid[rowOf(point.instanceMinutes)];
    if (cells) cells[columnOf(point.unservedShare)] = mark;
  }
  for (const point of points) {
    const { letter, colour } = MARKS[point.policy];
    plot(point, paint(screen, colour, letter));
  }
  if (best) plot(best, paint(screen, 'yellow', '*'));

  const whole = (cost: number): string => cost.toLocaleString('en', { maximumFractionDigits: 0 });
  const labels: Record<number, string> = { 0: whole(highest), [HEIGHT - 1]: whole(lowest) };
  let ticks = '';
  for (let power = LOWEST_POWER; power <= HIGHEST_POWER; power++) {
    ticks = ticks.padEnd(Math.min(width - 3, columnOf(10 ** power))) + precisePercent(10 ** power);
  }
  const indent = ' '.repeat(LABEL_WIDTH + 1);
  const legend = new Set(points.map(({ policy }) => `${MARKS[policy].letter} ${policy}`));
  return [
    `Instance-minutes against unserved load:   ${[...legend].join('   ')}   ┊ budget`,
    ...grid.map((cells, row) =>
      `${(labels[row] ?? '').padStart(LABEL_WIDTH)} ┤${cells.join('')}`.trimEnd(),
    ),
    `${indent}└${'─'.repeat(width)}`,
    `${indent} ${ticks}`,
  ].join('\n');
}

/**
 * The command that stores a result. The replay's default min and max must not replace the app's.
 */
export function setCommand(
  app: string,
  signal: string,
  entries: readonly Entry[],
  { policy, target }: SweepPoint,
): string {
  const given = entries
    .filter(({ key }) => key !== 'cpu' && key !== 'policy')
    .map((entry) => `${entry.key}=${canonical(entry)}`);
  return pacerCommand('set', app, `${signal}=${percent(target)}`, `policy=${policy}`, ...given);
}
