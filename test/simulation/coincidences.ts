// Chains of events that take half an hour to matter. Among the other mischief, someone would
// nearly always touch the app before then.
import { startBlueGreen } from './mischief.js';
import { MINUTE } from './world.js';

export const COINCIDENCE_MINUTES = 40;

const APP = { policy: 'target', upWindow: 0, ceiling: undefined, stopsIdle: false, max: 9 };
const addApp = (world, fields) => world.addApp(`/app-${++world.serial}`, { ...APP, ...fields });

/** A blue/green deploy leaves the old colour at zero. Then the traffic stops, and comes back. */
async function wakeBothColours(world) {
  const blue = addApp(world, { signal: 'prometheus', demand: 0 });
  const green = startBlueGreen(world, blue);
  world.scale(blue, 0);
  await world.clock.sleep(30 * MINUTE);
  for (const colour of [blue, green]) colour.demand = 2;
}

/** Others take all the room that is free or comes free, and someone orders `instances` anyway. */
function orderTooMany(world, app, instances) {
  world.fullUntil = world.clock.now() + 30 * MINUTE;
  for (const agent of world.agents) agent.others.cpus = agent.cpus;
  world.scale(app, instances);
  world.model.marathon('DELETE', `/v2/deployments/${app.deployment}?force=true`);
  app.demand = world.chance.between(0.1, 1);
}

async function addServingApp(world) {
  const app = addApp(world, { signal: 'http', instances: 4, demand: 2.8 });
  await world.clock.sleep(5 * MINUTE);
  return app;
}

/** The scale-in that follows leaves instances waiting, so its deployment never ends. */
async function shrinkWhileInstancesWait(world) {
  const app = await addServingApp(world);
  orderTooMany(world, app, app.instances + 3);
}

/** The task that is still stopping stays listed, and hides the instance that waits. */
async function takeBackSlowScaleIn(world) {
  const app = await addServingApp(world);
  const { instances } = app;
  for (const task of app.tasks) task.stop = 20 * MINUTE;
  world.scale(app, Math.max(0, instances - 1));
  orderTooMany(world, app, instances);
}

function loseSource(world) {
  const { chance, clock } = world;
  addApp(world, {
    signal: chance.pick(['prometheus', 'sqs']),
    instances: 1,
    fallback: 3,
    trouble: chance.pick(['hangs', 'lies']),
    until: clock.now() + 30 * MINUTE,
  });
}

/** Starts one of the chains, each on an app of its own. */
export function stageCoincidence(world) {
  const chains = [wakeBothColours, shrinkWhileInstancesWait, takeBackSlowScaleIn, loseSource];
  void world.chance.pick(chains)(world);
}
