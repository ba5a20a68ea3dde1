import { readFileSync, writeFileSync } from 'node:fs';
import axe from 'axe-core';
import { expect, it } from 'vitest';
import { openPage } from '../support/browser.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { dailyLoad, seedHistory } from '../support/history.js';
import { describeWith } from '../support/needs.js';
import { freePort, tempDir } from '../support/servers.js';
import { startServing } from '../support/serving.js';

async function seriousFaults(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
  return violations
    .filter(({ impact }) => ['serious', 'critical'].includes(impact))
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}

describeWith(['chromium'], 'axe-core', () => {
  it('finds no serious fault on any kind of page, light or dark', {
    timeout: 300_000,
  }, async () => {
    const cluster = await startCluster();
    const pointAt = (minute) => ({ instances: 10, load: dailyLoad(minute, 2, 11) });
    await seedHistory(cluster.env, [{ id: '/web', passes: 1500, pointAt }]);
    await cluster.addApp('/web', { ...HTTP_APP, PACER_MAX: '12' }, { http: 0.97 });
    await cluster.addApp('/trial', { ...HTTP_APP, PACER_SHADOW: 'true' });
    await cluster.addApp('/paused', HTTP_APP);
    await cluster.addApp('/invalid', { PACER_MAX: 'many' });
    await cluster.pacer('pause /paused --reason migration');
    await cluster.run();
    const { url } = await startServing(['serve'], cluster.env);
    const withoutStore = await startServing(['serve'], {
      PACER_TABLE: 'pacer',
      AWS_ENDPOINT_URL: `http://127.0.0.1:${await freePort()}`,
    });
    const folder = tempDir();
    const loads = Array.from(
      { length: 300 },
      (_, minute) =>
        `${new Date(Date.UTC(2026, 2, 2, 0, minute)).toISOString()},${minute < 150 ? 80 : 300}`,
    );
    writeFileSync(`${folder}/trace.csv`, ['time,load', ...loads].join('\n'));

    const { page } = await openPage({ url });
    const served = (address, status) => async () =>
      expect((await page.goto(address)).status(), address).toBe(status);
    const written = (command) => async () => {
      const { stderr, code } = await cluster.pacer(`${command} --html ${folder}/page.html`);
      expect(code, stderr).toBe(0);
      await page.goto('about:blank');
      await page.setContent(readFileSync(`${folder}/page.html`, 'utf8'));
    };
    const pages = {
      fleet: served(url, 200),
      app: served(`${url}apps/web`, 200),
      agents: served(`${url}agents`, 200),
      'not found': served(`${url}other`, 404),
      failure: served(withoutStore.url, 503),
      report: written('report'),
      replay: written(`replay ${folder}/trace.csv --capacity 10`),
      history: written('history /web'),
    };
    for (const [name, open] of Object.entries(pages)) {
      await open();
      for (const colorScheme of ['light', 'dark']) {
        await page.emulateMedia({ colorScheme });
        expect.soft(await seriousFaults(page), `${name}, ${colorScheme}`).toEqual([]);
      }
    }

    await page.setContent('<button></button>');
    expect(await seriousFaults(page)).toContain('button-name: <button></button>');
  });
});
