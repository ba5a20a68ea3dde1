// Incidents in which what an app's tasks show is not what the app needs.
import { isCurrent } from '../model/scheduler.js';
import { isNearNeed, isOverloaded, POLICIES } from './scene.js';
import { MINUTES_TO_COME_DOWN } from './settled.js';
import { MINUTE } from './world.js';

const isServed = (row) => !isOverloaded(row);
const isCalm = ({ troubles }) => troubles.length === 0;
const startupMinutes = ({ startup }) => Math.ceil(startup / MINUTE);

function setShare(apps, share) {
  for (const app of apps) app.share = share;
}

/** Gives the apps after half an hour or more at their usual load, and the share that is to be left of it. */
async function beforeCollapse(scene, sizes = [4, 20]) {
  const { chance } = scene;
  const signal = chance.pick(['cpu', 'cpu', 'http']);
  const apps = sizes.flatMap((instances) => scene.addApps('web', instances, { signal }));
  await scene.play(chance.whole(30, 70));
  return { apps, left: chance.pick([0, 0.1, 0.2, 0.3]) };
}

async function requireReadyForReturn(scene, apps) {
  setShare(apps, 1);
  const back = await scene.play(12);
  for (const app of apps) {
    scene.always('no overload when a collapsed load returns', app, back(app), isServed);
    scene.always('trouble ends with the collapse', app, back(app).slice(-5), isCalm);
  }
}

async function hangingDependency(scene) {
  const { apps, left } = await beforeCollapse(scene);
  setShare(apps, left);
  const away = await scene.play(scene.chance.pick([15, 45]));
  for (const app of apps) {
    scene.always('a collapse is trouble', app, away(app).slice(10), ({ troubles }) =>
      troubles.includes('collapsed'),
    );
  }
  await requireReadyForReturn(scene, apps);
}

/** The new release's tasks hang on a dependency, so the load falls as they replace the old ones. */
async function badRollout(scene) {
  const { world } = scene;
  const { apps, left } = await beforeCollapse(scene, [20]);
  for (const app of apps) {
    const upgradeStrategy = { minimumHealthCapacity: 1, maximumOverCapacity: 0.15 };
    world.model.change(app.listed, { upgradeStrategy, env: { RELEASE: 'bad' } });
  }
  const away = await scene.play(45, () => {
    for (const app of apps) {
      const serving = app.tasks.filter(world.isServing);
      app.share = 1 - ((1 - left) * serving.filter(isCurrent).length) / serving.length;
    }
  });
  for (const app of apps) {
    const afterRollout = away(app).filter(({ deployment }) => !deployment);
    scene.always(
      'a rollout collapses the load',
      app,
      afterRollout,
      (row) => row.load < app.usual / 2,
    );
  }
  await requireReadyForReturn(scene, apps);
}

async function longCollapse(scene) {
  const { apps, left } = await beforeCollapse(scene);
  setShare(apps, left);
  const away = await scene.play(scene.chance.whole(MINUTES_TO_COME_DOWN + 5, 180));
  setShare(apps, 1);
  const back = await scene.play(12);
  for (const app of apps) {
    const late = away(app).slice(MINUTES_TO_COME_DOWN);
    scene.always('an app whose load stays away comes down', app, late, (row) =>
      isNearNeed(app, row),
    );
    // The first pass sees only a part of a minute at the full load.
    const earlier = Math.min(away(app)[0].before, Math.ceil(app.usual / app.target));
    const isBack = ({ instances }) => instances >= earlier;
    scene.always('an app goes back at once', app, back(app).slice(1, 3), isBack);
    const rule = 'an overload after a long collapse lasts one start-up';
    scene.mostly(rule, app, back(app), isServed, startupMinutes(app) + 2);
  }
}

/** Each task can use one core, whatever its `cpus`. Its twin uses a core too, and could use more. */
async function oneThread(scene) {
  const { chance } = scene;
  const cpus = chance.pick([2, 4]);
  const need = chance.pick([2, 2, 3, 4, 6, 10, 10, 20]);
  const apps = scene.addApps('one-thread', need, { cpus, cores: 1 });
  const twins = [1, chance.pick([2, 10])].flatMap((size) =>
    scene.addApps('many-threads', size, { cpus, usual: size / cpus }),
  );
  const rows = await scene.play(150);
  for (const app of apps) {
    // A small app is pinned for ten minutes before more tasks are tried.
    const allowed = (need < 10 ? 13 : 7) + startupMinutes(app);
    const started = rows(app).slice(startupMinutes(app));
    scene.mostly('the overload of one-thread tasks ends', app, started, isServed, allowed);
    const isAtNeed = (row) => row.load <= 0.92 * row.serving && isNearNeed(app, row);
    scene.always('one-thread tasks end near their need', app, rows(app).slice(-60), isAtNeed);
  }
  for (const twin of twins) {
    const rule = 'many-thread tasks are not grown for nothing';
    const withTrial = Math.ceil(1.25 * rows(twin)[0].before);
    scene.always(rule, twin, rows(twin), ({ instances }) => instances <= withTrial);
    const most = Math.ceil(twin.usual / (0.9 * twin.target)) + Number(twin.policy !== 'target');
    scene.mostly(rule, twin, rows(twin).slice(-120), (row) => row.instances <= most, 30);
  }
}

/** Every task runs a job of its own, with short rests, so more tasks don't help. */
async function jobInEveryTask(scene) {
  const max = scene.chance.whole(8, 14);
  const apps = scene.addApps('spinning', 3, { max });
  await scene.play(20);
  const busy = await scene.play(50, (elapsed) => {
    for (const app of apps) app.spins = elapsed < 25 || elapsed % 7 > 1;
  });
  for (const app of apps) app.spins = false;
  const after = await scene.play(MINUTES_TO_COME_DOWN);
  for (const app of apps) {
    const late = busy(app).slice(20);
    scene.always('a spinning app stays at its max', app, late, (row) => row.instances === max);
    scene.always('a spinning app is in trouble throughout', app, late, (row) => !isCalm(row));
    const isOver = (row) => isCalm(row) && isNearNeed(app, row);
    scene.always('an app that stops spinning comes down', app, after(app).slice(-1), isOver);
  }
}

async function bogusSample(scene) {
  const { chance } = scene;
  const apps = POLICIES.map((policy) => scene.addApp('lone', 1, { policy, usual: 0.3 }));
  await scene.play(chance.whole(10, 20));
  for (const app of apps) app.tasks[0].cpuSeconds += chance.pick([200, 5000, 1e6]);
  const after = await scene.play(10);
  setShare(apps, 5);
  const real = await scene.play(3);
  for (const app of apps) {
    scene.always('one bogus sample orders nothing', app, after(app), (row) => row.instances === 1);
    scene.always(
      'a lone task that is full gets help',
      app,
      real(app).slice(-1),
      (row) => row.instances > 1,
    );
  }
}

export const LOAD_INCIDENTS = {
  hangingDependency,
  badRollout,
  longCollapse,
  oneThread,
  jobInEveryTask,
  bogusSample,
};
