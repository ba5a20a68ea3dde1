import { readdirSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { collect } from '../../lib/collect/collect.js';
import { readConfig } from '../../lib/config/config.js';
import { MADE_UP_URL } from '../../lib/demo/made-up-cluster.js';
import { makeUpHistory } from '../../lib/demo/made-up-history.js';
import { openStore } from '../../lib/store/open.js';
import { launch, PACER } from '../support/cli.js';
import { eventually, serve, tempDir } from '../support/servers.js';

/** In a process group of its own, so that anything it leaves behind can be seen. */
function startDemo(flags, env = {}) {
  const tmp = tempDir();
  const demo = launch(process.execPath, [PACER, 'demo', ...flags], {
    detached: true,
    env: { TMPDIR: tmp, ...env },
  });
  const expectNothingLeft = () => {
    expect(() => process.kill(-demo.child.pid, 0)).toThrow('ESRCH');
    expect(readdirSync(tmp)).toEqual([]);
  };
  return { ...demo, expectNothingLeft };
}

it("scales out and back in, ends by itself, and ignores the user's cluster", async () => {
  const real = await serve(() => ({}));
  const { done, expectNothingLeft } = startDemo(['--json'], {
    MARATHON_URL: real.url,
    PACER_TABLE: 'production',
  });
  const { code, stderr, json } = await done;
  const counts = json().passes.map(({ apps }) => apps[0].to);
  expect([code, real.requests]).toEqual([0, []]);
  expect(stderr).toContain('stand-in');
  expect(Math.max(...counts)).toBeGreaterThan(counts[0]);
  expect(counts.at(-1)).toBeLessThan(Math.max(...counts));
  expectNothingLeft();
});

it('leaves nothing behind on Ctrl-C', async () => {
  const { child, output, done, expectNothingLeft } = startDemo([]);
  await eventually(() => expect(output.stdout).toContain('first-sample'));
  process.kill(-child.pid, 'SIGINT');
  expect(await done).toMatchObject({ code: 130, stderr: '' });
  expectNothingLeft();
});

it('measures every made-up app in the first pass after its history', async () => {
  const env = { MARATHON_URL: MADE_UP_URL, PACER_STATE_DIR: tempDir(), PACER_INTERVAL: '30m' };
  const config = readConfig(env);
  const store = await openStore(config, 'write');
  onTestFinished(() => store.close());
  const context = await makeUpHistory(config, store, new AbortController().signal);
  const { report } = await collect(context, { dryRun: false });
  expect(report.apps.map(({ signals }) => signals[0].value)).toEqual(
    Array(8).fill(expect.any(Number)),
  );
});
