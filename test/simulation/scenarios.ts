// Each scenario stages, in a few minutes, a situation that one guard is for. It fails without that guard.
import { LEAVING } from './leaving.js';
import { MINUTE } from './world.js';

const hasCount = (count) => (row) => row.instances === count;

/** An app whose load is asked for, so that it is known from the first pass. */
const addQuick = (scene, name, instances, fields = {}) =>
  scene.addApp(name, instances, { signal: 'prometheus', startup: 0, ...fields });

/** A worker with ten tasks, which has just come to need two. */
async function addOversizedWorker(scene, fields) {
  const worker = scene.addApp('worker', 10, { stopsIdle: true, startup: 0, ...fields });
  await scene.play(3);
  worker.usual = 1.2;
  scene.store(worker, { values: { collapse_hold: '0s' } });
  return worker;
}

/** A full cluster, in which one app has just come to need six more tasks. */
async function crowd(scene, fields) {
  const other = addQuick(scene, 'other', 8, fields);
  const hungry = addQuick(scene, 'hungry', 6, { priority: 'high' });
  await scene.play(1);
  scene.fillCluster();
  hungry.share = 2;
  return { other, hungry };
}

const ROOM = {
  async 'an app gets the last free CPUs, and no more'(scene) {
    const app = addQuick(scene, 'web', 4, { share: 3 });
    scene.fillCluster();
    scene.world.agents[1].cpus += 3;
    const rows = await scene.play(3);
    scene.always('it gets three more', app, rows(app), hasCount(7));
  },

  async 'two apps are not promised the same CPUs'(scene) {
    const apps = ['web', 'api'].map((name) => addQuick(scene, name, 4, { share: 2 }));
    scene.fillCluster();
    scene.world.agents[0].cpus += 5;
    const rows = await scene.play(2);
    const total = (at) => rows(apps[0])[at].instances + rows(apps[1])[at].instances;
    scene.always('they share five', apps[0], rows(apps[0]), (_row, at) => total(at) === 13);
  },

  async 'an app gets as much of its min as fits'(scene) {
    const app = addQuick(scene, 'web', 2, { min: 8 });
    scene.fillCluster();
    scene.world.agents[0].cpus += 2;
    const rows = await scene.play(2);
    scene.always('it gets two more', app, rows(app), hasCount(4));
  },

  async 'an app of normal priority never gives way'(scene) {
    // Way is only looked for if there is a low app. This one has nothing to give.
    addQuick(scene, 'batch', 1, { priority: 'low' });
    const { other } = await crowd(scene, {});
    const rows = await scene.play(4);
    scene.always('it keeps its count', other, rows(other), hasCount(8));
  },

  async 'a low app gives way down to its min, and no further'(scene) {
    const { other, hungry } = await crowd(scene, { priority: 'low', min: 5 });
    const rows = await scene.play(6);
    scene.always('it ends at its min', other, rows(other).slice(2), hasCount(5));
    scene.always('the room is used', hungry, rows(hungry).slice(-1), hasCount(9));
  },

  async 'a low app waits five minutes before it takes room back'(scene) {
    const { other } = await crowd(scene, { priority: 'low' });
    await scene.play(1);
    scene.world.agents[0].cpus += 50;
    const rows = await scene.play(7);
    scene.always('it waits', other, rows(other).slice(0, 4), hasCount(6));
    scene.always('it grows again', other, rows(other).slice(-1), hasCount(8));
  },
};

const DEPLOYMENTS = {
  async "an owner's deployment is not forced, however overloaded the app"(scene) {
    const app = addQuick(scene, 'web', 4);
    await scene.play(1);
    app.startup = Infinity;
    scene.world.redeploy(app, {});
    const { deployment } = app;
    app.share = 3;
    const rows = await scene.play(4);
    scene.always('it goes on', app, rows(app), (row) => row.deployment === deployment);
  },

  async 'readiness checks keep their slot for 15 minutes, and other scale-outs give theirs up'(
    scene,
  ) {
    scene.limitDeployments(1);
    // A pass that waits for a slot must still end within its minute.
    scene.passTimes = [1000];
    const first = addQuick(scene, 'first', 2, { share: 2, priority: 'high' });
    const checked = addQuick(scene, 'checked', 2, { share: 2, readiness: 1 });
    const last = addQuick(scene, 'last', 2, { share: 2, priority: 'low' });
    for (const app of [first, checked]) app.startup = Infinity;
    const rows = await scene.play(17);
    scene.always('a launched one makes way', checked, rows(checked).slice(0, 1), hasCount(4));
    scene.always('the last one waits', last, rows(last).slice(0, 14), hasCount(2));
    scene.always('it gets its turn', last, rows(last).slice(-1), hasCount(4));
  },

  async 'a scale-out keeps its slot until its instances are launched'(scene) {
    scene.limitDeployments(1);
    scene.passTimes = [1000];
    const constraint = ['hostname', 'LIKE', 'agent-0'];
    const first = addQuick(scene, 'first', 2, { share: 2, priority: 'high', constraint });
    const next = addQuick(scene, 'next', 2, { share: 2 });
    first.startup = Infinity;
    // Another framework takes the room as the order arrives.
    scene.beforeRequest = ({ method }) => method === 'PUT' && scene.fillCluster();
    await scene.play(1);
    scene.beforeRequest = () => {};
    const { deployment } = first;
    scene.world.agents[1].cpus += 2;
    const waiting = await scene.play(2);
    scene.world.agents[0].cpus += 2;
    const launched = await scene.play(2);
    scene.always('it keeps it', first, waiting(first), (row) => row.deployment === deployment);
    scene.always('the next one waits', next, waiting(next), hasCount(2));
    scene.always('the next one gets it', next, launched(next).slice(-1), hasCount(4));
  },

  async 'a scale-out that was ordered under a clock a day ahead is still released'(scene) {
    const app = addQuick(scene, 'web', 2, { share: 2 });
    app.startup = Infinity;
    scene.ahead = 1440 * MINUTE;
    const ordered = await scene.play(1);
    scene.ahead = 0;
    const rows = await scene.play(18);
    const { deployment } = ordered(app)[0];
    scene.always('it is ordered', app, ordered(app), (row) => row.deployment);
    scene.always('it ends', app, rows(app).slice(-1), (row) => row.deployment !== deployment);
  },
};

const READINGS = {
  async 'a peak of CPU use holds the count for a whole window'(scene) {
    const app = scene.addApp('web', 10, { startup: 0 });
    await scene.play(9);
    app.share = 0.6;
    const rows = await scene.play(8);
    scene.always('it holds', app, rows(app).slice(0, 4), hasCount(10));
    scene.always('it shrinks after', app, rows(app).slice(-1), (row) => row.instances < 10);
  },

  async 'tasks that answer with an error are not taken for idle'(scene) {
    const app = scene.addApp('web', 4, {
      signal: 'http',
      startup: 0,
      trouble: 'errs',
      until: Infinity,
    });
    const rows = await scene.play(10);
    scene.always('it keeps its count', app, rows(app), hasCount(4));
  },

  async 'a utilization of 80 is not taken for 80 times full'(scene) {
    const app = scene.addApp('web', 4, { signal: 'http', startup: 0 });
    for (const task of app.tasks) Object.assign(task, { trouble: 'lies', lie: 1, until: Infinity });
    const rows = await scene.play(5);
    scene.always('it keeps its count', app, rows(app), hasCount(4));
  },

  async 'no app shrinks when ten lose their load together'(scene) {
    const apps = Array.from({ length: 10 }, () => addQuick(scene, 'web', 3));
    await scene.play(17);
    for (const app of apps) app.share = 0.02;
    const rows = await scene.play(8);
    for (const app of apps) scene.always('it keeps its count', app, rows(app), hasCount(3));
  },

  async 'an app whose source hangs grows to its fallback'(scene) {
    const app = addQuick(scene, 'web', 1, { fallback: 3, trouble: 'hangs', until: Infinity });
    const rows = await scene.play(8);
    scene.always('it waits', app, rows(app).slice(0, 4), hasCount(1));
    scene.always('it grows', app, rows(app).slice(-1), hasCount(3));
  },
};

const WORKERS = {
  async 'a worker that gives no value is not stopped'(scene) {
    const worker = await addOversizedWorker(scene, { signal: 'http' });
    // Any task may be picked, so the silent ones are the first and the last.
    const silent = [worker.tasks[0], worker.tasks.at(-1)];
    for (const task of silent) Object.assign(task, { trouble: 'refuses', until: Infinity });
    const rows = await scene.play(10);
    const isSpared = (row) => row.instances < 7 && silent.every(scene.world.isServing);
    scene.always('only the others go', worker, rows(worker).slice(-1), isSpared);
  },

  async 'workers that hold a message are not stopped, though they use no CPU'(scene) {
    const worker = await addOversizedWorker(scene, { signal: 'sqs' });
    worker.waitsOnIoUntil = scene.world.clock.now() + 9 * MINUTE;
    for (const task of worker.tasks) task.jobUntil = worker.waitsOnIoUntil;
    const rows = await scene.play(13);
    scene.always('all stay', worker, rows(worker).slice(0, 9), hasCount(10));
    scene.always('they go once done', worker, rows(worker).slice(-1), (row) => row.instances < 10);
  },
};

const STORE = {
  async 'records are kept when DynamoDB leaves batches unprocessed'(scene) {
    scene.world.throttlesBatches = true;
    const app = addQuick(scene, 'web', 10, { share: 0.7 });
    const rows = await scene.play(8);
    scene.always('its window ends', app, rows(app).slice(-1), hasCount(7));
  },

  async 'the lease of a pass whose clock is a day ahead, and that dies, stops no other'(scene) {
    const app = addQuick(scene, 'web', 2);
    scene.dieWithLease(1440 * MINUTE);
    await scene.play(1);
    app.share = 2;
    const rows = await scene.play(2);
    scene.always('the app grows', app, rows(app).slice(-1), hasCount(4));
  },
};

export const SCENARIOS = Object.entries({
  ...ROOM,
  ...DEPLOYMENTS,
  ...READINGS,
  ...WORKERS,
  ...STORE,
  ...LEAVING,
});
