// Times `pacer report` over a week of history in the embedded store.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { dailyLoad, seedHistory } from '../test/support/history.js';
import { record } from './results.js';
import { seconds, timed } from './speed.js';
import { total } from './tables.js';

const WEEK = 7 * 1440;
const ROUNDS_A_SIDE = 5;

const appOf = (index) => ({
  id: `/team-${index % 20}/app-${index}`,
  passes: WEEK,
  settings: { max: '40', min: '2', cpu: '80%', shadow: 'true' },
  period: { shadow: true, memoryPeak: 700, cfsPeriods: 90_000, cfsThrottled: 900 },
  pointAt: (minute) => ({
    load: Number(dailyLoad(minute + 7 * index, 2, 5 + (index % 20)).toFixed(4)),
    instances: 32,
  }),
});

/** Stores a week of `count` apps, and calls `use` with a function that times their report. */
async function withHistory(count, use) {
  const env = { PACER_STATE_DIR: mkdtempSync(join(tmpdir(), 'pacer-bench-')) };
  async function timeReport() {
    const result = await timed(['dist/cli/pacer.js', 'report', '--json', '--since', '8d'], env);
    const whole = JSON.parse(result.output).apps.filter(
      ({ hours, replayedCpuHours }) => hours === WEEK / 60 && replayedCpuHours > 0,
    );
    if (whole.length !== count) throw new Error(`replayed ${whole.length} apps of ${count}`);
    return result;
  }
  try {
    await seedHistory(env, [...Array(count).keys()].map(appOf));
    return await use(timeReport);
  } finally {
    rmSync(env.PACER_STATE_DIR, { recursive: true });
  }
}

/** A host's speed drifts, so the small report runs as long as the large one, half on each side. */
async function compare(timeSmall, timeLarge) {
  const times = [];
  for (let round = 0; round < ROUNDS_A_SIDE; round++) times.push((await timeSmall()).ms);
  const large = await timeLarge();
  for (let round = 0; round < ROUNDS_A_SIDE; round++) times.push((await timeSmall()).ms);

  const small = total(times) / times.length;
  const range = `from ${seconds(Math.min(...times))} to ${seconds(Math.max(...times))}`;
  record('Report of 100 apps over seven days, seconds', small / 1000, 10, range);
  record('10 times the apps: times the time', large.ms / small, 12, seconds(large.ms));
  record('The same: memory, GB', large.bytes / 1e9, 1, '');
}

export const REPORT = {
  report: () => withHistory(100, (small) => withHistory(1000, (large) => compare(small, large))),
};
