import { expect, it } from 'vitest';
import { pacer } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { serve } from '../support/servers.js';
import { STEP, traceFile } from './commands.setup.js';

it('replay follows the model, minute by minute', async () => {
  // Ten instances serve 100, so 20 is lost in each of the three minutes that the next three take to start.
  expect(
    (await pacer(`replay ${traceFile(STEP)} cpu=80% down_window=1h --capacity 10 --json`)).json(),
  ).toEqual({
    ordered: [10, 10, 13, 13, 13, 15, 15],
    unservedShare: 60 / 740,
    overloadedMinutes: 3,
    instanceMinutes: 89,
    actions: 2,
  });
  const quick = (
    await pacer(`replay ${traceFile(STEP)} --capacity 10 --startup 1m --skip 2m --json`)
  ).json();
  expect(quick).toMatchObject({ overloadedMinutes: 1, unservedShare: 20 / 600 });
});

it('replay lists the collapses that it held', async () => {
  const loads = Array.from({ length: 120 }, (_, minute) => (minute >= 60 && minute < 90 ? 1 : 14));
  const path = traceFile(loads);
  expect((await pacer(`replay ${path} --json`)).json()).toMatchObject({
    overloadedMinutes: 0,
    collapses: [{ at: '2026-03-02T01:00:00.000Z', minutes: 30, instances: 18 }],
  });
  expect((await pacer(`replay ${path}`)).stdout).toMatch(/^2026-03-02 01:00 +30m +18$/m);
});

it('tune prints a command that works, for the cheapest point within the budget', async () => {
  const trace = traceFile(
    Array.from(
      { length: 600 },
      (_, minute) => 20 + 10 * Math.sin(minute / 30) + ((minute * 7) % 5),
    ),
  );
  const { points, best, command } = (
    await pacer(`tune ${trace} max=90 --unserved 0.5% --app /web --json`)
  ).json();
  expect(points).toHaveLength(228);
  expect(best.instanceMinutes).toBe(
    Math.min(
      ...points
        .filter(({ unservedShare }) => unservedShare <= 0.005)
        .map(({ instanceMinutes }) => instanceMinutes),
    ),
  );

  const [, ...words] = command.split(' ');
  const { policy, target, ...scores } = best;
  expect((await pacer(['replay', trace, ...words.slice(2), '--json'])).json()).toMatchObject(
    scores,
  );
  expect((await (await startCluster()).pacer(words)).stdout).toContain(`+ policy=${policy}`);
});

it('scores all of "the last two days", and says when little is scored', async () => {
  const replay = (minutes) =>
    pacer(`replay ${traceFile(Array(minutes).fill(8))} tolerance=0 --json`);
  expect((await replay(2881)).json().instanceMinutes).toBeGreaterThan(28_800);
  expect((await replay(3000)).stderr).toContain('Only the last 2h is scored');
});

it('replays an offset as production would, on the load that history records', async () => {
  const { ordered } = (
    await pacer(`replay ${traceFile(Array(60).fill(10))} cpu=70% offset=30% tolerance=0 --json`)
  ).json();
  expect(ordered.at(-1)).toBe(25);
});

it("tune names the app's signal, and says when its result rests on the model's min", async () => {
  const trace = traceFile(
    Array.from({ length: 360 }, (_, minute) => (minute % 180 < 160 ? 0.3 : 1.6)),
  );
  const { stdout, stderr } = await pacer(`tune ${trace} policy=target --signal http`);
  expect(stdout).toMatch(/pacer set APP http=\d+% policy=target\n/);
  expect(stderr).toContain('need a min of 2 or more');
  expect((await pacer(`tune ${trace} policy=target min=2`)).stderr).not.toContain('need a min');
});

it('history shows no overload for an app that an external signal holds at its target', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/jobs', {
    PACER_MAX: '20',
    PACER_PROMETHEUS: '100',
    PACER_PROMETHEUS_QUERY: 'jobs',
  });
  const prometheus = await serve(() => ({ data: { resultType: 'scalar', result: [1, '1050'] } }));
  await cluster.run('', { PACER_PROMETHEUS_URL: prometheus.url });
  expect((await cluster.pacer('history jobs --csv')).stdout).toMatch(/Z,10.5,10,10\n$/);
  expect((await cluster.pacer('history jobs')).stdout).toContain('in instances at target');
  expect((await cluster.pacer('history jobs --html')).stdout).toContain('"overloaded":[]');
});

it.each([
  ['tune TRACE --unserved 0.05', 2, 'write 0.05% or 5%'],
  ['replay TRACE cpu=150%', 0, 'never scales out'],
  ['tune TRACE max=2', 1, 'no target leaves at most 0.1% unserved'],
  ['tune TRACE --unserved 0.1', 2, 'write 0.1% or 10%'],
  ['replay TRACE http=50%', 2, 'a replay has one signal'],
  ['replay TRACE --skip 1h', 2, 'nothing to score'],
  ['replay TRACE --html TRACE', 2, 'is the input'],
  ['replay package.json', 1, 'package.json: this JSON is not a trace'],
])('%s says why not', async (args, code, message) => {
  expect(await pacer(args.replaceAll('TRACE', traceFile(STEP)))).toMatchObject({
    code,
    stderr: expect.stringContaining(message),
  });
});
