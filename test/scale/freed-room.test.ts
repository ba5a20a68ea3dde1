import { expect, it } from 'vitest';
import { HTTP_APP } from '../support/cluster.js';
import { overTime } from '../support/over-time.js';

const LABELS = { ...HTTP_APP, PACER_MIN: '2', PACER_DOWN_WINDOW: '0s', PACER_WARMUP: '0s' };
const LOW = { ...LABELS, PACER_PRIORITY: 'low' };

it.each([
  ['any', 4.4],
  ['idle', 0],
])(
  'releases a scale-in of %s tasks whose waiting instance loses the freed room',
  async (scaleIn, demand) => {
    const { cluster, add, minute } = await overTime({ version: '1.10', agents: [{ cpus: 10 }] });
    const { model } = cluster;
    const labels = { ...LABELS, PACER_MIN: '1', PACER_SCALE_IN: scaleIn };
    const { app } = await add('/web', labels, { instances: 10, demand });
    model.marathon('DELETE', `/v2/deployments/${model.change(app, { instances: 11 })}?force=true`);
    model.agents[0].others.cpus = 10;
    expect((await minute())['/web'].to).toBeLessThan(10);
    expect(app.deployments).toHaveLength(1);

    for (let passes = 0; passes < 20; passes++) await minute();
    expect(cluster.writes()).toContainEqual(expect.stringMatching(/^DELETE .v2.deployments/));
  },
);

it('lets a low app grow only to its min while another gives way', async () => {
  const { add, minute } = await overTime({ agents: [{ cpus: 23 }] });
  await add('/batch', LOW, { demand: 8 });
  await add('/web', LABELS, { cpus: 4, instances: 2, demand: 2.2 });
  await add('/small', { ...LOW, PACER_MIN: '9' }, { cpus: 0.25, instances: 8, demand: 12 });
  const apps = await minute();
  expect([apps['/batch'].to, apps['/small'].to]).toEqual([9, 9]);
});

it('keeps low apps out of the room while the tasks that gave way are still stopping', async () => {
  const { cluster, add, minute } = await overTime({ agents: [{ cpus: 23 }] });
  const { app } = await add('/batch', LOW, { demand: 8 });
  for (const instance of cluster.model.runOf(app).instances) instance.stop = 200_000;
  await add('/web', LABELS, { cpus: 4, instances: 2, demand: 2.2 });
  await add('/small', { ...LOW, PACER_MIN: '8' }, { cpus: 0.25, instances: 8, demand: 12 });
  expect((await minute())['/batch'].to).toBe(9);
  expect((await minute())['/small'].to).toBe(8);
});

it('follows a GROUP_BY over racks to see whose room a scale-in frees', async () => {
  const rack = (name) => ({ cpus: 4, attributes: { rack: name } });
  const { cluster, add, minute } = await overTime({ agents: [rack('a'), rack('b')] });
  const inRackA = { constraints: [['rack', 'IS', 'a']], instances: 1, demand: 1.2 };
  await add('/web', { ...LABELS, PACER_MIN: '1' }, inRackA);
  const spread = { constraints: [['rack', 'GROUP_BY']], instances: 7, demand: 5.6 };
  const { app } = await add('/batch', { ...LOW, PACER_MIN: '6' }, spread);
  // The youngest task is in rack a, but Marathon would take one from the larger group in b.
  const youngest = cluster.model
    .runOf(app)
    .instances.find(({ agent }) => agent.attributes.rack === 'a');
  youngest.task.startedAt = new Date(Date.parse(youngest.task.startedAt) + 1000).toISOString();
  expect((await minute())['/batch'].to).toBe(7);
});
