import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { MIB } from '../../lib/base/limits.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { tempDir } from '../support/servers.js';
import { HEAD, pour, serveRaw, why } from './large-replies.setup.js';

it('stays under 600 MiB while 300 tasks send 4 MiB each, and scales the other app', async () => {
  const cluster = await startCluster();
  const { app } = await cluster.addApp(
    '/flood',
    { PACER_MAX: '300', PACER_UWSGI: '80%' },
    { instances: 300 },
  );
  // Each stops just short of its own limit, so only the shared one can refuse it.
  const port = await serveRaw((socket) => socket.once('data', () => pour(socket, HEAD, 4 * MIB)));
  for (const task of app.tasks) task.ports = [port];
  await cluster.addApp('/web', HTTP_APP, { http: 0.97 });

  const peak = join(tempDir(), 'peak.cjs');
  writeFileSync(peak, "process.on('exit', () => console.error(process.resourceUsage().maxRSS))");
  const { stderr, json } = await cluster.pacer('run --json', { NODE_OPTIONS: `-r ${peak}` });
  expect(why(json().apps[0])).toContain('together are over the limit of 64 MiB');
  expect(Number(stderr) * 1024).toBeLessThan(600 * MIB);
  expect(cluster.writes()).toEqual(['PUT /v2/apps/web {"instances":13}']);
});
