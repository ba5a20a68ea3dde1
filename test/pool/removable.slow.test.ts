import fc from 'fast-check';
import { expect, it } from 'vitest';
import { planCapacity, proveDrain } from '../../lib/pool/capacity.js';
import { MINUTE, modelOf } from '../model/setup.js';
import { draining } from './drain.setup.js';
import { camera, clusters, populate } from './pictures.js';

const RUNS = Number(process.env.RUNS ?? 200);

/** Deactivates the agents, surges every app at once, and stops the old tasks by name. */
function drainByHand({ model, put, stop, wait }, ids) {
  for (const id of ids) {
    const call = { type: 'DEACTIVATE_AGENT', deactivate_agent: { agent_id: { value: id } } };
    expect(model.master('/api/v1', call).status).toBe(200);
  }
  const moves = model.apps
    .map((app) => ({
      app,
      count: app.instances,
      old: app.tasks.filter(({ slaveId }) => ids.includes(slaveId)).map(({ id }) => id),
    }))
    .filter(({ old }) => old.length > 0);
  // The apps take turns at going first.
  model.apps.push(model.apps.shift());
  for (const { app, count, old } of moves) put({ instances: count + old.length }, app.id);
  wait(MINUTE);
  for (const { app, count, old } of moves) {
    expect(app.tasks, `the surge of ${app.id} off ${ids}`).toHaveLength(count + old.length);
  }
  for (const { old } of moves) {
    expect(stop(old).status).toBe(200);
    wait(MINUTE);
  }
  for (const { app, count } of moves) expect(app.tasks).toHaveLength(count);
  const left = model.agents.filter(({ id }) => ids.includes(id));
  expect(left.flatMap(({ instances }) => [...instances])).toEqual([]);
  return moves.length;
}

function start({ version, agents, role, quota, ...rest }) {
  const made = modelOf(version, { agents, role, quota, region: 'west' });
  populate(made.model, rest);
  return made;
}

it('the removable agents can be drained one after another', async () => {
  const read = await camera();
  let moves = 0;
  const property = fc.asyncProperty(clusters, async (cluster) => {
    const made = start(cluster);
    const { removable } = planCapacity(await read(made.model), cluster);
    for (const id of removable) moves += drainByHand(made, [id]);
  });
  await fc.assert(property, { numRuns: RUNS });
  // A plan that names only empty agents would pass too.
  expect(moves).toBeGreaterThan(RUNS / 5);
}, 600_000);

it('agents whose drain is proved can be drained together', async () => {
  const read = await camera();
  let moves = 0;
  const property = fc.asyncProperty(clusters, fc.nat(2), async (cluster, more) => {
    const made = start(cluster);
    const picture = await read(made.model);
    const busy = made.model.agents.filter(({ instances }) => instances.size > 0);
    const ids = busy
      .map((_agent, index) => busy.slice(index, index + 1 + more).map(({ id }) => id))
      .find((some) => proveDrain(picture, some).pins.length === 0);
    if (ids) moves += drainByHand(made, ids);
  });
  await fc.assert(property, { numRuns: RUNS });
  expect(moves).toBeGreaterThan(RUNS / 5);
}, 600_000);

it('the passes drain the removable agents, and leave every count as it was', async () => {
  const read = await camera();
  let moved = 0;
  const property = fc.asyncProperty(clusters, async (cluster) => {
    const { version, agents, role, quota } = cluster;
    const planned = planCapacity(await read(start(cluster).model), cluster).removable;
    const busy = start(cluster).model.agents.filter(({ instances }) => instances.size > 0);
    // The passes are slow, so they run only where there is something to move.
    fc.pre(busy.some(({ id }) => planned.includes(id)));
    const { model, drain, untilEmpty } = await draining({
      version,
      agents,
      role,
      quota,
      region: 'west',
    });
    populate(model, cluster);
    const counts = () => model.apps.map(({ instances, tasks }) => [instances, tasks.length]);
    const before = counts();
    for (const id of planCapacity(await read(model), cluster).removable) {
      const { instances } = model.agents.find((agent) => agent.id === id);
      moved += instances.size;
      await drain(id);
      await untilEmpty(40);
      expect([instances.size, counts()], `after the drain of ${id}`).toEqual([0, before]);
    }
  });
  await fc.assert(property, { numRuns: Math.ceil(RUNS / 20), endOnFailure: true });
  expect(moved).toBeGreaterThan(0);
}, 600_000);
