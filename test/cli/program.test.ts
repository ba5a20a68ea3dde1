import { expect, it, vi } from 'vitest';
import { DAY } from '../../lib/base/clock.js';
import { clockAhead, codes, pacer } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';

it('keeps the variables, output and exit code of calls that run at once apart', async () => {
  const [good, bad] = [await startCluster(), await startCluster()];
  await good.addApp('/good', HTTP_APP, { http: 0.97 });
  await bad.addApp('/bad', { PACER_MAX: 'many' });
  const results = await Promise.all([good.pacer('run'), bad.pacer('run'), pacer('run')]);
  const named = ({ stdout, stderr }) => (stdout + stderr).match(/\/good|\/bad|no Marathon/g);
  expect(results.map((result) => [result.code, named(result)])).toEqual([
    [0, ['/good']],
    [1, ['/bad']],
    [2, ['no Marathon']],
  ]);
});

it("takes no setting from the process's own variables", async () => {
  const cluster = await startCluster();
  vi.stubEnv('MARATHON_URL', cluster.marathon.url);
  expect((await pacer('run --dry-run', { MARATHON_URL: undefined })).code).toBe(2);
  expect(cluster.marathon.requests).toEqual([]);
});

it('goes by the clock that it is given, also for its time limits', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/web', HTTP_APP, { http: 0.97 });
  await cluster.pacer('pause /web --for 2d', clockAhead(-3 * DAY));
  const appAt = async (days) => (await cluster.run('--dry-run', clockAhead(days * DAY))).apps[0];
  expect(codes(await appAt(-2))).toContain('paused');
  expect((await appAt(0)).outcome).toBe('would-scale');
});

it('prints its help to the output that it is given', async () => {
  const { code, stdout, stderr } = await pacer('--help');
  expect([code, stdout, stderr]).toEqual([0, expect.stringMatching(/^Usage: pacer /), '']);
});
