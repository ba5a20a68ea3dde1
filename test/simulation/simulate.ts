import { readConfig } from '../../lib/config/config.js';
import { ALL_VERSIONS } from '../model/versions.js';
import { chanceFrom } from './chance.js';
import { COINCIDENCE_MINUTES, stageCoincidence } from './coincidences.js';
import { Court } from './court.js';
import { VARIABLES } from './endpoints.js';
import { finishBlueGreen, makeMischief } from './mischief.js';
import { runPass } from './pass.js';
import { requireSettled } from './settled.js';
import { virtualClock } from './virtual-clock.js';
import { drawTiming, workerEvents } from './workers.js';
import { MINUTE, World } from './world.js';

const FAULTY_MINUTES = 400;
const CALM_FROM = FAULTY_MINUTES + COINCIDENCE_MINUTES;
/** Long enough for the longest fault to end, and for windows and steps after it. */
const CALM_MINUTES = 100;

const config = readConfig(VARIABLES);

function drawWorker(chance, { signal = chance.pick(['cpu', 'http', 'uwsgi', 'sqs', 'wait']) }) {
  return { signal, stopsIdle: true, ...drawTiming(chance, signal, FAULTY_MINUTES) };
}

/** Drives the real pass for about two apps. The same seed gives the same run, and seeds take the versions in turn. */
export async function simulate(seed, { workers = false } = {}) {
  const chance = chanceFrom(seed);
  const clock = virtualClock(Date.UTC(2026, 2, 2));
  const world = new World(clock, chance, ALL_VERSIONS[seed % ALL_VERSIONS.length]);
  const court = new Court(world);
  chance.faultiness = chance.pick([0.5, 1, 2]);
  if (workers) world.drawSettings = (given) => drawWorker(chance, given);
  for (const id of ['/a', '/b']) world.addApp(id);
  const anyMischief = makeMischief(world, workers ? workerEvents(world) : []);
  // While a coincidence unfolds, only requests and passes go wrong.
  let isLeftAlone = false;
  const mischief = (share?) => (isLeftAlone ? world.update() : anyMischief(share));
  let passes = 0;
  const pass = (dryRun) => {
    passes++;
    return runPass({ court, config, mischief }, { dryRun });
  };

  let isOver = false;
  async function schedule() {
    for (let minute = 0; minute < CALM_FROM + CALM_MINUTES; minute++) {
      if (minute === FAULTY_MINUTES) {
        isLeftAlone = true;
        stageCoincidence(world);
      }
      if (minute === CALM_FROM) {
        chance.faultiness = 0;
        world.model.enforcedGroups.clear();
        finishBlueGreen(world, 'delete');
      }
      mischief();
      world.noteLoadServed();
      // An event comes anywhere within its minute, and now and then twice, late, or not at all.
      const at = chance.whole(0, 59) * 1000;
      let delays = [at];
      if (chance.fault(0.03)) delays = [];
      else if (chance.fault(0.1)) delays.push(at + chance.pick([0, 100, 2000, 45_000, 130_000]));
      for (const delay of delays) void clock.sleep(delay).then(() => pass(false));
      if (chance.fault(0.03)) void pass(true);
      await clock.sleep(MINUTE * (chance.fault(0.004) ? chance.whole(3, 20) : 1));
    }
    isOver = true;
  }
  void schedule();
  await clock.runUntil(() => isOver || court.violations.length > 0);

  if (isOver) requireSettled(court);
  return court.verdict(passes);
}
