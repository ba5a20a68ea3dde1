import { spawnSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { Records } from '../../lib/store/records.js';
import { shardOf } from '../../lib/store/shards.js';
import { pacer } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { seedHistory } from '../support/history.js';
import { describeWith } from '../support/needs.js';
import { inProcessPacer, putDamaged } from '../support/pass.js';
import { eventually, freePort, reply, tempDir } from '../support/servers.js';
import { startServing } from '../support/serving.js';

async function clusterWithOverload(labels = HTTP_APP) {
  const cluster = await startCluster();
  const { load } = await cluster.addApp('/shop/web', labels, { http: 0.97 });
  return Object.assign(cluster, { load });
}

describe('serve', () => {
  it('needs only the store, changes nothing, and sees a first pass that comes later', async () => {
    const cluster = await clusterWithOverload();
    const env = { PACER_STATE_DIR: `${tempDir()}/state` };
    const { get, child, done } = await startServing(['serve'], env);
    expect((await get('healthz')).status).toBe(503);
    expect((await get('')).text).toContain('No pass has run');
    expect(existsSync(env.PACER_STATE_DIR)).toBe(false);

    await cluster.run('', env);
    const asked = cluster.marathon.requests.length;
    expect(await get('healthz')).toMatchObject({ status: 200, text: 'ok\n' });
    expect((await get('')).text).toContain('10 → 13');
    expect((await get('apps/shop/web/')).text).toMatch(/10 → 13[\s\S]*http is at 97%/);
    expect(await get('', { method: 'HEAD' })).toMatchObject({ status: 200, text: '' });
    for (const path of ['apps/shop', 'apps/%ff', 'apps/', 'other']) {
      expect((await get(path)).status, path).toBe(404);
    }
    for (const method of ['POST', 'PUT', 'DELETE', 'OPTIONS']) {
      const { status, headers } = await get('apps/shop/web', { method });
      expect([status, headers.get('allow')]).toEqual([405, 'GET, HEAD']);
    }
    expect(cluster.marathon.requests).toHaveLength(asked);
    child.kill('SIGTERM');
    expect(await done).toMatchObject({ code: 0, stderr: '' });
  });

  it('says that passes fail and are overdue, and shows no password', async () => {
    const cluster = await clusterWithOverload();
    const env = {
      MARATHON_URL: cluster.marathon.url.replace('//', '//pacer:s3cr3t-word@'),
      PACER_INTERVAL: '2s',
    };
    await cluster.run('', env);
    cluster.intercept = () => reply(401, { message: 's3cr3t-word is wrong' });
    await cluster.run('', env);
    const { get } = await startServing(['serve'], { ...cluster.env, ...env });
    await eventually(async () => expect((await get('healthz')).status).toBe(503));
    const { text } = await get('');
    expect(text).toMatch(/overdue[\s\S]*A pass failed .* answered 401/);
    expect(text).not.toContain('s3cr3t');
  });

  it('answers 503 with the cause while the store is away', async () => {
    const { get } = await startServing(['serve'], {
      PACER_TABLE: 'pacer',
      AWS_ENDPOINT_URL: `http://127.0.0.1:${await freePort()}`,
    });
    for (const answer of await Promise.all(['', 'healthz', 'metrics'].map((path) => get(path)))) {
      expect([answer.status, answer.text]).toEqual([503, expect.stringContaining('cannot use')]);
    }
  });

  it('marks and finds an app in shadow, and sets its own settings apart', async () => {
    const cluster = await clusterWithOverload();
    await cluster.addApp('/trial', { ...HTTP_APP, PACER_SHADOW: 'true' });
    await cluster.run();
    const { get } = await startServing(['serve'], cluster.env);
    const found = (await get('?q=shadow')).text;
    expect(found).toMatch(/apps\/trial[\s\S]*>Shadow</);
    expect(found).not.toContain('/shop/web');
    const [own, defaults] = (await get('apps/trial')).text.split('By default:');
    expect(own).toContain('shadow</th><td>true');
    expect(own).not.toContain('uwsgi_path');
    expect(defaults).toContain('down_window=');
  });

  it('keeps the page of an app that went days ago', async () => {
    const cluster = await clusterWithOverload();
    const pointAt = (hour) => hour === 0 && { load: 1, instances: 2 };
    await seedHistory(cluster.env, [{ id: '/gone', passes: 72, interval: 3_600_000, pointAt }]);
    const { table } = await inProcessPacer(cluster.env);
    const records = await Records.load(table());
    records.removeGone(new Set(), Date.now() + 3_600_000);
    await table().putMany(records.itemsWith([], Date.now()));
    const { get } = await startServing(['serve'], cluster.env);
    expect(await get('apps/gone')).toMatchObject({
      status: 200,
      text: expect.stringContaining('The last pass did not manage this app'),
    });
    expect((await get('apps/gone?since=7d')).text).toContain('<figure');
  });

  it('serves its pages whichever item is damaged', async () => {
    const cluster = await clusterWithOverload();
    await cluster.addApp('/other', HTTP_APP);
    await cluster.run();
    const { store } = (await inProcessPacer(cluster.env)).context;
    const keys = [
      ['settings', '/shop/*'],
      ['settings', 'cluster'],
      ['history#/shop/web', `${new Date().toISOString()}#load`],
      [`apps#${shardOf('/other')}`, 'state'],
    ];
    for (const [pk, sk] of keys) {
      await putDamaged(store, pk, sk);
    }
    const { get } = await startServing(['serve'], cluster.env);
    for (const path of ['', 'apps/shop/web', 'metrics']) {
      expect(await get(path), path).toMatchObject({
        status: 200,
        text: expect.stringContaining('/shop/web'),
      });
    }
    expect((await cluster.pacer('report')).code).toBe(0);
  });

  it('refuses an address that it cannot read or use', async () => {
    const cluster = await startCluster();
    const taken = await cluster.pacer(`serve --listen ${cluster.marathon.address}`);
    expect([taken.code, taken.stderr]).toEqual([1, expect.stringContaining('the port is in use')]);
    const unreadable = await cluster.pacer('serve --listen localhost');
    expect([unreadable.code, unreadable.stderr]).toEqual([2, expect.stringContaining('a port')]);
  });

  it('keeps the room as last measured, but not a shortage that has passed', async () => {
    const cluster = await startCluster({ agents: [{ cpus: 12, mem: 10_240 }] });
    const { load } = await cluster.addApp('/web', HTTP_APP, { cpus: 1, http: 1.2 });
    const { passIn } = await inProcessPacer(cluster.env);
    await passIn(0);
    const { get } = await startServing(['serve'], cluster.env);
    expect((await get('')).text).toMatch(/3 short[\s\S]*2 free of 12, read \d+s ago/);
    expect((await get('metrics')).text).toContain('pacer_short_cpus 3\n');
    load.http = 0.6;
    await passIn(60);
    expect((await get('')).text).toMatch(/<b>2 free<\/b>/);
    expect((await get('metrics')).text).toContain('pacer_short_cpus 0\n');
  });
});

describe('serve --run', () => {
  it('applies its settings, scales, logs a line a change, and ends on SIGTERM', async () => {
    const cluster = await clusterWithOverload({});
    await cluster.addApp('/trial', { ...HTTP_APP, PACER_SHADOW: 'true' }, { http: 0.97 });
    const file = `${tempDir()}/pacer.yml`;
    writeFileSync(file, 'apps:\n  /shop/web: { max: 13, http: 80% }\n');
    const words = ['serve', '--run', '--interval', '5s', '--settings', file];
    const { child, done, get } = await startServing(words, cluster.env);
    await eventually(async () =>
      expect((await get('metrics')).text).toContain('trouble="over-target-at-max"'),
    );
    const lists = () => cluster.marathon.requests.filter(({ path }) => path === '/v2/apps').length;
    const before = lists();
    await eventually(() => expect(lists()).toBeGreaterThan(before));
    child.kill('SIGTERM');

    const { code, stdout } = await done;
    expect([code, cluster.writes().length]).toEqual([0, 1]);
    expect(stdout.trim().split('\n')).toEqual(
      [
        /Z \/shop\/web: settings changed \(\+ http=80%; \+ max=13\)$/,
        /Z Serving /,
        /Z \/shop\/web: scaled from 10 to 13 /,
        /Z \/trial: would scale from 10 to 13 /,
        /Z \/shop\/web: over-target-at-max /,
      ].map((line) => expect.stringMatching(line)),
    );
    // The pass under way was finished, so its lease is free.
    expect((await cluster.run()).skipped).toBe(false);
  });

  it('does not start on a faulty settings file', async () => {
    const cluster = await clusterWithOverload();
    const file = `${tempDir()}/pacer.yml`;
    writeFileSync(file, 'apps:\n  /shop/web: { maxx: 13 }\n');
    const { code, stderr } = await cluster.pacer(`serve --run --listen 0 --settings ${file}`);
    expect([code, stderr, cluster.writes()]).toEqual([1, expect.stringContaining('maxx'), []]);
  });

  it('needs a Marathon', async () => {
    const { code, stderr } = await pacer('serve --run', { PACER_STATE_DIR: tempDir() });
    expect([code, stderr]).toEqual([2, expect.stringContaining('MARATHON_URL')]);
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
