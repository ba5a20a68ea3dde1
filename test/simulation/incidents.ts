import { ALL_VERSIONS } from '../model/versions.js';
import { chanceFrom } from './chance.js';
import { LOAD_INCIDENTS } from './load-incidents.js';
import { OPERATING_INCIDENTS } from './operating-incidents.js';
import { Scene } from './scene.js';
import { virtualClock } from './virtual-clock.js';
import { World } from './world.js';

export const INCIDENTS = Object.entries({ ...LOAD_INCIDENTS, ...OPERATING_INCIDENTS });

const AGENTS = Array(4).fill({ cpus: 128 });

/** Drives the real pass through one incident. Seeds take the incidents in turn, and each meets every version. */
export async function simulateIncident(seed) {
  const [, incident] = INCIDENTS[seed % INCIDENTS.length];
  const turn = Math.floor(seed / INCIDENTS.length) + (seed % INCIDENTS.length);
  const clock = virtualClock(Date.UTC(2026, 2, 2));
  const world = new World(
    clock,
    chanceFrom(seed),
    ALL_VERSIONS[turn % ALL_VERSIONS.length],
    AGENTS,
  );
  const scene = new Scene(world);
  let isOver = false;
  const played = incident(scene).finally(() => {
    isOver = true;
  });
  await Promise.all([played, clock.runUntil(() => isOver)]);
  const { court, passes, judged } = scene;
  court.require(judged > 0, 'an incident is judged', incident.name);
  return { passes, judged, ...court.counts, violations: court.violations };
}
