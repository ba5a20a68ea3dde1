import { expect, it, onTestFinished } from 'vitest';
import { collect } from '../../lib/collect/collect.js';
import { readConfig } from '../../lib/config/config.js';
import { MADE_UP_URL } from '../../lib/demo/made-up-cluster.js';
import { makeUpHistory } from '../../lib/demo/made-up-history.js';
import { fleetReader } from '../../lib/operate/look/fleet.js';
import { openStore } from '../../lib/store/open.js';
import { startServer } from '../../lib/web/server.js';
import { tempDir } from '../support/servers.js';

it('has a saving, teams, pins, and a drain that the passes go on to finish', async () => {
  let now = Date.UTC(2027, 2, 1, 12);
  const clock = { now: () => now, sleep: async () => {}, after: () => () => {} };
  const config = readConfig({ MARATHON_URL: MADE_UP_URL, PACER_STATE_DIR: tempDir() });
  const store = await openStore(config, 'write');
  onTestFinished(() => store.close());
  const context = await makeUpHistory(config, store, clock, new AbortController().signal);
  const server = await startServer(context, { host: '127.0.0.1', port: 0 });
  onTestFinished(server.stop);
  const agentsPage = async () => (await fetch(`${server.url}agents`)).text();
  async function passes(count) {
    for (let pass = 0; pass < count; pass++, now += config.interval) {
      await collect(context, { dryRun: false });
    }
  }

  await passes(1);
  const { apps, drains } = await fleetReader(context)();
  const saved = apps.map(
    ({ baseline, instances, reservation }) => (baseline - instances) * reservation.cpus,
  );
  expect(saved.reduce((a, b) => a + b)).toBeGreaterThan(10);
  expect(new Set(apps.map(({ team }) => team)).size).toBe(4);
  expect(await agentsPage()).toMatch(
    /Being drained[\s\S]*stay until[\s\S]*Could go[\s\S]*in shadow[\s\S]*database may not be moved/,
  );

  const tasksOnIt = async () =>
    (await context.cluster.marathon().listApps(now + config.interval))
      .flatMap(({ tasks }) => tasks)
      .filter(({ agentId }) => agentId === drains[0].id).length;
  expect(await tasksOnIt()).toBeGreaterThan(0);
  await passes(15);
  expect(await tasksOnIt()).toBe(0);
  expect(await agentsPage()).toContain('Drained and empty');
}, 120_000);
