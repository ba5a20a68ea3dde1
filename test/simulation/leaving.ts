// What follows `pacer leave --all`. Each app's `baseline` is the count that the model began with.

const hasCount = (count) => (row) => row.instances === count;
const isHandedBackAt = (count) => (row) =>
  row.instances === count && row.serving === count && !row.deployment && !row.report;

const addApp = (scene, name, instances, fields = {}) =>
  scene.addApp(name, instances, { signal: 'prometheus', startup: 20_000, ...fields });

const leaveAll = ({ world }) => world.stored.set('/*', { leave: { at: world.clock.now() } });

/** Pacer brings these apps well below their counts, each by another rule. */
async function fallAsleep(scene) {
  const values = { down_step: '100%', collapse_hold: '0s' };
  const apps = [
    addApp(scene, 'quiet', 8, { share: 0.2 }),
    addApp(scene, 'asleep', 5, { share: 0, min: 0 }),
    addApp(scene, 'capped', 9, { share: 0.1, max: 3 }),
    addApp(scene, 'closed', 4, { share: 0, ceiling: { from: 0, to: 600, max: 0 } }),
  ];
  for (const app of apps) scene.store(app, { values });
  const rows = await scene.play(8);
  for (const app of apps) {
    const isLow = ({ instances }) => instances <= (app.share === 0 ? 0 : 3);
    scene.always('it is at its night size', app, rows(app).slice(-1), isLow);
  }
  return apps;
}

/** The cluster has room for five tasks at first. The pass of one minute crashes at one write. */
export const leaveThroughCrash = (minute, writes) => async (scene) => {
  const apps = await fallAsleep(scene);
  scene.fillCluster();
  scene.world.agents[0].cpus += 5;
  leaveAll(scene);
  const counts = [];
  for (let elapsed = 0; elapsed < 6; elapsed++) {
    if (elapsed === 3) scene.world.agents[1].cpus += 50;
    await (elapsed === minute ? scene.playCrash(writes) : scene.play(1));
    counts.push(new Map(apps.map((app) => [app, app.instances])));
  }
  const rows = await scene.play(7);
  for (const app of apps) {
    const path = counts.map((count) => ({ ...rows(app)[0], instances: count.get(app) }));
    const neverShrinks = (row, at) => row.instances >= (path[at - 1]?.instances ?? 0);
    scene.always('it never shrinks', app, path, neverShrinks);
    scene.always('it is back, and let go', app, rows(app).slice(-2), isHandedBackAt(app.baseline));
  }
};

export const LEAVING = {
  'leaving at night brings every app back, through a crash and a lack of room': (scene) =>
    leaveThroughCrash(scene.chance.whole(0, 5), scene.chance.whole(1, 12))(scene),

  async 'a low app that is leaving does not give way'(scene) {
    const batch = addApp(scene, 'batch', 8, { priority: 'low' });
    const hungry = addApp(scene, 'hungry', 6, { priority: 'high' });
    await scene.play(1);
    scene.fillCluster();
    hungry.share = 2;
    scene.store(batch, { leave: { at: scene.world.clock.now() } });
    const rows = await scene.play(4);
    scene.always('it keeps its count', batch, rows(batch), hasCount(8));
  },

  async 'an app is let go only once the lock of its order is gone'(scene) {
    const [app] = await fallAsleep(scene);
    app.startup = Infinity;
    leaveAll(scene);
    const rows = await scene.play(19);
    const isLocked = (row) => row.deployment && row.report;
    scene.always('it stays managed', app, rows(app).slice(0, 14), isLocked);
    const isFree = (row) => row.instances === 8 && !row.deployment && !row.report;
    scene.always('it is released and let go', app, rows(app).slice(-1), isFree);
  },

  async 'a baseline that never fits becomes trouble'(scene) {
    const [app] = await fallAsleep(scene);
    scene.fillCluster();
    leaveAll(scene);
    const rows = await scene.play(32);
    const has = (trouble) => (row) => row.troubles.includes(trouble);
    scene.always('room is blamed', app, rows(app), has('cluster-full'));
    scene.always('it is overdue', app, rows(app).slice(-1), has('cannot-leave'));
  },
};
