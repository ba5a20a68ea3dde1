import { expect, it } from 'vitest';
import { spawnPacer } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { eventually, HANG } from '../support/servers.js';

it("does not take a stall of Pacer's own for the tasks' load", async () => {
  const cluster = await startCluster();
  const { load } = await cluster.addApp('/web', HTTP_APP, { http: HANG });
  const { child, done } = spawnPacer('run --json', cluster.env);
  await eventually(() => expect(load.requests).toHaveLength(10));
  child.kill('SIGSTOP');
  setTimeout(() => child.kill('SIGCONT'), 10_000);
  expect((await done).json().apps[0].reasons).toEqual([
    { code: 'no-data', text: expect.stringContaining('Pacer itself was held up') },
  ]);
});
