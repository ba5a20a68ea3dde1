import { expect, it } from 'vitest';
import { simulateFleet } from './fleet.js';
import { INCIDENTS, RUNS } from './runs.js';

it.each([1, 2, 3])(
  '500 passes keep every rule (npm run soak -- --kind small --seed %i)',
  async (seed) => {
    const { violations, passes, orders, crashes } = await RUNS.small(seed);
    expect(violations).toEqual([]);
    expect(passes).toBeGreaterThan(450);
    expect(Math.min(orders, crashes)).toBeGreaterThan(0);
  },
);

it('workers keep every rule (npm run soak -- --kind workers --seed 2)', async () => {
  const { violations, stoppedByName } = await RUNS.workers(2);
  expect(violations).toEqual([]);
  expect(stoppedByName).toBeGreaterThan(0);
});

it('the pool keeps every rule (npm run soak -- --kind pool --seed 1)', async () => {
  const { violations, tasksMoved, ended, crashes } = await RUNS.pool(1);
  expect(violations).toEqual([]);
  expect(Math.min(tasksMoved, ended, crashes)).toBeGreaterThan(0);
});

it('a fleet of 20 apps keeps every rule', async () => {
  const { violations, appPasses, orders } = await simulateFleet(9, 20);
  expect(violations).toEqual([]);
  expect(appPasses).toBeGreaterThan(1500);
  expect(orders).toBeGreaterThan(20);
});

it.each(INCIDENTS.map(([name], seed) => [name, seed]))(
  '%s does no harm (npm run soak -- --kind incidents --seed %i)',
  async (_name, seed) => expect((await RUNS.incidents(seed)).violations).toEqual([]),
);

it('replays exactly from its seed', async () =>
  expect(await simulateFleet(11, 3)).toEqual(await simulateFleet(11, 3)));
