import { expect, it } from 'vitest';
import { whyText } from '../../../lib/decision/report.js';
import { codes } from '../../support/cli.js';
import { HTTP_APP, startCluster } from '../../support/cluster.js';
import { inProcessPacer } from '../../support/pass.js';

const HOUR = 3600;

async function appWithCeiling(ceiling, fields = {}) {
  const cluster = await startCluster();
  const labels = { ...HTTP_APP, PACER_SCHEDULE: `daily UTC max=${ceiling}` };
  const added = await cluster.addApp('/web', labels, fields);
  return { cluster, ...added, ...(await inProcessPacer(cluster.env)) };
}

it('a timed min beats a ceiling until it runs out, and a lasting one does not', async () => {
  const { cluster, load, passIn } = await appWithCeiling(5, { instances: 5 });
  await cluster.pacer('set /web min=8');
  expect((await passIn(60)).to).toBe(5);

  await cluster.pacer('set /web min=20 max=40 --for 6h');
  const raised = await passIn(60);
  expect(raised.to).toBe(20);
  expect(whyText(raised)).toMatch(/^a timed min is 20, which beats the schedule's ceiling of 5/);

  load.http = 0.95;
  expect((await passIn(120)).to).toBe(24);
  await cluster.pacer('unset /web max');
  const capped = await passIn(120);
  expect(capped.to).toBe(20);
  expect(whyText(capped)).toMatch(
    /^the schedule's ceiling is 5 now, which a timed min raises to 20/,
  );

  const expired = await passIn(6 * HOUR);
  expect(expired.to).toBe(5);
  expect(whyText(expired)).toMatch(/^the schedule allows at most 5 now/);
});

it('a timed min wakes an app that the schedule put to sleep', async () => {
  const { cluster, passIn } = await appWithCeiling(0);
  expect((await passIn(60)).to).toBe(0);
  await cluster.pacer('set /* min=2 --for 3h');
  expect((await passIn(60)).to).toBe(2);
  expect((await passIn(3 * HOUR)).to).toBe(0);
});

it('a timed min does not wake an app that its owner suspended', async () => {
  const { cluster, passIn } = await appWithCeiling(5, { instances: 0 });
  await cluster.pacer('set /web min=20 --for 3h');
  const report = await passIn(60);
  expect([report.to, codes(report)]).toEqual([0, ['suspended']]);
});
