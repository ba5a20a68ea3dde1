import { describe, expect, it } from 'vitest';
import { clockAhead } from '../support/cli.js';
import { HTTP_APP } from '../support/cluster.js';
import { putDamaged } from '../support/pass.js';
import { all, fallAt, fleet } from './outage.setup.js';

const NO_WINDOW = { labels: { PACER_DOWN_WINDOW: '0' } };

describe('an outage', () => {
  it('of 30 busy apps beside 30 idle ones holds at once, and is declared after two minutes', async () => {
    const load = (index, minute) => (index < 30 ? fallAt(10)(index, minute) : 0.01);
    const { runUntil, counts } = await fleet(60, load, NO_WINDOW);
    expect(await runUntil(13)).toEqual([...all(10, 'quiet'), 'hold', 'hold', 'outage', 'outage']);
    expect(counts().slice(0, 30)).toEqual(all(30, 20));
  });

  it('that reaches 30 apps over 12 minutes is held before the first down window ends', async () => {
    const load = (index, minute) => fallAt(15 + index * 0.4)(index, minute);
    const { runUntil, counts } = await fleet(30, load);
    expect((await runUntil(33)).slice(21)).toEqual(all(13, 'outage'));
    expect(counts()).toEqual(all(30, 20));
  });

  it('ends after 30 minutes, and the same fall does not start another', async () => {
    const { runUntil, counts } = await fleet(10, fallAt(10), NO_WINDOW);
    expect((await runUntil(54)).slice(12)).toEqual([...all(30, 'outage'), ...all(13, 'quiet')]);
    expect(counts()).toEqual(all(10, 1));
  });

  it('outlasts the resume that lifts a pause, and ends with the next', async () => {
    const { cluster, runUntil, counts } = await fleet(10, fallAt(10), NO_WINDOW);
    await runUntil(12);
    const pacer = (words) => cluster.pacer(words, clockAhead(13 * 60_000));
    expect((await pacer('status')).stdout).toContain('Outage: no app scales in until');
    await pacer('pause');
    expect((await pacer('resume')).stderr).toContain('the hold for an outage goes on');
    expect(await runUntil(13)).toEqual(['outage']);
    await pacer('resume');
    expect(await runUntil(14)).toEqual(['quiet']);
    expect(counts()).toEqual(all(10, 14));
  });

  it('outlasts damage to its stored item, and ends on time', async () => {
    const { store, runUntil } = await fleet(10, fallAt(10), NO_WINDOW);
    await runUntil(12);
    await putDamaged(store, 'cluster', 'outage');
    expect(await runUntil(44)).toEqual([...all(29, 'outage'), ...all(3, 'quiet')]);
  });

  it('lowers no count right after a pass whose clock was a day ahead', async () => {
    const { runUntil, passAt, cluster } = await fleet(10, fallAt(11));
    await runUntil(10);
    expect(await passAt(24 * 60 + 10)).toBe('quiet');
    // The usual load is forgotten with the records, so only the down window holds the counts.
    await runUntil(15);
    expect(cluster.writes()).toEqual([]);
  });

  it('that is over in two minutes holds, says why for one app too, and is never declared', async () => {
    const dip = (_index, minute) => (minute >= 10 && minute < 12 ? 5 : 20);
    const { cluster, runUntil, pass } = await fleet(10, dip, NO_WINDOW);
    expect((await runUntil(10)).at(-1)).toBe('hold');
    const [app] = (await pass({ dryRun: true, apps: ['/app-0'] })).apps;
    expect(app.reasons.at(-1).text).toContain('in case this is an outage');
    expect(await runUntil(13)).toEqual(['hold', 'quiet', 'quiet']);
    expect(cluster.writes()).toEqual([]);
  });
});

describe('the guard stays quiet', () => {
  it('when most tasks of every app start their warm-up again', async () => {
    const labels = { ...HTTP_APP, PACER_MIN: '5', PACER_WARMUP: '1h' };
    const { cluster, runUntil } = await fleet(10, () => 0, { labels, instances: 5 });
    await runUntil(10);
    for (const { tasks } of cluster.apps) {
      for (const task of tasks.slice(1)) task.startedAt = new Date().toISOString();
    }
    expect(await runUntil(13)).toEqual(all(3, 'quiet'));
  });
});
