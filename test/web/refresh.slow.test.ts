import { expect, it } from 'vitest';
import { lastPassItem } from '../../lib/store/cluster-state.js';
import { openPage } from '../support/browser.js';
import { startPacer } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { describeWith } from '../support/needs.js';
import { inProcessPacer } from '../support/pass.js';
import { eventually, freePort } from '../support/servers.js';
import { startServing } from '../support/serving.js';

/** Serves the apps /app10 to /app39, and opens a page in a window that shows a few of them. */
async function openFleet(path = '') {
  const cluster = await startCluster();
  const loads = {};
  async function addApp(id, instances = 2) {
    loads[id] = (await cluster.addApp(id, HTTP_APP, { instances, cpus: 0.1 })).load;
  }
  for (let number = 10; number < 40; number++) await addApp(`/app${number}`);
  const { passIn, table } = await inProcessPacer(cluster.env);
  await passIn(0);
  const server = await startServing(['serve'], cluster.env);
  const opened = await openPage({ url: server.url + path, viewport: { width: 1100, height: 400 } });
  const { page } = opened;

  /** Coming back to the tab refreshes it at once, which spares the test the wait. */
  const refresh = () => page.evaluate("document.dispatchEvent(new Event('visibilitychange'))");
  const refreshUntil = (locator) =>
    eventually(async () => {
      await refresh();
      await locator.waitFor({ state: 'attached', timeout: 5000 });
    }, 30_000);
  const link = (name) => page.getByRole('link', { name, exact: true });
  async function passWith(id, instances) {
    await addApp(id, instances);
    await passIn(1);
  }
  return {
    ...opened,
    cluster,
    server,
    loads,
    link,
    table,
    passIn,
    passWith,
    refresh,
    refreshUntil,
  };
}

const topOf = async (locator) => (await locator.boundingBox()).y;
const selected = (page) => page.evaluate('getSelection().toString()');
const centre = (locator) => locator.evaluate((one) => one.scrollIntoView({ block: 'center' }));
const expectAt = async (locator, top) =>
  expect(Math.abs((await topOf(locator)) - top)).toBeLessThan(2);

describeWith(['chromium'], 'a refresh, in a real browser', () => {
  it('keeps the place of a reader who has scrolled, focused, selected or pressed', async () => {
    const { page, faults, loads, link, passWith, refresh, refreshUntil } =
      await openFleet('?sort=instances');
    const row = (id) => page.getByRole('row').filter({ has: link(id) });

    // A row is added above, and the first rows in view leave for the top.
    await centre(link('/app25'));
    let top = await topOf(link('/app25'));
    for (const id of ['/app21', '/app22']) loads[id].http = 0.97;
    await passWith('/added', 9);
    await refreshUntil(link('/added'));
    expect(await topOf(link('/app22'))).toBeLessThan(await topOf(link('/app10')));
    await expectAt(link('/app25'), top);

    // The row that has the focus and a selected word is itself changed and moved.
    await centre(link('/app27'));
    await link('/app27').focus();
    await row('/app27').evaluate((one) => {
      const texts = document.createTreeWalker(one, NodeFilter.SHOW_TEXT);
      while (!texts.nextNode().data.includes('http'));
      const at = texts.currentNode.data.indexOf('http');
      getSelection().setBaseAndExtent(texts.currentNode, at, texts.currentNode, at + 4);
    });
    top = await topOf(link('/app27'));
    loads['/app27'].http = 0.99;
    await passWith('/second', 8);
    await refreshUntil(link('/second'));
    expect(await row('/app27').innerText()).toContain('99%');
    expect(await topOf(link('/app27'))).toBeLessThan(await topOf(link('/app10')));
    await expectAt(link('/app27'), top);
    expect(await selected(page)).toBe('http');
    expect(await page.locator(':focus').textContent()).toBe('/app27');

    // A selection runs across the tiles, whose figures change.
    await page.evaluate(() => {
      scrollTo(0, 0);
      const [first, second] = document.querySelectorAll('.tiles small');
      getSelection().setBaseAndExtent(first.firstChild, 3, second.firstChild, 9);
    });
    expect(await selected(page)).toMatch(/^32 apps[\s\S]*reserving$/);
    await passWith('/third', 7);
    await refreshUntil(link('/third'));
    expect(await selected(page)).toMatch(/^33 apps[\s\S]*reserving$/);

    // A press ends on the link that it began on, though another app is to take its place.
    await page.evaluate('getSelection().empty()');
    await page.setViewportSize({ width: 1100, height: 900 });
    await link('/added').hover();
    await page.mouse.down();
    await passWith('/fourth', 12);
    await eventually(async () => {
      const [answer] = await Promise.all([page.waitForResponse(/sort/), refresh()]);
      expect(await answer.text()).toContain('/fourth');
    });
    await page.waitForTimeout(500);
    await page.mouse.up();
    await page.waitForURL(/apps\/added/);
    expect(faults).toEqual([]);
  });

  it('updates a chart that has the focus and the pointer', async () => {
    const { page, faults, hover, loads, passIn, refreshUntil } = await openFleet('apps/app10');
    await page.locator('.plot').focus();
    expect(await hover(0.1)).not.toContain('2 → 3');
    loads['/app10'].http = 0.97;
    await passIn(1);
    await refreshUntil(page.getByRole('tooltip').filter({ hasText: '2 → 3' }));
    expect([await page.locator('.plot:focus').count(), faults]).toEqual([1, []]);
  });

  it('keeps the chosen team when another is listed before it', async () => {
    const { page, link, passWith, refreshUntil } = await openFleet();
    await passWith('/shop/web', 2);
    await refreshUntil(link('/shop/web'));
    await page.getByRole('combobox').selectOption('shop');
    await link('/app10').waitFor({ state: 'detached' });
    await passWith('/mail/web', 2);
    await refreshUntil(page.locator('option', { hasText: 'mail' }));
    expect(await page.getByRole('combobox').inputValue()).toBe('shop');
  });

  it('tells a reader who has scrolled that the passes have stopped', async () => {
    const { page, link, table, passIn, refreshUntil } = await openFleet();
    await centre(link('/app25'));
    const top = await topOf(link('/app25'));
    await table().putMany([lastPassItem({ at: Date.now() - 600_000, interval: 60_000 })]);
    const notice = page.getByText('The last pass is overdue');
    await refreshUntil(notice);
    expect(await topOf(notice)).toBeGreaterThanOrEqual(0);
    expect(await page.title()).toBe('Overdue · Fleet · Pacer');
    await expectAt(link('/app25'), top);

    await passIn(1);
    await refreshUntil(page.locator('#stale[hidden]'));
    expect(await page.title()).toBe('Fleet · Pacer');
  });

  it('keeps the sort through a search, and says so when the server has stopped', async () => {
    const { page, cluster, server, link, refreshUntil } = await openFleet(
      '?sort=app&order=reversed&q=old',
    );
    const ids = () => page.locator('tbody th a').allTextContents();
    await page.keyboard.type('/app1');
    await page.keyboard.press('Enter');
    await eventually(async () => expect((await ids()).slice(0, 2)).toEqual(['/app19', '/app18']));
    expect(new URL(page.url()).search).toBe('?sort=app&order=reversed&q=app1');
    await page.keyboard.press('Backspace');
    await centre(link('/app25'));
    const top = await topOf(link('/app25'));

    server.child.kill('SIGTERM');
    await server.done;
    await refreshUntil(page.getByRole('alert'));
    const notice = page.locator('#stale');
    const said = await notice.innerText();
    expect(said).toMatch(/out of date: Pacer does not answer\. Last pass .* ago/);
    expect(await topOf(notice)).toBe(0);
    expect(await page.title()).toBe('Out of date · Fleet · Pacer');
    await expectAt(link('/app25'), top);
    await eventually(async () => expect(await notice.innerText()).not.toBe(said));

    const serveAgain = (env) => startPacer(['serve', '--listen', new URL(server.url).port], env);
    const second = serveAgain(cluster.env);
    await refreshUntil(page.locator('#stale[hidden]'));
    expect(await page.title()).toBe('Fleet · Pacer');
    await expectAt(link('/app25'), top);

    // Without its store, the server gives the cause, and a page that shows only that recovers too.
    second.child.kill('SIGTERM');
    await second.done;
    const nowhere = `http://127.0.0.1:${await freePort()}`;
    const third = serveAgain({ PACER_TABLE: 'pacer', AWS_ENDPOINT_URL: nowhere });
    await refreshUntil(page.getByRole('alert').filter({ hasText: 'cannot use' }));
    expect((await page.reload()).status()).toBe(503);
    third.child.kill('SIGTERM');
    await third.done;
    serveAgain(cluster.env);
    await refreshUntil(link('/app25'));
  });
});
