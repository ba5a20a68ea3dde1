import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { MINUTE } from '../../lib/base/clock.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { addGroupTo } from '../support/groups.js';
import { arn, evaluate, PEOPLE, requestOf, unusedGrants } from '../support/iam.js';
import { SCHEDULED } from '../support/lambda/aws.js';
import { packageStack, resourcesOf, startStack } from '../support/stack.js';
import { startLaptop } from '../support/stage.js';

const ENV = { MARATHON_URL: 'http://127.0.0.1:1' };
const EVERYONE = [
  'collect',
  'probe',
  'scale',
  'monitor',
  'inspect',
  'pool',
  ...Object.keys(PEOPLE),
];

it('without groups has no sixth function, and no right over EC2 or Auto Scaling', async () => {
  const { template } = await packageStack({ ...ENV, PACER_AGENT_SCALING: 'all' });
  expect(resourcesOf(template, 'AWS::Lambda::Function')).toHaveLength(5);
  expect(JSON.stringify(template)).not.toMatch(/pool|ec2:|autoscaling:/i);
}, 180_000);

it.each(['collect', 'probe', 'scale', 'monitor'])('keeps their clients out of %s', (name) => {
  const { sources } = JSON.parse(readFileSync(`dist/functions/${name}.mjs.map`, 'utf8'));
  expect(sources.join(' ')).toContain('@aws-sdk');
  expect(sources.join(' ')).not.toMatch(/client-(ec2|auto-scaling)/);
});

const SET = 'autoscaling:SetDesiredCapacity';
const TERMINATE = 'autoscaling:TerminateInstanceInAutoScalingGroup';

it.each([
  [{}, [], 'only watch'],
  [{ PACER_AGENT_SCALING: 'all', PACER_SHADOW: 'true' }, [], 'only watch'],
  [{ PACER_AGENT_SCALING: 'grow' }, [SET], 'add machines to'],
  [{ PACER_AGENT_SCALING: 'all' }, [SET, TERMINATE], 'add and END machines of'],
])(
  'with %o lets pool alone call %o, on its groups alone',
  async (variables, allowed, words) => {
    const { template, output } = await packageStack({
      ...ENV,
      ...variables,
      PACER_AGENT_GROUPS: ' agents, big agents ',
    });
    expect(output).toContain(`The pool will ${words} agents, big agents`);
    async function whoMay(request) {
      const results = await Promise.all(EVERYONE.map((who) => evaluate(template, who, request)));
      return EVERYONE.filter((_, index) => results[index] === 'Allowed');
    }
    for (const action of [SET, TERMINATE, 'autoscaling:UpdateAutoScalingGroup']) {
      for (const resource of ['agents', 'big agents', 'agents-2', 'other agents']) {
        const may = allowed.includes(action) && ['agents', 'big agents'].includes(resource);
        expect(await whoMay(requestOf({ action, resource })), `${action} ${resource}`).toEqual(
          may ? ['pool'] : [],
        );
      }
    }
    expect(await whoMay({ action: 'ec2:DescribeInstances', resource: '*' })).toEqual([
      'inspect',
      'pool',
    ]);
    expect(
      await whoMay({ action: 'ec2:TerminateInstances', resource: arn('ec2', 'instance/i-1') }),
    ).toEqual([]);
  },
  180_000,
);

it('grows and shrinks a group through the built functions, within their roles', async () => {
  let aws;
  const clock = { now: () => Date.now() + (aws?.clockAhead ?? 0) };
  const cluster = await startCluster({ version: '1.11', agents: [], clock });
  const groups = await addGroupTo(cluster, { size: 2, min: 1, max: 6 }, { cpus: 4 });
  const { template } = await packageStack({
    MARATHON_URL: cluster.marathon.url,
    PACER_AGENT_GROUPS: 'agents',
    PACER_AGENT_SCALING: 'all',
    PACER_SURVIVE: 'none',
  });
  aws = await startStack(template, { SKIP_SLEEPS: 'true' });
  aws.groups = groups;
  const { app, load } = await cluster.addApp(
    '/web',
    { ...HTTP_APP, PACER_DOWN_WINDOW: '1m' },
    { instances: 4, cpus: 1 },
  );
  const ended = [];
  groups.onEnd = ({ agent }, by) => ended.push({ by, tasks: agent.instances.size });
  const running = () => app.tasks.filter(({ state }) => state === 'TASK_RUNNING').length;

  /** Runs minutes at the load that `needed` tasks serve, until `isDone`. Gives the fewest tasks. */
  async function runUntil(needed, isDone) {
    let fewest = Infinity;
    let report;
    for (let minute = 0; !isDone(); minute++) {
      expect(minute, JSON.stringify(report)).toBeLessThan(60);
      aws.clockAhead += MINUTE;
      cluster.model.update();
      load.http = Math.min(1, (0.79 * needed) / running());
      await aws.invoke('collect', SCHEDULED);
      report = await aws.invoke('pool', SCHEDULED);
      fewest = Math.min(fewest, running());
    }
    return fewest;
  }

  // The first two agents hold eight tasks, and twelve are within the target's tolerance.
  await runUntil(13, () => running() >= 12);
  const peak = groups.groups[0].desired;
  expect(peak).toBeGreaterThanOrEqual(3);
  const laptop = await startLaptop(aws);
  await laptop.pacer('set /web max=2');
  const fewest = await runUntil(2, () => groups.instances.length < peak);
  expect(fewest).toBe(2);
  expect(ended).toEqual(Array(peak - groups.groups[0].desired).fill({ by: 'call', tasks: 0 }));

  const { checks } = (await laptop.pacer('check --json')).json();
  expect(checks).toContainEqual(expect.objectContaining({ name: 'pool', level: 'ok' }));

  for (const who of ['collect', 'scale', 'inspect', 'pool']) {
    const calls = aws.calls.filter(({ by }) => by === who);
    for (const request of new Set(calls.map((call) => JSON.stringify(requestOf(call))))) {
      expect
        .soft(await evaluate(template, who, JSON.parse(request)), `${who} ${request}`)
        .toBe('Allowed');
    }
    if (who === 'pool') expect(unusedGrants(template, who, calls)).toEqual([]);
  }
}, 300_000);
