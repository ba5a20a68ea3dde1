import { simulateFleet } from './fleet.js';
import { simulateIncident } from './incidents.js';
import { simulate } from './simulate.js';

/** The kinds of run, each from a seed. */
export const RUNS = {
  fleet: simulateFleet,
  incidents: simulateIncident,
  small: simulate,
  workers: (seed) => simulate(seed, { workers: true }),
};
