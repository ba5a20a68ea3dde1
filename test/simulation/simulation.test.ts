import { expect, it } from 'vitest';
import { simulateFleet } from './fleet.js';
import { INCIDENTS, simulateIncident } from './incidents.js';
import { simulate } from './simulate.js';

const VERSION_SEEDS = [1, 2, 3];

it.each(VERSION_SEEDS)(
  '500 passes keep every rule (npm run soak -- --kind small --seed %i)',
  async (seed) => {
    const { violations, passes, orders, crashes } = await simulate(seed);
    expect(violations).toEqual([]);
    expect(passes).toBeGreaterThan(450);
    expect(Math.min(orders, crashes)).toBeGreaterThan(0);
  },
);

it.each([2])('workers keep every rule (npm run soak -- --kind workers --seed %i)', async (seed) => {
  const { violations, stoppedByName } = await simulate(seed, { workers: true });
  expect(violations).toEqual([]);
  expect(stoppedByName).toBeGreaterThan(0);
});

it.each([4, 5, 9])('a fleet of 20 apps keeps every rule (seed %i)', async (seed) => {
  const { violations, appPasses, orders } = await simulateFleet(seed, 20);
  expect(violations).toEqual([]);
  expect(appPasses).toBeGreaterThan(1500);
  expect(orders).toBeGreaterThan(20);
});

it.each(INCIDENTS.map(([name], seed) => [name, seed]))(
  '%s does no harm (npm run soak -- --kind incidents --seed %i)',
  async (_name, seed) => expect((await simulateIncident(seed)).violations).toEqual([]),
);

it('replays exactly from its seed', async () =>
  expect(await simulateFleet(11, 3)).toEqual(await simulateFleet(11, 3)));
