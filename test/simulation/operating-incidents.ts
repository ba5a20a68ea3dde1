// Incidents that come of schedules, of what people do, and of how Pacer is run.
import { scheduleOf } from './labels.js';
import { isNearNeed, isOverloaded, POLICIES } from './scene.js';
import { MINUTE } from './world.js';

/** More than the ten apps that make an outage. */
const MANY = 12;

const addMany = (scene, name, instances, fields = {}) =>
  Array.from({ length: MANY / POLICIES.length }, () =>
    scene.addApps(name, instances, fields),
  ).flat();

/** The new schedule's hours cover the moment at which the owner stopped the app. */
async function scheduleAfterSuspension(scene) {
  const stopped = [
    ...scene.addApps('stopped', 3),
    scene.addApp('worker', 3, { signal: 'sqs', min: 0 }),
  ];
  const running = scene.addApps('running', 3);
  await scene.play(10);
  for (const app of stopped) scene.world.scale(app, 0);
  const before = await scene.play(scene.chance.whole(2, 15));
  const ceiling = { from: 5, to: scene.minute + 10, max: 0 };
  for (const app of [...stopped, ...running]) {
    scene.store(app, { values: { schedule: scheduleOf({ ceiling }) } });
    app.ceiling = ceiling;
  }
  const night = await scene.play(10);
  const day = await scene.play(10);
  const isStopped = ({ instances }) => instances === 0;
  for (const app of stopped) {
    const rows = [before, night, day].flatMap((rowsOf) => rowsOf(app));
    scene.always('an app that its owner stopped is never started', app, rows, isStopped);
  }
  for (const app of running) {
    scene.always('an app sleeps through its night', app, night(app), isStopped);
    scene.always('Pacer wakes what it put to sleep', app, day(app), (row) => !isStopped(row));
  }
}

/** Many apps reach their ceiling together. Two others then need fewer, and nothing may hold them. */
async function nightCeiling(scene, max = 1) {
  const ceiling = { from: 20, to: 40, max };
  // A balancer counts no requests for an app that has no tasks.
  const apps = addMany(scene, 'dev', 10, { ceiling, signal: max === 0 ? 'haproxy' : 'cpu' });
  const others = scene.addApps('web', 10);
  await scene.play(ceiling.from);
  for (const app of others) app.share = 0.55;
  const night = await scene.play(ceiling.to - ceiling.from, (elapsed) => {
    if (max === 0 && elapsed === 1) for (const app of apps) app.share = 0;
  });
  for (const app of apps) app.share = 1;
  const day = await scene.play(9);
  for (const app of apps) {
    scene.always('a ceiling applies', app, night(app).slice(1), (row) => row.instances === max);
    const isUnmarked = (row) => !row.outageDeclared && !row.troubles.includes('collapsed');
    scene.always('a ceiling is no outage', app, [...night(app), ...day(app)], isUnmarked);
    if (max === 0) continue;
    const isBack = ({ instances }) => instances >= Math.min(10, night(app)[0].before);
    scene.always('an app goes back at once after its ceiling', app, day(app).slice(1, 3), isBack);
  }
  for (const app of others) {
    const hasShrunk = ({ instances }) => instances <= 8;
    scene.always("others' ceilings hold no app", app, night(app).slice(-5), hasShrunk);
  }
}

/** The cluster is full, and a queue grows while all requests stay away. */
async function outageInFullCluster(scene) {
  const low = scene.addApps('batch', 8, { priority: 'low' });
  const apps = [...addMany(scene, 'web', 3), ...low];
  const worker = scene.addApp('worker', 3, { signal: 'sqs' });
  await scene.play(20);
  scene.fillCluster();
  for (const app of apps) app.share = 0.02;
  const full = await scene.play(4);
  worker.share = 2;
  const outage = await scene.play(15);
  for (const app of apps) app.share = 1;
  const after = await scene.play(22);
  const lacksRoom = !full(worker).at(-1).hasRoom && isOverloaded(outage(worker)[0]);
  for (const app of low) {
    const rows = lacksRoom ? outage(app) : [];
    scene.always('nobody gives way in an outage', app, rows, (row) => row.instances >= row.before);
  }
  scene.always(
    'way is given after an outage',
    worker,
    after(worker).slice(-1),
    (row) => !isOverloaded(row),
  );
}

/** With two passes a minute, an interval is a pass that moves the count, and the pass after it. */
function intervalsOf(rows) {
  const passes = rows.flatMap((row) => [
    { ...row, instances: row.afterFirstPass },
    { ...row, before: row.afterFirstPass },
  ]);
  const intervals = [];
  for (let at = 0; at + 1 < passes.length; at++) {
    const { before, instances } = passes[at];
    if (before !== instances) intervals.push({ ...passes[++at], before });
  }
  return intervals;
}

async function twoPacers(scene) {
  const { chance } = scene;
  const first = chance.whole(1, 25) * 1000;
  scene.passTimes = [first, first + MINUTE / 2];
  const shrinking = scene.addApps('shrinking', 30, { signal: chance.pick(['cpu', 'http']) });
  const growing = scene.addApps('growing', 4, { signal: 'prometheus' });
  // With noise, a fall this deep can pass for a collapse, which has incidents of its own.
  for (const app of shrinking) scene.store(app, { values: { collapse_hold: '0s' } });
  await scene.play(15);
  for (const app of shrinking) app.share = 0.4;
  for (const app of growing) app.share = 9;
  const rows = await scene.play(45);
  const isOneStep = ({ before, instances }) =>
    instances >= before - Math.max(1, Math.floor(0.3 * before + 1e-9)) &&
    instances <= before + Math.max(4, before);
  for (const app of [...shrinking, ...growing]) {
    scene.always('a step is for an interval', app, intervalsOf(rows(app)), isOneStep);
    const hasArrived = (row) => !isOverloaded(row) && isNearNeed(app, row);
    scene.always('two Pacers reach the need', app, rows(app).slice(-1), hasArrived);
  }
}

/** The owner's release lands and ends just before Pacer's order does. The new tasks never start. */
async function releaseBeforeOrder(scene) {
  const { world } = scene;
  const apps = scene.addApps('web', 4);
  await scene.play(15);
  const overtaken = new Set();
  scene.beforeRequest = ({ method, path }) => {
    const app = apps.find(({ id }) => method === 'PUT' && path.split('?')[0].endsWith(id));
    if (!app || overtaken.has(app)) return;
    app.startup = 0;
    world.redeploy(app, {});
    world.update();
    app.startup = Infinity;
    if (!app.deployment) overtaken.add(app);
  };
  for (const app of apps) app.share = 1.35;
  const rows = await scene.play(22);
  for (const app of apps) {
    const orderedAt = rows(app).findIndex(({ before, instances }) => instances > before);
    const stuck = overtaken.has(app) && rows(app)[orderedAt]?.deployment;
    const late = stuck ? rows(app).slice(orderedAt + 16) : [];
    scene.always(
      'an overtaken scale-out is released',
      app,
      late,
      (row) => row.deployment !== stuck,
    );
  }
}

async function timedMinAtNight(scene) {
  const { chance, world } = scene;
  const ceiling = { from: 10, to: 60, max: chance.pick([0, 2]) };
  const apps = scene.addApps('web', 4, { ceiling, usual: 1.2 });
  await scene.play(20);
  const min = chance.whole(3, 20);
  const timed = { min, ...(chance.of(0.5) && { max: 40 }), until: world.clock.now() + 15 * MINUTE };
  for (const app of apps) scene.store(app, { timed });
  const peak = await scene.play(15);
  const after = await scene.play(10);
  for (const app of apps) {
    scene.always('a timed min beats a ceiling', app, peak(app), (row) => row.instances >= min);
    const isUnderCeiling = ({ instances }) => instances <= ceiling.max;
    scene.always('a ceiling outlasts a timed min', app, after(app).slice(1), isUnderCeiling);
  }
}

/** Apps that Pacer can't help, beside one that needs no help. */
async function helplessOverload(scene) {
  const { world } = scene;
  const [paused, stuck, neverStarting, sound] = ['paused', 'stuck', 'never-starting', 'sound'].map(
    (name) => scene.addApps(name, 4),
  );
  await scene.play(15);
  for (const app of [...paused, ...sound]) {
    scene.store(app, { pausedUntil: world.clock.now() + 120 * MINUTE });
  }
  for (const app of [...stuck, ...neverStarting]) app.startup = Infinity;
  for (const app of stuck) world.redeploy(app, {});
  const helpless = [...paused, ...stuck, ...neverStarting];
  for (const app of helpless) app.share = scene.chance.between(1.7, 3);
  const rows = await scene.play(40);
  for (const app of helpless) {
    const long = rows(app).filter(
      (_, at, all) => at > 16 && all.slice(at - 16, at + 1).every(isOverloaded),
    );
    scene.always('a long overload is trouble', app, long, ({ troubles }) => troubles.length > 0);
  }
  for (const app of sound) {
    scene.always(
      'a pause alone is no trouble',
      app,
      rows(app),
      ({ troubles }) => troubles.length === 0,
    );
  }
}

export const OPERATING_INCIDENTS = {
  scheduleAfterSuspension,
  nightCeiling,
  nightAsleep: (scene) => nightCeiling(scene, 0),
  outageInFullCluster,
  twoPacers,
  releaseBeforeOrder,
  timedMinAtNight,
  helplessOverload,
};
