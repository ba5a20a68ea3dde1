import { readConfig } from '../../lib/config/config.js';
import { ALL_VERSIONS } from '../model/versions.js';
import { beginCalm } from './calm.js';
import { chanceFrom } from './chance.js';
import { Court } from './court.js';
import { VARIABLES } from './endpoints.js';
import { requireIsolation } from './isolation.js';
import { makeMischief } from './mischief.js';
import { runPass } from './pass.js';
import { requireSettled } from './settled.js';
import { SIGNALS } from './signals.js';
import { PATTERN, recordedIds, storeEvents } from './stored.js';
import { virtualClock } from './virtual-clock.js';
import { drawTiming, workerEvents } from './workers.js';
import { MINUTE, World } from './world.js';

const FAULTY_MINUTES = 60;
const CALM_MINUTES = 50;
const AGENT_CPUS = 16;
/** About what an app needs. */
const CPUS_AN_APP = 4.5;
/** From Marathon 1.11, a GROUP_BY without a number launches nothing. */
const constraintsOf = ({ traits }) => [
  ['hostname', 'UNIQUE'],
  traits.hasGroupQuotas ? ['rack', 'GROUP_BY', '3'] : ['rack', 'GROUP_BY'],
  ['rack', 'LIKE', 'a|b'],
  ['hostname', 'MAX_PER', '2'],
];
const JUMPS = [1440, 90, -90, -1440].map((minutes) => minutes * MINUTE);

function addAnyApp(world, signals) {
  const { chance } = world;
  const from = chance.whole(0, FAULTY_MINUTES - 20);
  const signal = chance.pick(signals);
  world.addApp(`/${chance.pick(['team', 'shop', 'shop', 'jobs'])}/app-${++world.serial}`, {
    signal,
    stopsIdle: chance.of(0.25),
    ...drawTiming(chance, signal, FAULTY_MINUTES),
    cpus: chance.pick([0.5, 1, 1, 2]),
    priority: chance.pick(['high', 'normal', undefined, 'low', 'low']),
    shadow: chance.of(0.06),
    constraint: chance.of(0.25) ? chance.pick(constraintsOf(world.model)) : undefined,
    readiness: chance.of(0.15) ? chance.whole(10, 200) * 1000 : undefined,
    floor: chance.of(0.15) ? { from, to: from + chance.whole(5, 20), min: 3 } : undefined,
  });
}

/** The pattern covers these, and would raise them to its `min`. */
function addAppsToLeaveAlone({ model, stored }) {
  stored.set(PATTERN, { values: { min: 2, max: 9 } });
  model.addApp({
    id: '/team/database',
    cpus: 0.5,
    container: { volumes: [{ persistent: { size: 1 } }] },
  });
  model.addApp({ id: '/team/by-hand', cpus: 0.5, labels: { PACER_MANAGED: 'false' } });
}

/** Small fleets are the more common. */
const drawSize = (chance) => Math.round(20 * 10 ** (chance.between(0, 1) ** 2));

function setUp(seed, size) {
  const chance = chanceFrom(seed);
  const clock = virtualClock(Date.UTC(2026, 2, 2));
  const drawn = drawSize(chance);
  const apps = size ?? drawn;
  const length = Math.ceil((apps * CPUS_AN_APP * chance.pick([0.8, 1, 1.2, 2])) / AGENT_CPUS);
  const agents = Array.from({ length }, (_, index) => ({
    cpus: AGENT_CPUS,
    attributes: { rack: 'abc'[index % 3] },
  }));
  const world = new World(clock, chance, ALL_VERSIONS[seed % ALL_VERSIONS.length], agents);
  const maxDeployments = chance.pick([3, 10, 25]) + Math.floor(apps / 10);
  const court = new Court(world, { isFleet: true, maxDeployments });
  chance.faultiness = chance.pick([0.3, 0.6, 1]);
  // In some fleets most apps share one source.
  const signals = [
    ...Object.keys(SIGNALS),
    ...Array(chance.pick([0, 0, 30])).fill(chance.pick(['prometheus', 'sqs'])),
  ];
  addAppsToLeaveAlone(world);
  while (world.apps.size < apps) addAnyApp(world, signals);
  const mischief = makeMischief(world, [
    ...storeEvents(world, court),
    ...workerEvents(world),
    [0.02, () => addAnyApp(world, signals)],
    [0.02, () => world.apps.size > 10 && world.remove(chance.pick([...world.apps.values()]))],
  ]);
  const config = readConfig({ ...VARIABLES, PACER_MAX_DEPLOYMENTS: String(maxDeployments) });
  return { court, config, mischief };
}

/** Drives the real pass for 20 to 200 apps on shared agents, or for `size` apps. */
export async function simulateFleet(seed, size?) {
  const run = setUp(seed, size);
  const { court, config, mischief } = run;
  const { world, clock } = court;
  const { chance } = world;
  const outageAt = seed % 3 === 0 ? chance.whole(20, 35) : undefined;
  const isBroken = () => court.violations.length > 0;
  let passes = 0;

  for (let minute = 0; minute < FAULTY_MINUTES + CALM_MINUTES && !isBroken(); minute++) {
    if (minute === FAULTY_MINUTES) void beginCalm(world, minute);
    if (minute === outageAt) world.outage = { from: clock.now(), until: clock.now() + 12 * MINUTE };
    if (minute % 25 === 10) await requireIsolation(court, config, minute === 10 ? 0.85 : 0.5);
    mischief();
    world.noteLoadServed();
    const delays = chance.fault(0.02) ? [] : [chance.whole(1, 5) * 1000];
    if (chance.fault(0.05)) delays.push(chance.pick([2000, 45_000]));
    for (const delay of delays) {
      const ahead = chance.fault(0.02) ? chance.pick(JUMPS) : 0;
      void clock.sleep(delay).then(() => runPass(run, { ahead }));
      passes++;
    }
    let isOver = false;
    void clock.sleep(MINUTE).then(() => {
      isOver = true;
    });
    await clock.runUntil(() => isOver || isBroken());
  }

  if (!isBroken()) {
    requireSettled(court);
    const gone = recordedIds(court.items).filter((id) => !world.model.app(id));
    court.require(
      gone.length === 0,
      "a gone app's record is removed",
      `${gone} is gone, and still recorded`,
    );
  }
  return court.verdict(passes);
}
