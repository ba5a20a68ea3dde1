import { readFileSync } from 'node:fs';

import { expect, it } from 'vitest';
import { openPage } from '../support/browser.js';
import { pacer } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { describeWith } from '../support/needs.js';
import { inProcessPacer } from '../support/pass.js';
import { tempDir } from '../support/servers.js';
import { STEP, traceFile } from './commands.setup.js';

it('replay and tune show that seasonal pays on an hourly burst', async () => {
  const trace = traceFile(Array.from({ length: 900 }, (_, minute) => (minute % 60 < 5 ? 18 : 10)));
  const replay = async (policy) =>
    (await pacer(`replay ${trace} policy=${policy} --skip 12h --json`)).json();
  expect((await replay('predictive')).overloadedMinutes).toBeGreaterThan(0);
  expect((await replay('seasonal')).overloadedMinutes).toBe(0);
  const { stdout } = await pacer(`tune ${trace} --skip 12h`);
  expect(stdout).toContain('+ seasonal');
  expect(stdout).toMatch(/pacer set APP cpu=\d+% policy=seasonal\n/);
});

describeWith(['chromium'], 'the page, in a real browser', () => {
  it.each([
    ['light', 'rgb(255, 255, 255)'],
    ['dark', 'rgb(18, 22, 29)'],
  ])('shows a replay in %s, with reasons on hover', async (scheme, background) => {
    const out = `${tempDir()}/out.html`;
    await pacer(['replay', traceFile(STEP, '<img src=x>.csv'), '--capacity', '10', '--html', out]);
    const { page, faults, hover } = await openPage({
      html: readFileSync(out, 'utf8'),
      colorScheme: scheme,
    });
    expect(await hover(2.5 / 7)).toMatch(/overloaded[\s\S]*10 → 13: cpu is at 100%, target 80%/);
    expect(await page.locator('h1').textContent()).toBe('Replay of <img src=x>.csv');
    const minutes = [];
    for (const minute of STEP.keys()) minutes.push(await hover((minute + 0.5) / 7));
    expect(minutes.filter((text) => text.includes('overloaded'))).toHaveLength(3);
    expect(await page.evaluate('getComputedStyle(document.body).backgroundColor')).toBe(background);
    expect(faults).toEqual([]);
  });

  it("shows an app's history, with an operator's text as text", async () => {
    const cluster = await startCluster();
    await cluster.addApp('/web', HTTP_APP, { http: 0.97 });
    const { passIn } = await inProcessPacer(cluster.env);
    await passIn(0);
    await cluster.pacer(['set', '/web', 'max=13', '--reason', '</script><b>']);
    for (let minute = 0; minute < 3; minute++) await passIn(60);
    const { faults, hover } = await openPage({
      html: (await cluster.pacer('history web --html')).stdout,
    });
    expect(await hover(0.1)).toMatch(/10 → 13: http is at 97%[\s\S]*<\/script><b>/);
    expect(faults).toEqual([]);
  });
});
