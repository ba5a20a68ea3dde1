import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { get as httpGet } from 'node:http';
import { connect } from 'node:net';
import { text as textOf } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Records } from '../../lib/store/records.js';
import { shardOf } from '../../lib/store/shards.js';
import { hostCheck } from '../../lib/web/hosts.js';
import { startServer } from '../../lib/web/server.js';
import { pacer } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { seedHistory } from '../support/history.js';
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
    expect(own).toMatch(/shadow<\/th><td[^>]*>true/);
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

  it('shows the room after the last pass, and not a shortage that has passed', async () => {
    const cluster = await startCluster({ agents: [{ cpus: 12, mem: 10_240 }] });
    const { load } = await cluster.addApp('/web', HTTP_APP, { cpus: 1, http: 1.2 });
    const { passIn } = await inProcessPacer(cluster.env);
    await passIn(0);
    const { get } = await startServing(['serve'], cluster.env);
    expect((await get('')).text).toMatch(/3 short[\s\S]*0 free of 12, after the last pass/);
    expect((await get('metrics')).text).toContain('pacer_short_cpus 3\n');
    load.http = 0.6;
    await passIn(60);
    expect((await get('')).text).toMatch(/<b>0 free<\/b>/);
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

describe('the Host header', () => {
  async function getAs(host, url) {
    const [response] = await once(httpGet(url, { headers: { host } }), 'response');
    return { status: response.statusCode, text: await textOf(response) };
  }

  it('must be an address, localhost or an allowed name, except for health checks', async () => {
    const cluster = await clusterWithOverload();
    await cluster.run();
    const allowed = [
      '--allow-host',
      'https://Pacer.Example:8443/',
      '--allow-host',
      'a.test, b.test',
    ];
    const { url } = await startServing(['serve', ...allowed], cluster.env);
    for (const path of ['', 'apps/shop/web', 'metrics']) {
      const { status, text } = await getAs('other.example', url + path);
      expect([status, text]).toEqual([403, expect.stringContaining('--allow-host other.example')]);
      expect(text).not.toContain('/shop/web');
    }
    for (const host of ['localhost.other.example', '127.0.0.1.other.example', 'x.pacer.example']) {
      expect((await getAs(host, url)).status, host).toBe(403);
    }
    for (const host of ['localhost:8000', '[::1]:9190', 'PACER.example.:443', 'a.test', 'b.test']) {
      expect((await getAs(host, url)).status, host).toBe(200);
    }
    for (const path of ['livez', 'healthz']) {
      expect(await getAs('agent-7.example', url + path)).toEqual({ status: 200, text: 'ok\n' });
    }
  });

  it.each([
    ['127.0.0.1', [], false],
    ['::1', [], false],
    ['0.0.0.0', [], true],
    ['0.0.0.0', ['pacer.example'], false],
  ])('on %s with the names %j, answers to any other: %s', (address, allowed, expected) => {
    expect(hostCheck(address, address, allowed)('agent-7.example')).toBe(expected);
  });
});

describe('pages and passes', () => {
  /** A server in this process, with a pass that lasts until `endPass`. */
  async function duringPass() {
    const cluster = await clusterWithOverload();
    const { context, pass } = await inProcessPacer(cluster.env);
    await pass();
    const server = await startServer(context, { host: '127.0.0.1', port: 0 });
    onTestFinished(server.stop);
    let finish;
    const running = server.turns.pass(() => new Promise((resolve) => (finish = resolve)));
    function endPass() {
      finish();
      return running;
    }
    const statusOf = async (path) => (await fetch(server.url + path)).status;
    return { ...server, endPass, statusOf };
  }

  it('answers checks and metrics ahead of a waiting page, and the page before a slow pass ends', async () => {
    const { statusOf } = await duringPass();
    const answered = [];
    await Promise.all(
      ['apps/shop/web', 'livez', 'healthz', 'metrics'].map(async (path) =>
        answered.push([path, await statusOf(path)]),
      ),
    );
    expect(answered.map(([, status]) => status)).toEqual([200, 200, 200, 200]);
    expect(answered.at(-1)[0]).toBe('apps/shop/web');
  });

  it('does no work for readers who have left', async () => {
    const { url, turns, endPass, statusOf } = await duringPass();
    const page = vi.spyOn(turns, 'page');
    const sockets = Array.from({ length: 100 }, () => connect(new URL(url).port, '127.0.0.1'));
    for (const socket of sockets) {
      socket.write('GET /apps/shop/web?since=30d HTTP/1.1\r\nHost: localhost\r\n\r\n');
    }
    await eventually(() => expect(page).toHaveBeenCalledTimes(100));
    await Promise.all(sockets.map((socket) => once(socket.end().resume(), 'close')));
    await endPass();
    expect(await statusOf('')).toBe(200);
    const served = await Promise.all(page.mock.results.map(({ value }) => value));
    // On a slow machine, the first few have had their turn before their sockets close.
    expect(served.filter(Boolean).length).toBeLessThan(10);
  });

  it('is not live once no pass has begun for three intervals', async () => {
    vi.useFakeTimers({ toFake: ['performance'] });
    onTestFinished(() => void vi.useRealTimers());
    const { statusOf, turns, endPass } = await duringPass();
    vi.advanceTimersByTime(179_000);
    expect(await statusOf('livez')).toBe(200);
    vi.advanceTimersByTime(2000);
    expect(await statusOf('livez')).toBe(503);
    await endPass();
    await turns.pass(async () => {});
    expect(await statusOf('livez')).toBe(200);
  });
});

describe('a service', () => {
  it('stays live while Marathon has no leader, and through a SIGHUP with no file', async () => {
    const cluster = await clusterWithOverload();
    cluster.intercept = () => reply(503);
    const words = ['serve', '--run', '--interval', '1s'];
    const { get, child, output } = await startServing(words, cluster.env);
    child.kill('SIGHUP');
    await eventually(() => expect(output.stdout).toContain('no --settings file'));
    await eventually(() => expect(output.stderr).toContain('answered 503'));
    expect([(await get('livez')).status, (await get('healthz')).status]).toEqual([200, 503]);
  });

  it('reads its file again on SIGHUP, and keeps the last good one, also over a restart', async () => {
    const cluster = await clusterWithOverload({});
    const file = `${tempDir()}/pacer.yml`;
    writeFileSync(file, 'apps:\n  /shop/web: { max: 10 }\n');
    const start = () => startServing(['serve', '--settings', file], cluster.env);
    const { child, output, done } = await start();
    function reload(text) {
      writeFileSync(file, text);
      child.kill('SIGHUP');
    }
    reload('apps:\n  /shop/web: { max: 12 }\n');
    await eventually(() => expect(output.stdout).toMatch(/~ max=12 \(was 10\)[\s\S]*Reloaded/));
    reload('apps:\n  /shop/web: { maxx: 14 }\n');
    const complaint = /pacer.yml:2: error: .*maxx[\s\S]*The last good settings stay/;
    await eventually(() => expect(output.stderr).toMatch(complaint));
    child.kill('SIGTERM');
    expect((await done).code).toBe(0);

    const restarted = await start();
    await eventually(() => expect(restarted.output.stderr).toMatch(complaint));
    expect((await cluster.pacer('export')).stdout).toContain('max: 12');
    writeFileSync(file, 'apps: {}\n');
    restarted.child.kill('SIGHUP');
    await eventually(() =>
      expect(restarted.output.stdout).toContain('/shop/web stays at 10 (no longer managed)'),
    );
  });
});
