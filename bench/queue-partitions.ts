// Whether a queue that feeds only three workers is told from one whose workers are merely slow.
import { runQueue } from './queue-model.js';
import { printTable, total } from './tables.js';

const [BEFORE, AFTER, MAX] = [60, 360, 24];
const SEEDS = Array.from({ length: 20 }, (_, index) => 88_675_123 + index * 15_485_863);
const GOAL = ['sqs_wait=60s', 'sqs_job_time=10s'];
const ROWS = [
  ['fifo', GOAL],
  ['lag and rate', GOAL],
  ['lag', GOAL],
  ['lag', ['sqs=7']],
];

/** For each seed, the counts after the load has gone from 2 workers to `load`. */
function countsAfter(load, model) {
  const loads = [...Array(BEFORE).fill(2), ...Array(AFTER).fill(load)];
  return SEEDS.map((seed) =>
    runQueue({ loads, seed, jobTime: 10, startup: 2, max: MAX, ...model }).counts.slice(BEFORE),
  );
}

function withThreePartitions(load, model) {
  const runs = countsAfter(load, { ...model, partitionsAt: () => 3 });
  const mean = total(runs.map(total)) / runs.length / AFTER;
  return `${mean.toFixed(1)}, ${runs.filter((counts) => counts.includes(MAX)).length} at max`;
}

function withSlowWorkers(factor, model) {
  const minutes = countsAfter(20, { ...model, jobTime: 10 * factor })
    .map((counts) => counts.findIndex((count) => count >= 20))
    .map((minute) => (minute < 0 ? Infinity : minute))
    .sort((a, b) => a - b);
  return `${minutes[minutes.length / 2]}, ${minutes.at(-1)}`;
}

export function printPartitions() {
  console.log(`\nThree partitions: mean instances, and runs of ${SEEDS.length} that reach max`);
  console.log('Slow workers: median and most minutes until the 20 that are needed\n');
  printTable(
    [
      'Source',
      'Settings',
      'Work for 3.3',
      'Work for 5',
      'As set',
      '3 times slower',
      '10 times slower',
    ],
    ROWS.map(([source, pairs]) => [
      source,
      pairs.join(' '),
      ...[3.3, 5].map((load) => withThreePartitions(load, { source, pairs })),
      ...[1, 3, 10].map((factor) => withSlowWorkers(factor, { source, pairs })),
    ]),
  );
}
