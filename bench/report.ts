// Times `pacer report` on the embedded store, at its usual size and at ten times that.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DAY, startOfDay, systemClock } from '../lib/base/clock.js';
import { dateOf } from '../lib/base/format.js';
import { readConfig } from '../lib/config/config.js';
import { openStore } from '../lib/store/open.js';
import { Table } from '../lib/store/table.js';
import { totalItem } from '../lib/store/totals.js';
import { dailyLoad, seedHistory } from '../test/support/history.js';
import { record } from './results.js';
import { seconds, timed } from './speed.js';
import { total } from './tables.js';

const ROUNDS_A_SIDE = 3;

const idOf = (index) => `/team-${index % 20}/app-${index}`;

/** One-minute passes of apps in shadow, which the report replays. */
const history = (apps, days) => ({
  apps,
  hours: days * 24,
  args: ['--since', '30d'],
  seed: (env) =>
    seedHistory(
      env,
      Array.from({ length: apps }, (_, index) => ({
        id: idOf(index),
        passes: days * 1440,
        settings: { max: '40', min: '2', cpu: '80%', shadow: 'true' },
        period: { shadow: true, cpuPeak: 0.4, cfsPeriods: 90_000, cfsThrottled: 900 },
        pointAt: (minute) => ({
          load: Number(dailyLoad(minute + 7 * index, 2, 5 + (index % 20)).toFixed(4)),
          instances: 32,
        }),
      })),
    ),
});

const dayOf = (count) => ({
  instanceHours: 24 * count,
  cpuHours: 12 * count,
  gibHours: 24 * count,
});
const DAY_TOTAL = {
  used: dayOf(7),
  baseline: dayOf(12),
  replayed: dayOf(7),
  one: dayOf(1),
  oneWhileRunning: dayOf(1),
  peakInstances: 9,
  hoursAtMax: 0,
  shadow: false,
};

/** Daily totals up to yesterday, reported by team. */
function totals(apps, days) {
  const first = startOfDay(Date.now()) - days * DAY;
  async function seed(env) {
    const store = await openStore(readConfig(env), 'write');
    const table = new Table(store, systemClock, Date.now() + DAY);
    for (let day = first; day < first + days * DAY; day += DAY) {
      const itemOf = (_, app) => totalItem(idOf(app), day, { ...DAY_TOTAL, team: `t${app % 20}` });
      await table.putMany(Array.from({ length: apps }, itemOf));
    }
    await store.close();
  }
  return { apps, hours: days * 24, args: ['--from', dateOf(first), '--by', 'team'], seed };
}

/** Fills a store, and calls `use` with a function that times its report. */
async function withStore({ apps, hours, args, seed }, use) {
  const env = { PACER_STATE_DIR: mkdtempSync(join(tmpdir(), 'pacer-bench-')) };
  async function timeReport() {
    const result = await timed(['dist/cli/pacer.js', 'report', '--json', ...args], env);
    const whole = JSON.parse(result.output).apps.filter(
      (app) => Math.abs(app.hours - hours) < 1 && app.replayedCpuHours > 0,
    );
    if (whole.length !== apps) throw new Error(`reported ${whole.length} apps of ${apps} whole`);
    return result;
  }
  try {
    await seed(env);
    return await use(timeReport);
  } finally {
    rmSync(env.PACER_STATE_DIR, { recursive: true });
  }
}

/** A host's speed drifts, so the small report runs on both sides of the large one. */
const compare = (what, usual, tenfold) =>
  withStore(usual, (timeSmall) =>
    withStore(tenfold, async (timeLarge) => {
      const times = [];
      for (let round = 0; round < ROUNDS_A_SIDE; round++) times.push((await timeSmall()).ms);
      const large = await timeLarge();
      for (let round = 0; round < ROUNDS_A_SIDE; round++) times.push((await timeSmall()).ms);

      const small = total(times) / times.length;
      const detail = `${seconds(small)}, then ${seconds(large.ms)} and ${(large.bytes / 1e9).toFixed(2)} GB`;
      record(`${what}: times the time`, large.ms / small, 12, detail);
    }),
  );

export const REPORT = {
  async report() {
    await compare('A week of history, 100 apps to 1,000', history(100, 7), history(1000, 7));
    await compare('History of 100 apps, 3 days to 30', history(100, 3), history(100, 30));
  },
  async reportByTeam() {
    await compare('A month of totals, 500 apps to 5,000', totals(500, 30), totals(5000, 30));
    await compare('Totals of 500 apps, 40 days to 400', totals(500, 40), totals(500, 400));
  },
};
