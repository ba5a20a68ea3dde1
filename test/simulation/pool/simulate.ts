import { collect } from '../../../lib/collect/collect.js';
import { readConfig } from '../../../lib/config/config.js';
import { runPool } from '../../../lib/pool/pool.js';
import { chanceFrom } from '../chance.js';
import { Court } from '../court.js';
import { VARIABLES } from '../endpoints.js';
import { virtualClock } from '../virtual-clock.js';
import { MINUTE } from '../world.js';
import { appEvents, clusterEvents, operatorEvents } from './events.js';
import { Judge } from './judge.js';
import { startProcess } from './process.js';
import { Site } from './site.js';

const FAULTY_MINUTES = 170;
/** Long enough for the slowest drain to stall, and to be undone. */
const CALM_MINUTES = 90;
/** On Marathon 1.7 and its Mesos, the pool can only grow. */
const VERSIONS = ['1.7', '1.10', '1.11', '1.10', '1.11', '1.10', '1.11', '1.10'];

/** Drives the real pass and the real pool through tides of load, with faults and then without. */
export async function simulatePool(seed) {
  const chance = chanceFrom(seed);
  const clock = virtualClock(Date.UTC(2026, 2, 2));
  chance.faultiness = chance.pick([0.5, 1, 2]);
  const site = new Site(clock, chance, VERSIONS[seed % VERSIONS.length]);
  const court = new Court(site);
  court.counts = { crashes: 0 };
  const judge = new Judge(site, court);
  const config = readConfig({
    ...VARIABLES,
    PACER_AGENT_GROUPS: site.group.name,
    PACER_AGENT_SCALING: 'all',
    PACER_SURVIVE: chance.pick(['agent', 'none', site.group.zones.length > 1 ? 'zone' : 'agent']),
  });

  function happen(events, share = 1) {
    for (const [probability, act] of events) if (chance.fault(probability * share)) act();
  }
  const stage = { site, court, judge, config, meanwhile: () => happen(ofApps, 0.03) };
  const command = (run) => void run(startProcess(stage).context).catch(() => {});
  const ofApps = appEvents(stage);
  const events = [...ofApps, ...clusterEvents(stage), ...operatorEvents(stage, command)];

  const requireOutsideCause = (error) =>
    court.require(
      /Marathon at|DynamoDB table|lease ran out/.test(error.message),
      'a pass throws only over Marathon or the store',
      error.stack,
    );
  let passes = 0;
  async function pass() {
    passes++;
    const { report } = await collect(startProcess(stage).context, {});
    for (const app of report.apps) court.noteReport(app);
  }
  function pool() {
    const { context, groups } = startProcess(stage);
    return runPool(context, groups);
  }
  /** An event now and then comes twice, or not at all. */
  function start(run, latest) {
    const times = chance.fault(0.05) ? chance.pick([0, 2, 2]) : 1;
    for (let time = 0; time < times; time++) {
      void clock.sleep(chance.whole(0, latest)).then(run).catch(requireOutsideCause);
    }
  }

  let isOver = false;
  async function schedule() {
    // The load falls, rises while the pool shrinks, and falls again as the faults end.
    const tides = new Map([
      [chance.whole(2, 10), chance.between(0.3, 0.6)],
      [chance.whole(60, 120), chance.between(0.9, 1.4)],
      [chance.whole(140, 160), chance.between(0.3, 0.9)],
    ]);
    for (let minute = 0; minute < FAULTY_MINUTES + CALM_MINUTES; minute++) {
      if (tides.has(minute)) site.setTide(tides.get(minute));
      if (minute === FAULTY_MINUTES) {
        site.endTroubles();
        judge.calmFrom = clock.now();
      }
      site.update();
      happen(events);
      judge.watch();
      start(pass, 30_000);
      // It ends within its minute, so no operator acts between its last look and its call.
      start(pool, 8000);
      await clock.sleep(MINUTE);
    }
    isOver = true;
  }
  void schedule();
  await clock.runUntil(() => isOver || court.violations.length > 0);

  if (isOver) judge.requireSettled();
  return court.verdict(passes);
}
