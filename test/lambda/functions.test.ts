import { describe, expect, it } from 'vitest';
import { timetable } from '../../lib/base/timetable.js';
import { failBeforeTimeout } from '../../lib/lambda/deadline.js';

import { codes } from '../support/cli.js';
import { SCHEDULED } from '../support/lambda/aws.js';
import { CRASHED, setUp } from './functions.setup.js';

describe('a scheduled event', () => {
  it('logs a line for each decision, holds included, and one heartbeat', async () => {
    const { aws, figure } = await setUp();
    await aws.invoke('collect', SCHEDULED);
    expect(aws.logs().filter(({ message }) => message === 'decision')).toMatchObject([
      { app: '/quiet', outcome: 'held', reasons: [{ code: 'within-tolerance' }] },
      { app: '/web', outcome: 'scaled', from: 10, to: 12 },
    ]);
    expect(['PassesFinished', 'AppsScaled', 'ScaleFailures'].map(figure)).toEqual([[1], [1], [0]]);
    expect(new Set(aws.metrics().flatMap(({ dimensions }) => Object.keys(dimensions)))).toEqual(
      new Set(['service']),
    );
  });
});

describe('by hand', () => {
  it('a dry run returns the report, writes nothing and is no heartbeat', async () => {
    const { cluster, aws } = await setUp();
    expect(await aws.invoke('collect', { dryRun: true, apps: ['web'] })).toMatchObject({
      dryRun: true,
      apps: [{ to: 12, outcome: 'would-scale' }],
    });
    expect([
      cluster.writes(),
      aws.metrics(),
      aws.calls.filter(({ action }) => /Put|Write/.test(action)),
    ]).toEqual([[], [], []]);
  });
});

describe('failures', () => {
  it('a failed scale fails its apps, is not retried, and feeds the paging alarm', async () => {
    const { aws, figure, invoked } = await setUp();
    aws.intercept = () => CRASHED;
    const { apps } = await aws.invoke('collect', SCHEDULED);
    expect(apps.map((app) => [app.outcome, app.to, ...codes(app)])).toEqual(
      Array(2).fill(['failed', 10, 'scale-error']),
    );
    expect([invoked('scale'), figure('ScaleFailures'), figure('PassesFinished')]).toEqual([
      1,
      [1],
      [],
    ]);
  });

  it("leaves a pass all of its timetable before Lambda's timeout", () => {
    const { storeBy } = timetable(0, 60_000);
    expect(60_000 - failBeforeTimeout.timeoutEarlyInMillis).toBeGreaterThan(storeBy + 500);
  });
});
