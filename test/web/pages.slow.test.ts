import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { openPage } from '../support/browser.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { describeWith } from '../support/needs.js';
import { inProcessPacer } from '../support/pass.js';
import { eventually, serve, tempDir } from '../support/servers.js';
import { startServing } from '../support/serving.js';

const MARKUP = '</script><img src=x onerror=alert(1)>"\'';
const idsOn = (page) => page.locator('tbody th').allTextContents();
const overflowOf = (page) => page.evaluate('document.documentElement.scrollWidth - innerWidth');

describeWith(['chromium'], 'the served pages, in a real browser', () => {
  it('show hostile ids, labels and reasons as text, on a phone too', async () => {
    const cluster = await startCluster();
    const id = `/a?b#c%d/${MARKUP.replace('/', '')}\u202e${'long'.repeat(30)}`;
    await cluster.addApp(id, HTTP_APP);
    await cluster.addApp('/label', { PACER_MAX: `${MARKUP}\u009b` });
    await cluster.pacer(['pause', '--reason', `${MARKUP}\u202e`]);
    await cluster.run();
    const { url } = await startServing(['serve'], cluster.env);
    const { page, faults, hover } = await openPage({
      url: `${url}?q=${encodeURIComponent('"\'')}`,
      viewport: { width: 360, height: 700 },
    });

    async function expectPlainText() {
      const text = await page.locator('main').innerText();
      expect(text).toContain('<img src=x onerror=alert(1)>');
      expect(text).not.toMatch(/[\u202e\u009b]/);
      expect([await page.locator('img').count(), await overflowOf(page)]).toEqual([0, 0]);
    }
    await expectPlainText();
    expect(await page.getByRole('searchbox').inputValue()).toBe('"\'');
    await page.getByRole('link', { name: '/a?b#c' }).click();
    expect(await page.locator('h1').textContent()).toBe(id.replace('\u202e', '\\u202e'));
    await hover(0.5);
    await expectPlainText();
    await page.getByRole('link', { name: 'Pacer' }).click();
    expect([page.url(), faults]).toEqual([url, []]);
  });

  it('put trouble first, are searched and sorted by keyboard, and refresh', async () => {
    const cluster = await startCluster();
    const { load } = await cluster.addApp('/a/calm', HTTP_APP, { instances: 20 });
    await cluster.addApp('/b/small', HTTP_APP, { instances: 2 });
    await cluster.addApp('/c/full', { ...HTTP_APP, PACER_MAX: '10' }, { http: 0.95 });
    const { passIn } = await inProcessPacer({ ...cluster.env, PACER_INTERVAL: '3s' });
    await passIn(0);
    const { url, child } = await startServing(['serve'], cluster.env);
    const { page, faults } = await openPage({ url, colorScheme: 'dark' });
    expect(await idsOn(page)).toEqual(['/c/full', '/a/calm', '/b/small']);
    expect(await page.title()).toBe('(1) Fleet · Pacer');

    await page.getByRole('link', { name: 'Instances' }).press('Enter');
    await page.waitForURL(/sort=instances/);
    expect(await idsOn(page)).toEqual(['/a/calm', '/c/full', '/b/small']);
    await page.keyboard.type('/CALM');
    await eventually(async () => expect(await idsOn(page)).toEqual(['/a/calm']));

    await page.getByRole('link', { name: '/a/calm' }).focus();
    load.http = 0.96;
    await passIn(3);
    await page.getByText('20 → 24').waitFor();
    await page.keyboard.press('Enter');
    await page.waitForURL(/apps\/a\/calm/);
    await page.locator('.plot').press('End');
    expect(await page.getByRole('tooltip').textContent()).toContain('20 → 24: http is at 96%');
    expect(await page.locator('#settings').innerText()).toMatch(/max\s+50/);
    expect(faults).toEqual([]);

    child.kill('SIGTERM');
    await page.getByRole('alert').waitFor();
  });

  it("show the demo's fleet with its history, and say that it is made up", async () => {
    const [real, tmp] = [await serve(() => ({})), tempDir()];
    const env = { MARATHON_URL: real.url, PACER_TABLE: 'production', TMPDIR: tmp };
    const { url, child, done } = await startServing(['demo', '--serve'], env);
    const { page, faults } = await openPage({ url });
    expect(await page.locator('main').innerText()).toMatch(
      /made up[\s\S]*short[\s\S]*Cluster full/,
    );
    await page.getByRole('link', { name: '/shop/web' }).click();
    expect(await page.locator('#changes tbody tr').count()).toBeGreaterThan(10);
    child.kill('SIGINT');
    expect(await done).toMatchObject({ code: 0, stderr: '' });
    expect([faults, real.requests, readdirSync(tmp)]).toEqual([[], [], []]);
  });
});
