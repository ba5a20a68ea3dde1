import { expect, it, onTestFinished } from 'vitest';
import { systemClock } from '../../lib/base/clock.js';
import { collect } from '../../lib/collect/collect.js';
import { readConfig } from '../../lib/config/config.js';
import { MADE_UP_URL } from '../../lib/demo/made-up-cluster.js';
import { makeUpHistory } from '../../lib/demo/made-up-history.js';
import { openStore } from '../../lib/store/open.js';
import { pacer } from '../support/cli.js';
import { tempDir } from '../support/servers.js';

it('measures every made-up app in the first pass after its history', async () => {
  const env = { MARATHON_URL: MADE_UP_URL, PACER_STATE_DIR: tempDir(), PACER_INTERVAL: '30m' };
  const config = readConfig(env);
  const store = await openStore(config, 'write');
  onTestFinished(() => store.close());
  const context = await makeUpHistory(config, store, systemClock, new AbortController().signal);
  const { report } = await collect(context, { dryRun: false });
  expect(report.apps.map(({ signals }) => signals[0].value)).toEqual(
    Array(8).fill(expect.any(Number)),
  );
});

it('makes up a history whose report shows a saving by team', async () => {
  const env = { MARATHON_URL: MADE_UP_URL, PACER_STATE_DIR: tempDir(), PACER_INTERVAL: '3m' };
  const config = readConfig(env);
  const store = await openStore(config, 'write');
  onTestFinished(() => store.close());
  await makeUpHistory(config, store, systemClock, new AbortController().signal);
  const { stdout } = await pacer(`report --by team --state-dir ${env.PACER_STATE_DIR}`);
  expect(stdout).toMatch(/^Pacer saved \d.* in shadow would save \d/);
  expect(stdout).toMatch(/^payments +2 /m);
});
