import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { pacer } from '../../support/cli.js';
import { seedHistory } from '../../support/history.js';
import { tempDir } from '../../support/servers.js';

const HOUR = 3_600_000;
const LABELS = { max: '20', min: '2', cpu: '80%' };

/** Thirty hours at ten instances of 4 CPUs and 2 GiB, which its load needs. */
const app = (id, footprint = {}, { load = 8, ...more } = {}) => ({
  id,
  passes: 180,
  interval: HOUR / 6,
  pointAt: () => ({ load, instances: 10 }),
  reservation: { cpus: 4, mem: 2048 },
  footprint: { since: 0, watched: 30 * HOUR, memoryPeak: 1200, sawStart: true, ...footprint },
  ...more,
});

async function storeWith(...apps) {
  const env = { PACER_STATE_DIR: tempDir() };
  await seedHistory(env, apps);
  const run = (args) => pacer(args, env);
  const advice = async (flags = '') => {
    const report = (await run(`report --json ${flags}`.trim())).json();
    return Object.fromEntries(report.apps.map(({ id, advice }) => [id, advice]));
  };
  return { run, advice };
}

it('advises a size that keeps an app within its targets, and says what it has not seen', async () => {
  const small = { memoryPeak: 308 };
  const { advice } = await storeWith(
    app('/plain', small),
    app('/target', small, { settings: { ...LABELS, memory: '50%' } }),
    app('/unstarted', { ...small, sawStart: undefined }),
    app('/brief', { ...small, watched: 23 * HOUR }),
    app('/once-killed', { ...small, memoryKill: { at: Date.now() - 2000 * HOUR, certain: true } }),
  );
  const apps = await advice('--memory-price 0.01');
  expect(apps['/plain']).toEqual([
    {
      code: 'memory-reserved',
      text: expect.stringMatching(/mem of 480,[^.]*\.$/),
      worth: { cpuHours: 0, gibHours: expect.closeTo(459.4, 0), cost: expect.closeTo(4.59, 1) },
    },
  ]);
  expect(apps['/target'][0].text).toContain('mem of 704');
  expect(apps['/unstarted'][0].text).toContain('No task was seen starting');
  expect([apps['/brief'], apps['/once-killed']]).toEqual([[], []]);
});

it('advises fewer cpus only on a day of the present definition, as it would run live', async () => {
  const period = { cpuPeak: 0.4 };
  const { advice } = await storeWith(
    app('/idle', {}, { period }),
    app('/redeployed', { since: Date.now() - 5 * HOUR }, { period }),
    app('/bursty', {}, { period: { ...period, cfsPeriods: 100, cfsThrottled: 5 } }),
    app(
      '/shadow',
      {},
      {
        load: 1,
        settings: { ...LABELS, shadow: 'true' },
        period: { ...period, shadow: true },
      },
    ),
  );
  expect(await advice()).toEqual({
    '/idle': [
      {
        code: 'cpus-reserved',
        text: expect.stringContaining('cpus of 0.8,'),
        worth: { cpuHours: expect.closeTo(960, 0), gibHours: 0, cost: null },
      },
    ],
    '/redeployed': [],
    '/bursty': [],
    '/shadow': [],
  });
});

it('puts dangers first, then what is worth most, and says like advice once', async () => {
  const { run, advice } = await storeWith(
    ...Array.from({ length: 12 }, (_, n) => app(`/fat${n}`, { memoryPeak: 900 - 64 * n })),
    app('/kept', { memoryPeak: 2030 }, { load: 1, settings: { ...LABELS, min: '10' } }),
  );
  const rowsOf = async (flags) =>
    [
      ...(await run(`report ${flags}`)).stdout
        .split('ADVICE')[1]
        .split('\n\n')[0]
        .matchAll(/^(\/kept|12 apps) +(danger|[\d,.]+) /gm),
    ].map(([, apps, worth]) => `${apps} ${worth}`);
  const page = join(tempDir(), 'report.html');
  expect(await rowsOf(`--html ${page}`)).toEqual(['/kept danger', '/kept 960', '12 apps 4,219']);
  expect(await rowsOf('--memory-price 1')).toEqual([
    '/kept danger',
    '12 apps 4,218.75',
    '/kept 480.00',
  ]);
  expect((await advice())['/kept'].map(({ code }) => code)).toEqual([
    'memory-tight',
    'held-by-min',
  ]);

  const text = (await run('report')).stdout.replaceAll(/\s+/g, ' ');
  expect(text).toMatch(/Try less\. \/fat11 \(2048 to 320 MiB\), \/fat10 .* and 2 more/);
  const html = readFileSync(page, 'utf8');
  expect(html.match(/Try less/g)).toHaveLength(1);
  expect(html).toContain('/fat0 (2048 to 1376 MiB).');
});
