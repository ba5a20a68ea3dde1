import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { DAY, HOUR, MINUTE, startOfDay } from '../../lib/base/clock.js';
import { changeItem, pointsItem } from '../../lib/store/history.js';
import { shardOf } from '../../lib/store/shards.js';
import { totalItem } from '../../lib/store/totals.js';
import { startServer } from '../../lib/web/server.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { newTable, startDynalite } from '../support/dynamo.js';
import { dailyLoad, seedHistory } from '../support/history.js';
import { inProcessPacer, putDamaged } from '../support/pass.js';
import { reply, serve } from '../support/servers.js';
import { startServing } from '../support/serving.js';

const wordsOf = (page) =>
  page
    .replace(/<(script|style)[\s\S]*?<\/\1>/g, '')
    .replace(/<[^>]*>/g, ' ')
    .replace(/\s+/g, ' ');

/** Passes and pages in this process. `words` gives a page's text, and `ids` its rows' apps. */
async function pagesOf(cluster, env = {}) {
  const pacer = await inProcessPacer({ ...cluster.env, ...env });
  const { url, stop } = await startServer(pacer.context, { host: '127.0.0.1', port: 0 });
  onTestFinished(stop);
  const get = async (path = '') => (await fetch(url + path)).text();
  return {
    ...pacer,
    url,
    get,
    words: async (path) => wordsOf(await get(path)),
    ids: async (path) =>
      [...(await get(path)).matchAll(/<tr id="apps([^"]+)"/g)].map(([, id]) => id),
  };
}

describe('the room', () => {
  it('is what each pass leaves after its orders, also where no app wants to grow', async () => {
    const cluster = await startCluster({ agents: [{ cpus: 17, mem: 10_240 }] });
    const labels = { ...HTTP_APP, PACER_DOWN_WINDOW: '1m' };
    const { load } = await cluster.addApp('/web', labels, { cpus: 4, instances: 1, http: 0.7 });
    const { passIn, words } = await pagesOf(cluster);
    await passIn(0);
    expect(await words()).toContain('13 free of 17, after the last pass');
    await cluster.pacer('set /web min=4');
    expect(await passIn(60)).toMatchObject({ outcome: 'scaled', to: 4 });
    expect(await words()).toContain('1 free of 17, after the last pass');

    await cluster.pacer('unset /web min');
    load.http = 0.4;
    let report;
    for (let pass = 0; pass < 30 && report?.outcome !== 'scaled'; pass++) report = await passIn(60);
    expect(report.to).toBeLessThan(4);
    expect(await words()).toContain(`${17 - 4 * report.to} free of 17, after the last pass`);
  });
});

describe('the table of apps', () => {
  it('shows an amount for each instance', async () => {
    const cluster = await startCluster();
    const result = [{ metric: {}, value: [Date.now() / 1000, '512'] }];
    const source = await serve(() => ({
      status: 'success',
      data: { resultType: 'vector', result },
    }));
    const labels = { PACER_MAX: '20', PACER_PROMETHEUS: '100', PACER_PROMETHEUS_QUERY: 'lag' };
    await cluster.addApp('/worker', labels, { instances: 6 });
    const { pass, get, words } = await pagesOf(cluster, { PACER_PROMETHEUS_URL: source.url });
    await pass();
    expect(await words()).toContain('prometheus 85 each / 100');
    expect(await words('apps/worker')).toContain('85 for each instance, 512 in all; target 100');
    for (const path of ['', 'apps/worker'])
      expect(await get(path)).toContain('class="" value="0.68"');
  });

  it('finds ids before reasons, finds trouble, and keeps the sort and the team', async () => {
    const cluster = await startCluster();
    await cluster.addApp('/a/big', HTTP_APP, { instances: 20 });
    await cluster.addApp('/a/full', { ...HTTP_APP, PACER_MAX: '10' }, { http: 0.95 });
    await cluster.addApp('/z/http', HTTP_APP, { instances: 2 });
    await cluster.addApp('/z/lent', { ...HTTP_APP, PACER_TEAM: 'a' }, { instances: 3 });
    const { pass, get, ids, words } = await pagesOf(cluster);
    await pass();
    expect(await ids('?q=HTTP&sort=instances')).toEqual([
      '/z/http',
      '/a/big',
      '/a/full',
      '/z/lent',
    ]);
    expect(await ids('?q=trouble')).toEqual(['/a/full']);
    expect(await ids('?team=a&sort=app&order=reversed')).toEqual(['/z/lent', '/a/full', '/a/big']);
    expect(await words('?team=z')).toContain('In trouble 0 of 1 app');
    const page = await get('?team=a&sort=app&order=reversed');
    expect(page).toMatch(/"a" selected[\s\S]*name="sort" value="app"[\s\S]*value="reversed"/);
    expect(page).toContain('href="?team=a&amp;sort=cpus"');
  });

  it('finds a team as its label spells it, and has no good news for one that it lacks', async () => {
    const cluster = await startCluster();
    await cluster.addApp('/a', { ...HTTP_APP, PACER_TEAM: 'R&D' });
    await cluster.addApp('/b', HTTP_APP);
    const { pass, get, ids, words } = await pagesOf(cluster);
    await pass();
    expect(await ids('?team=R%26D')).toEqual(['/a']);
    expect((await get('?team=R%26D')).match(/<option value="r&amp;d" \w*/gi)).toEqual([
      '<option value="r&amp;d" selected',
    ]);
    expect(await words('?team=typo')).not.toContain('In trouble 0');
  });

  it('folds nine pauses into a line, and tags the apps that are paused or leaving', async () => {
    const cluster = await startCluster();
    const paused = Array.from({ length: 9 }, (_, index) => `/p${index}`);
    for (const id of [...paused, '/going', '/other']) {
      await cluster.addApp(id, HTTP_APP, { instances: 1 });
    }
    const { pass, get, ids } = await pagesOf(cluster);
    await pass();
    for (const id of paused) await cluster.pacer(`pause ${id}`);
    await cluster.pacer('leave /going');
    const page = await get();
    expect(page.match(/class="notice ?(plain)?"/g)).toHaveLength(1);
    expect(page).toContain('<summary>9 apps are paused</summary>');
    expect(page.match(/class="tag">Paused</g)).toHaveLength(9);
    expect([await ids('?q=paused'), await ids('?q=leaving')]).toEqual([paused, ['/going']]);
  });

  it('says why it is empty, and of which store', async () => {
    const cluster = await startCluster();
    const { pass, passIn, words, context } = await pagesOf(cluster);
    const store = context.store.description;
    expect(await words()).toContain(`No pass has finished on ${store}`);
    cluster.intercept = () => reply(401);
    await pass().catch(() => {});
    expect(await words()).toMatch(/No app is recorded in .*, and passes fail: .*answered 401/);
    cluster.intercept = () => {};
    await passIn(60);
    expect(await words()).toContain(`The last pass on ${store} left no managed app`);
    await cluster.addApp('/web', HTTP_APP);
    await passIn(60);
    await putDamaged(context.store, `apps#${shardOf('/web')}`, 'state');
    expect(await words()).toContain(`records in ${store} are damaged`);
  });
});

describe('the saving', () => {
  const amount = (count) => ({ instanceHours: 24 * count, cpuHours: 24 * count, gibHours: 0 });
  const dayOf = (team, used, baseline) => ({
    team,
    shadow: false,
    used: amount(used),
    baseline: amount(baseline),
    one: amount(1),
    oneWhileRunning: amount(1),
    peakInstances: used,
    hoursAtMax: 0,
  });

  it('leaves out instances that wait for room, as the report does', async () => {
    const cluster = await startCluster({ agents: [{ cpus: 10, mem: 10_240 }] });
    const { app } = await cluster.addApp('/web', { ...HTTP_APP, PACER_MIN: '10' }, { cpus: 1 });
    const { passIn, words } = await pagesOf(cluster);
    await passIn(0);
    app.tasks.splice(6);
    await passIn(60);
    expect(await words()).toMatch(/Instances 10 reserving 6 CPUs.* Saving now 0 CPUs against 6 /);
  });

  it('is that of the report, for the fleet, a team and an app, and is read once', async () => {
    const cluster = await startCluster();
    await cluster.addApp('/shop/web', { ...HTTP_APP, PACER_BASELINE: '20' }, { cpus: 1 });
    await cluster.addApp('/ads/api', HTTP_APP, { cpus: 1 });
    const { pass, table, words, context } = await pagesOf(cluster);
    await pass();
    const today = startOfDay(Date.now());
    await table().putMany([
      ...[1, 2].map((ago) => totalItem('/shop/web', today - ago * DAY, dayOf('shop', 10, 12))),
      totalItem('/shop/gone', today - DAY, dayOf('shop', 1, 2)),
      totalItem('/ads/api', today - DAY, dayOf('ads', 15, 10)),
      totalItem('/ads/api', today - 8 * DAY, dayOf('ads', 1, 10)),
    ]);
    vi.spyOn(context.clock, 'now').mockReturnValue(Date.now());
    const query = vi.spyOn(context.store, 'query');
    expect(await words()).toMatch(/Saving now 10 CPUs against 30 .* saved 384 31% .* in 2 days/);
    expect(await words('?team=shop')).toContain('CPU-hours saved 504');
    expect(await words('?team=ads')).toContain('Extra CPU-hours 120 50% of the baseline');
    expect(await words('apps/shop/web')).toContain('CPU-hours saved 480 50%');
    expect(query.mock.calls.filter(([pk]) => pk.startsWith('totals#'))).toHaveLength(7);

    const date = (ago) => new Date(today - ago * DAY).toISOString().slice(0, 10);
    const { stdout } = await cluster.pacer(`report --from ${date(7)} --to ${date(1)} --json`);
    expect(JSON.parse(stdout).totals.savedCpuHours).toBe(384);
  });
});

describe("an app's page", () => {
  it('gives each setting its source and expiry, and each change its scope', async () => {
    const cluster = await startCluster();
    await cluster.addApp('/shop/web', { ...HTTP_APP, PACER_SHADOW: 'false' });
    await cluster.pacer(['set', '/shop/*', 'max=40']);
    await cluster.pacer('set /shop/web min=5 --for 2h --reason sale');
    const { pass, words } = await pagesOf(cluster);
    await pass();
    const text = await words('apps/shop/web');
    expect(text).toContain('max 40 stored for /shop/*');
    expect(text).toMatch(/min 5 stored for \/shop\/web until [-\d]+ [:\d]+ UTC: sale/);
    expect(text).toContain('shadow false label');
    expect(text).toMatch(/Settings for this app \+ min=5.* Settings for \/shop\/\* \+ max=40/);
  });

  it('replays only the latest passes of an app in shadow at a refresh', async () => {
    const cluster = await startCluster();
    const seed = (cpu) =>
      seedHistory(cluster.env, [
        {
          id: '/web',
          passes: 4 * 288,
          interval: 5 * MINUTE,
          pointAt: (pass) => ({ load: dailyLoad(5 * pass, 2, 11), instances: 16 }),
          settings: { max: '30', cpu, shadow: 'true' },
          period: { shadow: true },
        },
      ]);
    await seed('80%');
    const { get, table, skip, context } = await pagesOf(cluster);
    const line = async (since = '7d') =>
      JSON.parse(/json">(.*?)<\/script/.exec(await get(`apps/web?since=${since}`))[1]).series[3]
        .values;
    await line('1h');
    const first = await line();
    expect(first).not.toContain(null);

    const at = Date.now();
    const period = { from: at, until: at, cpus: 0.5, mem: 1024, max: 30, shadow: true };
    const point = { at, load: 11, instances: 16, serving: 16, signal: 'cpu' };
    await table().putMany([pointsItem('/web', [point], [period])]);
    skip(60);
    const query = vi.spyOn(context.store, 'query');
    const second = await line();
    expect(second.slice(0, first.length)).toEqual(first);
    expect(second.at(-1)).toBeGreaterThan(first.at(-1));
    // The one long read is that of the chart's other lines.
    const longReads = query.mock.calls.filter(
      ([pk, from]) => pk === 'history#/web' && Date.parse(from) < at - 2 * DAY,
    );
    expect(longReads).toHaveLength(1);

    await seed('40%');
    expect((await line())[720]).toBeGreaterThan(1.5 * first[720]);
  });

  it('reaches all of 875 changes, and looks back any time', async () => {
    const cluster = await startCluster();
    await cluster.addApp('/web', HTTP_APP);
    const { pass, table, get, words, url } = await pagesOf(cluster);
    await pass();
    const now = Date.now();
    const change = (index) => {
      const at = now - index * MINUTE - 0.5 * MINUTE;
      return changeItem('/web', { at, kind: 'scaled', from: 1, to: 2, text: `number ${index};` });
    };
    await table().putMany(Array.from({ length: 875 }, (_, index) => change(index)));
    const seen = new Set();
    for (let next = '?since=16h'; next; ) {
      const page = await get(`apps/web${next}`);
      for (const [text] of page.matchAll(/<td class="long">number \d+;/g)) seen.add(text);
      next = /href="([^"]+)">Next/.exec(page)?.[1].replaceAll('&amp;', '&');
    }
    expect(seen.size).toBe(875);
    expect(await words('apps/web?since=2h')).toContain(`1 to 100 of ${(2 * HOUR) / MINUTE}`);
    expect(await get('apps/web?since=2h')).toContain('aria-current="true">2h<');
    const wrong = await fetch(`${url}apps/web?since=2`);
    expect([wrong.status, await wrong.text()]).toEqual([
      400,
      expect.stringContaining('needs a unit'),
    ]);
  });
});

it('serves the pages from a DynamoDB table', async () => {
  const cluster = await startCluster({ agents: [{ cpus: 20, mem: 10_240 }] });
  await cluster.addApp('/shop/web', HTTP_APP, { cpus: 1, http: 0.97 });
  const { env, name } = await newTable(await startDynalite());
  const { get } = await startServing(['serve'], env);
  expect(wordsOf((await get('')).text)).toMatch(new RegExp(`No pass has finished on .*${name}`));
  await cluster.run('', { ...env, PACER_STATE_DIR: undefined });
  expect(wordsOf((await get('')).text)).toMatch(/7 free of 20.*\/shop\/web 10 → 13/);
  expect(wordsOf((await get('apps/shop/web')).text)).toMatch(
    /max 50 label.*10 → 13 http is at 97%/,
  );
  expect((await get('healthz')).status).toBe(200);
});
