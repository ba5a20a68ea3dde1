import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { traceFile } from '../replay/commands.setup.js';
import { openPage } from '../support/browser.js';
import { pacer } from '../support/cli.js';
import { dailyLoad, seedHistory } from '../support/history.js';
import { describeWith } from '../support/needs.js';
import { tempDir } from '../support/servers.js';
import { startServing } from '../support/serving.js';

const PHONE = { viewport: { width: 320, height: 700 }, hasTouch: true, isMobile: true };
const MINUTES = 14 * 1440;
/** Two weeks of even load, with a small spike and then a large one, of a minute each. */
const SPIKES = { 6000: 15, 12001: 30 };

async function pageOf(args, env) {
  const out = `${tempDir()}/out.html`;
  const { stderr, code } = await pacer([...args, '--html', out], env);
  expect(code, stderr).toBe(0);
  return { html: readFileSync(out, 'utf8'), stderr };
}

let replay;
async function openReplay(options) {
  const loads = Array.from({ length: MINUTES }, (_, minute) => SPIKES[minute] ?? 8);
  replay ??= await pageOf(['replay', traceFile(loads), 'max=20', 'cpu=72.5%', 'warmup=2m']);
  const opened = await openPage({ html: replay.html, ...options });
  const { start } = JSON.parse(await opened.page.locator('figure script').textContent());
  const minuteIn = (text) => (Date.parse(`${text.slice(0, 16)}Z`) - start) / 60_000;
  const minute = async () => minuteIn(await opened.page.getByRole('tooltip').textContent());
  return { ...opened, minute, minuteIn };
}

async function storeWith(apps) {
  const env = { PACER_STATE_DIR: tempDir() };
  await seedHistory(env, apps);
  return env;
}

/** The elements that reach past the window's right edge, even inside one that scrolls or clips. */
const tooWide = (page) =>
  page.evaluate(`[...document.querySelectorAll('main *')]
    .filter((one) => one.getBoundingClientRect().right > document.documentElement.clientWidth + 1)
    .map((one) => one.tagName)`);

describeWith(['chromium'], 'a chart, in a real browser', () => {
  it('reads an overload at its mark, and every minute by keyboard, at any zoom', async () => {
    const { page, faults, hover, minute, minuteIn } = await openReplay();
    const main = await page.locator('main').innerText();
    expect(main).toContain('policy=target cpu=72.5% min=2 max=20 warmup=2m');
    for (const text of [main, replay.stderr]) expect(text).toContain('needs 30 instances, and max');

    expect(await hover((12001 + 30) / MINUTES)).toMatch(/overloaded\nLoad 30,/);
    await page.mouse.move(0, 0);
    const press = async (...keys) => {
      for (const key of keys) await page.locator('.plot').press(key);
      return minute();
    };
    expect([await press('ArrowRight'), await press('ArrowLeft')]).toEqual([12002, 12001]);
    expect(await press('PageUp')).toBe(12001 - MINUTES / 10);
    expect(await press('+', '+', 'PageUp')).toBe(12001 - MINUTES / 10 - MINUTES / 40);
    // The view follows the cursor, and keeps its width.
    expect(await press('Home', 'PageDown')).toBe(MINUTES / 40);
    expect(await press('-', 'Home', 'PageDown')).toBe(MINUTES / 20);
    expect(await press('Escape', 'Home', 'PageDown')).toBe(MINUTES / 10);

    await hover(0.25);
    await page.mouse.down();
    await hover(0.5);
    await page.mouse.up();
    expect((await press('Home', 'PageDown')) / (MINUTES / 40)).toBeCloseTo(1, 1);

    const worst = await page.locator('.worst li').allTextContents();
    expect(worst.map(minuteIn)).toEqual([12001, 6000]);
    await page.locator('.worst button').last().press('Enter');
    expect([await minute(), await press('PageDown'), faults]).toEqual([6000, 6012, []]);
  });

  it('is read by a tap, and zoomed by a pinch or by buttons', async () => {
    const { page, faults, minute } = await openReplay(PHONE);
    await page.locator('.controls').scrollIntoViewIfNeeded();
    const { x, y, width } = await page.locator('.u-over').boundingBox();
    const tap = async (share) => {
      await page.touchscreen.tap(x + share * width, y + 20);
      return minute();
    };
    expect(await tap(12001 / MINUTES + 0.03)).toBe(12001);
    await page.getByRole('button', { name: 'Later' }).tap();
    expect(await minute()).toBe(12002);
    const boxOf = (name) => page.locator(name).boundingBox();
    expect((await boxOf('[role=tooltip]')).y).toBeGreaterThan((await boxOf('.controls')).y);

    const shareShown = async () => ((await tap(0.95)) - (await tap(0.05))) / 0.9 / MINUTES;
    const session = await page.context().newCDPSession(page);
    const touch = (type, ...shares) =>
      session.send('Input.dispatchTouchEvent', {
        type,
        touchPoints: shares.map((share, id) => ({ id, x: x + share * width, y: y + 60 })),
      });
    await touch('touchStart', 0.4, 0.6);
    for (const spread of [0.2, 0.3, 0.4]) await touch('touchMove', 0.5 - spread, 0.5 + spread);
    await touch('touchEnd');
    expect(await shareShown()).toBeCloseTo(1 / 4, 1);
    await page.getByRole('button', { name: 'Zoom out' }).tap();
    expect(await shareShown()).toBeCloseTo(1 / 2, 1);
    await page.getByRole('button', { name: 'Show all' }).tap();
    expect(await shareShown()).toBeCloseTo(1, 1);
    expect([await tooWide(page), faults]).toEqual([[], []]);
  });

  it('keeps the peak of passes 5 s apart, and has room for long labels', async () => {
    const pointAt = (pass) => ({
      load: pass === 100 || pass === 101 ? 180_000 - pass : 3,
      instances: 4,
    });
    const env = await storeWith([{ id: '/web', passes: 240, interval: 5000, pointAt }]);
    const { page, hover } = await openPage(await pageOf(['history', '/web'], env));
    await page.locator('.worst button').click();
    expect(await page.getByRole('tooltip').textContent()).toMatch(/overloaded\nLoad 179,900,/);
    expect(await hover(0.1)).toContain('Load 3,');
    const inkAtLeftEdge = await page.evaluate(`(({ height } = document.querySelector('canvas')) =>
      document.querySelector('canvas').getContext('2d').getImageData(0, 0, 2, height).data.some(Boolean))()`);
    expect(inkAtLeftEdge).toBe(false);
  });

  it('shows what Pacer would have run for an app in shadow, from the first minute', async () => {
    const app = { passes: 300, pointAt: () => ({ load: 9.5, instances: 16 }) };
    const settings = { max: '20', min: '2', cpu: '80%', shadow: 'true' };
    const env = await storeWith([
      { ...app, id: '/shadow', settings, period: { shadow: true } },
      { ...app, id: '/live' },
    ]);
    const { url } = await startServing(['serve'], env);
    const { page, hover } = await openPage({ url: `${url}apps/shadow?since=1h` });
    expect(await hover(0.005)).toContain('Ordered 16, Pacer would have run 12');
    await page.goto(`${url}apps/live`);
    expect(await hover(0.5)).toMatch(/Ordered 16$/);
  });

  it('keeps its zoom and the minute being read while old minutes leave', async () => {
    const app = { id: '/web', passes: 50, pointAt: (pass) => ({ load: pass / 10, instances: 9 }) };
    const { url } = await startServing(['serve'], await storeWith([app]));
    const { page, faults } = await openPage({ url: `${url}apps/web` });
    const press = async (...keys) => {
      for (const key of keys) await page.locator('.plot').press(key);
      return page.getByRole('tooltip').textContent();
    };
    expect(await press('End', 'PageUp', '+', '+', '+')).toContain('Load 4.4,');

    await page.evaluate(`history.replaceState(null, '', '?since=40m');
      document.dispatchEvent(new Event('visibilitychange'))`);
    await page.getByRole('link', { name: '40m' }).waitFor();
    expect(await press()).toContain('Load 4.4,');
    expect(await press('PageUp')).toContain('Load 4.3,');
    expect(await press('Home')).toMatch(/Load 1\.\d,/);
    expect(faults).toEqual([]);
  });

  it('fits a phone and a sheet of paper, in a report with a long id', async () => {
    const pointAt = (pass) => ({ load: dailyLoad(pass * 5, 2, 12), instances: 16 });
    const ids = ['/shop/web', `/shop/${'averylongname'.repeat(12)}`];
    const env = await storeWith(ids.map((id) => ({ id, passes: 576, interval: 300_000, pointAt })));
    const { html } = await pageOf(['report'], env);
    const { page, faults } = await openPage({ html, colorScheme: 'dark' });
    expect(await tooWide(page)).toEqual([]);

    // This hears of the printing after the page's own script, and sees what goes on paper.
    await page.evaluate(`matchMedia('print').onchange = ({ matches }) => {
      const [plot, canvas] = ['.plot', 'canvas'].map((name) => document.querySelector(name));
      if (matches) window.printed = [plot.clientWidth, canvas.width, getComputedStyle(plot).color];
    }`);
    await page.pdf({ format: 'A4', margin: { left: '1cm', right: '1cm' } });
    const [room, drawn, ink] = await page.evaluate('printed');
    expect([room < 720, drawn, ink]).toEqual([true, room, 'rgb(28, 35, 48)']);

    for (const [media, width] of [
      ['print', 718],
      ['screen', 768],
      ['screen', 320],
    ]) {
      await page.emulateMedia({ media });
      await page.setViewportSize({ width, height: 700 });
      await expect.poll(() => tooWide(page), { timeout: 10_000 }).toEqual([]);
    }
    expect(faults).toEqual([]);
  });
});
