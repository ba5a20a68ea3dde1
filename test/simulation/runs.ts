import { simulateFleet } from './fleet.js';
import { LOAD_INCIDENTS } from './load-incidents.js';
import { OPERATING_INCIDENTS } from './operating-incidents.js';
import { simulatePool } from './pool/simulate.js';
import { SCENARIOS } from './scenarios.js';
import { playScene } from './scene.js';
import { simulate } from './simulate.js';

export const INCIDENTS = Object.entries({ ...LOAD_INCIDENTS, ...OPERATING_INCIDENTS });

/** The kinds of run, each from a seed. */
export const RUNS = {
  fleet: simulateFleet,
  incidents: (seed) => playScene(INCIDENTS, seed),
  pool: simulatePool,
  small: simulate,
  workers: (seed) => simulate(seed, { workers: true }),
  scenarios: (seed) => playScene(SCENARIOS, seed),
};
