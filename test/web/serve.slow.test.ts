import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { launch, PACER, spawnPacer } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { describeWith } from '../support/needs.js';
import { eventually } from '../support/servers.js';
import { startServing } from '../support/serving.js';

async function clusterWithOverload(labels = HTTP_APP) {
  const cluster = await startCluster();
  const { load } = await cluster.addApp('/shop/web', labels, { http: 0.97 });
  return Object.assign(cluster, { load });
}

describe('a service', () => {
  const passesOf = (cluster) =>
    cluster.marathon.requests.filter(({ path }) => path === '/v2/apps').length;

  async function threeMorePasses(cluster) {
    const before = passesOf(cluster);
    await eventually(() => expect(passesOf(cluster)).toBeGreaterThan(before + 2));
  }

  describe.each(['serve --run --listen 0', 'run --watch'])('%s', (command) => {
    const words = `${command} --interval 1s`.split(' ');

    async function expectToGoOn(cluster, { child, done, output }, cause) {
      await eventually(() => expect(output.stderr).toContain(cause));
      await threeMorePasses(cluster);
      child.kill('SIGTERM');
      const { code, stderr } = await done;
      expect([code, stderr.match(/cannot write the output/g).length]).toEqual([0, 1]);
    }

    it.skipIf(!existsSync('/dev/full'))('goes on when its output is on a full disk', async () => {
      const cluster = await clusterWithOverload();
      const args = ['-c', 'exec "$@" >/dev/full', 'sh', process.execPath, PACER, ...words];
      await expectToGoOn(cluster, launch('sh', args, { env: cluster.env }), 'ENOSPC');
    });

    it('goes on when the reader of its output has left', async () => {
      const cluster = await clusterWithOverload();
      const started = spawnPacer(words, cluster.env);
      started.child.stdout.destroy();
      await expectToGoOn(cluster, started, 'EPIPE');
    });
  });

  it('is not a dry run, which ends when its reader leaves', async () => {
    const cluster = await clusterWithOverload();
    const { child, done } = spawnPacer('run --watch --dry-run --interval 2s', cluster.env);
    child.stdout.destroy();
    expect(await done).toMatchObject({ code: 0, stderr: '' });
  });
});

describeWith(['promtool'], '/metrics', () => {
  it('has each app, and promtool accepts it', async () => {
    const cluster = await clusterWithOverload({ ...HTTP_APP, PACER_MAX: '12' });
    await cluster.addApp('/a"b\\c\nd', { PACER_MAX: 'many' });
    const { startedAt } = await cluster.run();
    const { text } = await (await startServing(['serve'], cluster.env)).get('metrics');
    expect(text.split('\n')).toEqual(
      expect.arrayContaining([
        `pacer_last_pass_timestamp_seconds ${Date.parse(startedAt) / 1000}`,
        'pacer_app_instances{app="/shop/web"} 12',
        'pacer_app_needed_instances{app="/shop/web"} 13',
        'pacer_app_max_instances{app="/shop/web"} 12',
        expect.stringMatching(/^pacer_app_signal_value{app="\/shop\/web",signal="http"} 0\.9[67]/),
        'pacer_app_reason{app="/shop/web",code="at-max"} 1',
        'pacer_app_reason{app="/a\\"b\\\\c\\nd",code="invalid-settings"} 1',
      ]),
    );
    const check = spawnSync('promtool', ['check', 'metrics'], { input: text, encoding: 'utf8' });
    expect([check.status, check.stderr]).toEqual([0, '']);
  });
});
