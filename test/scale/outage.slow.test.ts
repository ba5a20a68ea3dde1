import { describe, expect, it } from 'vitest';
import { HTTP_APP } from '../support/cluster.js';
import { reply } from '../support/servers.js';
import { all, fallAt, fleet } from './outage.setup.js';

describe('the guard stays quiet', () => {
  const job = (every) => (index, minute) => (index < 12 && minute % every >= every - 3 ? 8 : 0.5);
  const batch = (_index, minute) => Math.max(0, 20 - ((minute + 30) % 60));
  const failsOnce = (_index, minute) => (minute === 11 ? reply(503) : 4);
  const twoSignals = { labels: HTTP_APP, instances: 4 };

  it.each([
    ['12 workers drain an hourly batch', 12, batch, 55],
    ['12 of 20 apps run a job every 15 minutes', 20, job(15), 34],
    ['12 of 20 apps run a job every hour', 20, job(60), 64],
    ['Prometheus fails once for ten apps on two signals', 10, failsOnce, 14, twoSignals],
    ['an evening halves the load every half hour', 10, (_, at) => 20 / 2 ** (at / 30), 70],
    ['nine apps fall', 9, fallAt(10), 12],
    ['ten of 31 busy apps fall', 31, (index, at) => (index < 10 && at >= 10 ? 0.4 : 20), 12],
    ['every app keeps a third of its load', 10, (_, at) => (at < 10 ? 18 : 6), 12],
    ['idle apps go silent', 10, (_, at) => (at < 10 ? 0.19 : 0), 12],
  ])('when %s', async (_name, size, load, minutes, options = {}) => {
    const { runUntil } = await fleet(size, load, options);
    expect(await runUntil(minutes)).toEqual(all(minutes + 1, 'quiet'));
  });
});
