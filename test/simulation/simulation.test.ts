import { expect, it } from 'vitest';
import { simulateFleet } from './fleet.js';
import { RUNS } from './runs.js';
import { SCENARIOS } from './scenarios.js';

/** Every fleet stages these, so a Pacer that misjudges room or never moves an app fails each one. */
const IN_EVERY_FLEET = [
  'an overloaded app with room grows within five minutes',
  'nothing is ordered that cannot fit',
  'every app grows to its need',
  'every app comes down to its need (target)',
  'every app comes down to its need (predictive)',
  'every app comes down to its need (seasonal)',
];

it.each([4, 5, 7])('a fleet of 8 apps keeps every rule (seed %i)', async (seed) => {
  const { violations, applied } = await simulateFleet(seed, 8);
  expect(violations).toEqual([]);
  expect(IN_EVERY_FLEET.filter((check) => !applied[check])).toEqual([]);
});

it.each(SCENARIOS.map(([name], seed) => [name, seed]))(
  '%s (npm run soak -- --kind scenarios --seed %i)',
  async (_name, seed) => expect((await RUNS.scenarios(seed)).violations).toEqual([]),
);
