import { expect, it } from 'vitest';
import { openPage } from '../support/browser.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { describeWith } from '../support/needs.js';
import { inProcessPacer } from '../support/pass.js';
import { eventually } from '../support/servers.js';
import { startServing } from '../support/serving.js';

describeWith(['chromium'], 'a fleet of 450 apps, in a real browser', () => {
  it('is readable at every width, pages from the top, and keeps its sort and team', async () => {
    const cluster = await startCluster();
    const teams = ['shop', 'ads', 'data-platform'];
    for (let index = 0; index < 448; index++) {
      const id = `/${teams[index % 3]}/recommendations/service-${index}`;
      await cluster.addApp(id, { PACER_MAX: '20' }, { instances: 1 });
    }
    await cluster.addApp('/shop/web', { ...HTTP_APP, PACER_MAX: '10' }, { http: 0.95 });
    await cluster.addApp('/shop/cpu-burner', HTTP_APP, { instances: 1 });
    await cluster.pacer('set /shop/web min=5 --for 2h --reason sale');
    for (const scope of ['/ads/*', '/shop/cpu-burner']) await cluster.pacer(['pause', scope]);
    const { passIn } = await inProcessPacer(cluster.env);
    await passIn(0);
    const { url } = await startServing(['serve'], cluster.env);
    const { page, faults } = await openPage({ url });

    for (const path of ['apps/shop/web', '']) {
      await page.goto(url + path);
      for (const width of [320, 768, 1280]) {
        await page.setViewportSize({ width, height: 900 });
        await eventually(async () =>
          expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(width),
        );
        const why = await page.locator('td.long').first().boundingBox();
        expect(why.width, `${path} at ${width}`).toBeGreaterThan(280);
      }
    }

    await page.getByRole('link', { name: 'Last' }).first().click();
    await page.getByText('401 to 450 of 450').first().waitFor();
    await page.getByRole('link', { name: 'App', exact: true }).click();
    await page.waitForURL(/sort=app/);
    await page.getByRole('combobox').selectOption('shop');
    await page.getByText('1 to 152 of 152').waitFor();
    await page.getByRole('searchbox').fill('cpu');
    await page.keyboard.press('Enter');
    await page.getByText('1 to 151 of 151').waitFor();
    expect(await page.locator('tbody th').first().textContent()).toBe('/shop/cpu-burner');
    expect(await page.locator('[aria-sort=ascending]').textContent()).toBe('App');
    expect(faults).toEqual([]);
  });
});
