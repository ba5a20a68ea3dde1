import axe from 'axe-core';
import { expect, it, onTestFinished } from 'vitest';
import { keepCapacity } from '../../lib/collect/capacity.js';
import { collect } from '../../lib/collect/collect.js';
import { saveAgentUse, saveFigure } from '../../lib/store/capacity.js';
import { requestDrain } from '../../lib/store/drains.js';
import { startServer } from '../../lib/web/server.js';
import { MINUTE, pooled } from '../pool/pool.setup.js';
import { openPage } from '../support/browser.js';

/** Four agents of four CPUs. The server is given no way to reach the cluster. */
async function served(env = {}, group = {}) {
  const pool = await pooled(env, { name: 'agents', min: 1, max: 10, size: 4, ...group });
  const context = { ...pool.context(), cluster: undefined, send: undefined };
  const server = await startServer(context, { host: '127.0.0.1', port: 0 });
  onTestFinished(server.stop);
  const markup = async (path) => (await fetch(server.url + path)).text();
  const text = async (path) =>
    (await markup(path))
      .replace(/<(script|style)[\s\S]*?<\/\1>|<[^>]*>/g, ' ')
      .replace(/\s+/g, ' ');
  return { pool, markup, text, url: server.url };
}

it('says what it does not know yet, and why', async () => {
  const { pool, text, markup } = await served();
  expect(await text('agents')).toMatch(/No pass has counted.*No agent is being drained/);
  expect(await markup('')).toContain('href="./agents"');
  expect(await markup('agents/')).toContain('href="../agents"');
  await saveFigure(pool.table(), { at: pool.table().now() - MINUTE, fault: 'no leader' });
  expect(await text('agents')).toContain('could not be read 1m ago: no leader');
});

it("shows each agent's use and pins, what the pool would do, and how old both are", async () => {
  const { pool, text } = await served({ PACER_AGENT_SCALING: 'shadow' });
  pool.addUnmanaged('/db', 1, { cpus: 3 });
  await pool.minutes(1);
  await keepCapacity(pool.context(), (await collect(pool.context(), { dryRun: false })).report);
  await pool.minutes(20);
  const page = await text('agents');
  expect(page).toMatch(/\d of 4 agents (is|are) needed.* Read 20m ago.*CPUs reserved 3 of 16/);
  expect(page).toMatch(/in shadow.* Last run 0s ago.* agents 4 0 4 1 10 Would drain/);
  expect(page).toMatch(/read 20m ago.*Could go, no\. 1.* 3 \/ 4 64M \/ 16G Pinned \/db may not/);
});

it("brings a stalled drain and the pool's trouble to the fleet page", async () => {
  const { pool, text } = await served({ PACER_AGENT_SCALING: 'grow' }, { size: 2, max: 2 });
  pool.addUnmanaged('/db', 1);
  await pool.minutes(1);
  const agent = pool.model.agents.find(({ instances }) => [...instances].length > 0);
  await requestDrain(pool.table(), agent, 'person');
  await pool.minutes(2);
  expect(await text('agents')).toMatch(
    /To be drained asked 2m ago by a person \/db may not be moved/,
  );
  expect(await text('')).not.toMatch(/stalled|pool is/);

  pool.addApp('/web', 20);
  await pool.minutes(30);
  const fleet = await text('');
  expect(fleet).toContain(`The drain of ${agent.hostname} has stalled: /db may not be moved`);
  expect(fleet).toMatch(/The pool is in trouble: .*maximum/);
  expect(await text('agents')).toContain('Stalled To be drained');
});

it('pages and searches 1,000 agents, whose names stay text', async () => {
  const { pool, markup, text } = await served();
  const size = { takesTasks: true, cpus: 4, usedCpus: 1, mem: 1024, usedMem: 64 };
  const agents = Array.from({ length: 1000 }, (_, index) => ({
    ...size,
    id: `S "${index}`,
    hostname: `<i>host-${index}`,
    pins: Array(index === 777 ? 12 : 0).fill({ code: 'pod', text: 'it runs <i>a pod' }),
  }));
  await saveAgentUse(pool.table(), pool.table().now(), agents);
  const idsOn = async (query) => (await markup(`agents?${query}`)).match(/<tr id="agent:\S+">/g);
  const pages = [];
  for (let page = 1; page <= 10; page++) pages.push(await idsOn(`page=${page}`));
  expect(new Set(pages.flat()).size).toBe(1000);
  expect([await idsOn('page=99'), await idsOn('page=x')]).toEqual([pages[9], pages[0]]);
  expect(await text('agents?q=+PINNED+pod')).toMatch(
    /1 to 1 of 1 .*host-777 .* 10 more .* last 2\./,
  );
  expect(await markup('agents?q=host')).toContain('href="?q=host&amp;page=2#agents"');
  expect(await markup('agents?q=<i>&page=8')).not.toContain('<i>');
  expect(await text('agents?q=nothing')).toContain('No agent matches');
});

it('fits a phone, and gives axe nothing to find', async () => {
  const { pool, url } = await served({ PACER_AGENT_SCALING: 'shadow' }, { size: 8 });
  for (const name of ['orders', 'sessions', 'long'.repeat(20)]) pool.addUnmanaged(`/${name}`, 8);
  await pool.minutes(1);
  await requestDrain(pool.table(), pool.model.agents[0], 'person');
  await pool.minutes(31);
  await keepCapacity(pool.context(), (await collect(pool.context(), { dryRun: false })).report);
  const { page, faults } = await openPage({ url });
  await page.getByRole('link', { name: 'Agents', exact: true }).click();
  await page.getByText('1 more').first().click();
  await page.evaluate(axe.source);
  for (const [width, colorScheme] of [
    [320, 'light'],
    [768, 'dark'],
    [1280, 'light'],
  ]) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(width);
    expect(await page.evaluate('axe.run().then(({ violations }) => violations)')).toEqual([]);
  }
  expect(faults).toEqual([]);
});
