import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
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
