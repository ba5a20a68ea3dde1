// What every fleet meets once its faults end, so that no seed leaves room or a policy untried.
import { freeOf } from '../model/offers.js';

const POLICIES = ['target', 'predictive', 'seasonal'];
/** A forecast is trusted after half an hour. */
const MINUTES_TO_LEARN = 40;
const MINUTES_TO_SQUEEZE = 10;
/** Less than four tasks' worth, and yet enough for the app that grows. */
const FREE_ON_EACH_AGENT = 3;

function endAllFaults(world) {
  const { chance, apps, agents, stored, model } = world;
  chance.faultiness = 0;
  Object.assign(world, { fullUntil: 0, leaderlessUntil: 0 });
  model.enforcedGroups.clear();
  for (const agent of agents) agent.until = 0;
  for (const app of apps.values()) app.crashingUntil = 0;
  for (const [scope, settings] of stored) if (typeof settings === 'string') stored.delete(scope);
}

/**
 * Ends the faults, and adds apps on an agent of their own. One under each policy is far too large
 * when its floor ends. Another must grow when little room is left. `minute` counts from midnight.
 */
export async function beginCalm(world, minute) {
  const { model, clock } = world;
  endAllFaults(world);
  const queued = [...world.apps.values()].reduce((sum, app) => sum + app.waiting * app.cpus, 0);
  model.addAgent({ cpus: queued + 16, attributes: { rack: 'a' }, skew: 0, until: 0 });

  const steady = { signal: 'cpu', min: 1, max: 9, demand: 1.2, startup: 10_000 };
  const floor = { from: minute, to: minute + MINUTES_TO_LEARN, min: 8 };
  for (const policy of POLICIES) {
    world.addApp(`/calm/${policy}`, { ...steady, policy, floor, instances: floor.min, cpus: 0.5 });
  }
  const growing = world.addApp('/calm/growing', { ...steady, policy: 'target', instances: 2 });

  await clock.sleep(MINUTES_TO_SQUEEZE * 60_000);
  world.update();
  for (const agent of world.agents) agent.cpus += FREE_ON_EACH_AGENT - freeOf(agent, '*', 'cpus');
  growing.demand = 3;
}
