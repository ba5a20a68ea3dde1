import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { readReport } from '../../../lib/operate/report/report.js';
import { startCluster } from '../../support/cluster.js';
import { inProcessPacer } from '../../support/pass.js';
import { tempDir } from '../../support/servers.js';

it('the suggested enrolment shows a saving after a day in shadow, and makes it once live', async () => {
  let pacer;
  const clock = { now: () => pacer?.context.clock.now() ?? Date.now() };
  const cluster = await startCluster({ agents: [{ cpus: 100, mem: 100_000 }], clock });
  // The load of /web fills 5 instances to 80%. The CPU of /cache says nothing of its work.
  const web = await cluster.addApp('/web', {}, { instances: 16, cpu: 0.25 });
  const cache = await cluster.addApp('/cache', {}, { instances: 16, cpu: 0.01 });
  const file = join(tempDir(), 'pacer.yml');
  writeFileSync(file, (await cluster.pacer('export --all')).stdout);
  await cluster.pacer(['apply', file]);

  pacer = await inProcessPacer({ ...cluster.env, PACER_INTERVAL: '5m' });
  async function runFor(hours) {
    for (let pass = 0; pass < hours * 12; pass++) {
      await pacer.passIn(300);
      cluster.model.update();
      web.load.cpu = 4 / web.app.instances;
    }
  }
  await runFor(24);
  const options = { scope: '/web', span: 48 * 3_600_000, overrides: [], prices: {} };
  const [{ used, replayed }] = (await readReport(pacer.context, options)).apps;
  expect(replayed.cpuHours / used.cpuHours).toBeCloseTo(5.5 / 16, 1);
  expect(cluster.writes()).toEqual([]);

  await cluster.pacer(['unset', '/*', 'shadow', '--matching']);
  await runFor(3);
  expect([web.app.instances, cache.app.instances]).toEqual([expect.toBeOneOf([5, 6]), 4]);
}, 120_000);
