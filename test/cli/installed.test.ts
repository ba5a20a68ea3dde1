// .ci/check-installs runs this file against installed copies too.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { spawnPacer } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';

it('runs a pass on the embedded store, from what another command stored there', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/web', {}, { http: 0.97 });
  const installed = (words) => spawnPacer(words, cluster.env).done;
  expect(await installed('set /web max=12 http=80%')).toMatchObject({ code: 0 });
  expect(await installed('run')).toMatchObject({ code: 0, stderr: '' });
  expect(cluster.writes()).toEqual(['PUT /v2/apps/web {"instances":12}']);

  const folder = cluster.env.PACER_STATE_DIR;
  const openings = readdirSync(folder).map((file) =>
    readFileSync(join(folder, file), 'latin1').slice(0, 15),
  );
  expect(openings).toContain('SQLite format 3');
});
