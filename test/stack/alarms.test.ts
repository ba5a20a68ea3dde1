import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { routeAlarms } from '../../stack/monitoring.js';
import { runAlarms } from '../support/cloudwatch.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { addGroupTo } from '../support/groups.js';
import { SCHEDULED, STACK } from '../support/lambda/aws.js';
import { serve } from '../support/servers.js';
import { packageStack, resourcesOf, startFunctions } from '../support/stack.js';
import { INCIDENTS, takeMarathonDown, troubleSomeApps } from './incidents.js';

const ENV = { MARATHON_URL: 'http://127.0.0.1:1' };
const ON_CALL = 'arn:aws:sns:us-east-1:123456789012:on-call';

function once(make) {
  let made;
  return () => {
    made ??= make();
    return made;
  };
}
const plain = once(() => packageStack(ENV));
const withPool = once(() => packageStack({ ...ENV, PACER_AGENT_GROUPS: 'agents' }));
const withoutMonitor = once(() =>
  packageStack({ ...ENV, PACER_CREDENTIALS: 'login', PACER_NOTICE_EMAIL: 'ops@example.com' }, [
    '--param=monitor=false',
    `--param=pageTopic=${ON_CALL}`,
  ]),
);

const shortName = (name) => name.replace(`${STACK}-`, '');
const topicName = (topic) => (topic === ON_CALL || topic.Ref === 'PageTopic' ? 'page' : 'notice');

/** The built functions on their schedules. The alarms are made at minute 0, before the first pass. */
async function deploy({ cluster: options, labels = HTTP_APP, variables = {}, ...incident } = {}) {
  const withoutPool = incident.withMonitor ? plain : withoutMonitor;
  const { template } = await (incident.withPool ? withPool() : withoutPool());
  let aws;
  const clock = { now: () => Date.now() + (aws?.clockAhead ?? 0) };
  const cluster = await startCluster({ agents: [{ cpus: 100, mem: 1e6 }], clock, ...options });
  const loads = [];
  for (const id of 'abc') {
    loads.push((await cluster.addApp(`/${id}`, labels, { instances: 2 })).load);
  }
  const env = { ...cluster.env, PACER_CREDENTIALS: 'login', SKIP_SLEEPS: 'true' };
  if (incident.masterAnswers) env.MESOS_URL = (await serve(() => incident.masterAnswers)).url;
  aws = await startFunctions({}, (name, own) => ({ ...own, ...env, ...variables[name] }));
  aws.secrets.login = { webhook: (await serve(() => incident.webhookAnswers ?? 'ok')).url };

  if (incident.withPool) {
    env.PACER_AGENT_GROUPS = 'agents';
    aws.groups = await addGroupTo(cluster, { size: 1, max: 3 });
  }

  const points = [];
  let minute = 2;
  const stack = {
    scheduled: [
      'collect',
      ...(incident.withMonitor || incident.withPool ? ['monitor'] : []),
      ...(incident.withPool ? ['pool'] : []),
    ],
    /** Functions whose `Errors` rise each minute without their being run. */
    failing: [],
    async run(minutes) {
      for (const end = minute + minutes; minute < end; minute++) {
        aws.clockAhead += 60_000;
        await Promise.allSettled(stack.scheduled.map((name) => aws.invoke(name, SCHEDULED)));
        for (const { namespace, name, dimensions, value } of aws.metrics()) {
          const series = [namespace, name, ...Object.entries(dimensions).flat()].join(' ');
          points.push({ series, minute, value });
        }
        const runs = [
          ...aws.runs.splice(0),
          ...stack.failing.map((name) => ({ name, failed: true })),
        ];
        for (const { name, failed } of runs) {
          const series = `AWS/Lambda Errors FunctionName ${STACK}-${name}`;
          points.push({ series, minute, value: failed ? 1 : 0 });
        }
        aws.lines.length = 0;
      }
    },
    latest: (name) => points.findLast(({ series }) => series.startsWith(`Pacer ${name} `)).value,
    /** `delayOf` moves a point to a later minute, as a late schedule or a slow pass does. */
    changes(extraPeriods = 2, delayOf = (_point) => 0) {
      const moved = points.map((point) => ({ ...point, minute: point.minute + delayOf(point) }));
      return runAlarms(template, moved, minute, extraPeriods);
    },
  };
  return { cluster, aws, loads, stack };
}

const messagesIn = (changes) =>
  changes
    .flatMap(({ name, topics }) => topics.map((topic) => `${topicName(topic)} ${shortName(name)}`))
    .sort();

const messagesFor = ({ pages = [], notices = [] }) =>
  [...pages.map((name) => `page ${name}`), ...notices.map((name) => `notice ${name}`)].sort();

it.each(Object.entries(INCIDENTS))(
  '%s',
  async (_name, incident) => {
    const world = await deploy(incident);
    const { stack } = world;
    if (!incident.fromTheStart) await stack.run(2);
    await incident.begin?.(world);
    await stack.run(incident.minutes);

    for (const extraPeriods of [2, 4]) {
      expect(messagesIn(stack.changes(extraPeriods))).toEqual(messagesFor(incident));
    }
    for (const [name, value] of Object.entries(incident.latest ?? {})) {
      expect(stack.latest(name), name).toBe(value);
    }
    if (messagesFor(incident).length > 0) return;
    for (const every of [2, 3]) {
      const delayOf = ({ series, minute }) => ((minute + series.length) % every === 0 ? 1 : 0);
      expect(messagesIn(stack.changes(2, delayOf))).toEqual([]);
    }
  },
  180_000,
);

const OF_APPS = ['apps-fail', 'cluster-full', 'no-data', 'over-target-at-max', 'wrong-settings'];

it("the apps' alarms last while passes fail, and end with their troubles", async () => {
  const world = await deploy();
  const { cluster, stack } = world;
  const ended = () =>
    stack
      .changes()
      .flatMap(({ name, from }) => (from === 'ALARM' ? shortName(name) : []))
      .sort();

  await troubleSomeApps(world);
  await stack.run(10);
  expect(messagesIn(stack.changes())).toEqual(messagesFor({ notices: OF_APPS }));

  takeMarathonDown(world);
  await stack.run(3);
  stack.scheduled.pop();
  await stack.run(60);
  expect(ended()).toEqual([]);

  cluster.apps.splice(3);
  cluster.intercept = () => undefined;
  stack.scheduled.push('collect');
  await stack.run(1);
  expect(ended()).toEqual([...OF_APPS, 'collect-fails', 'no-pass'].sort());
}, 180_000);

it('has an incident for every alarm, and the manual names its topic', async () => {
  const alarms = resourcesOf((await withPool()).template, 'AWS::CloudWatch::Alarm');
  const defined = alarms
    .map(({ AlarmName, AlarmActions: [topic] }) => `${topicName(topic)} ${shortName(AlarmName)}`)
    .sort();
  const raised = [...Object.values(INCIDENTS), { notices: OF_APPS }].flatMap(messagesFor);
  expect([...new Set(raised)].sort()).toEqual(defined);

  const rows = readFileSync('docs/monitoring.md', 'utf8').matchAll(/^\|(.+?)\| (page|notice) /gm);
  const documented = [...rows].flatMap(([, names, topic]) =>
    names.match(/[\w-]+/g).map((name) => `${topic} ${name}`),
  );
  expect(documented.sort()).toEqual(defined);

  const runbook = readFileSync('docs/runbook.md', 'utf8');
  for (const { AlarmName, AlarmDescription } of alarms) {
    expect(runbook).toContain(`\`${shortName(AlarmName)}\``);
    expect(AlarmDescription, AlarmName).toMatch(/\. (Read|Run|Check|Add|Finish|Look) /);
  }
}, 180_000);

it('warns of each of its own topics that has no subscriber', async () => {
  expect((await plain()).output).toMatch(/pageEmail or pageTopic.*noticeEmail or noticeTopic/s);
  expect((await withoutMonitor()).output).not.toContain('subscriber');
}, 180_000);

it('leaves out all of monitor, and a topic that an existing one replaces', async () => {
  const { template } = await withoutMonitor();
  expect(JSON.stringify(template)).not.toMatch(/monitor|LeaderElected|FreeCpus|"Ref":"PageTopic"/i);
  expect(template.Outputs.PageTopic.Value).toBe(ON_CALL);
  expect(resourcesOf(template, 'AWS::SNS::Topic')).toMatchObject([
    { TopicName: `${STACK}-notice` },
  ]);
}, 180_000);

const routed = async (parameters) => {
  const template = structuredClone((await plain()).template);
  routeAlarms(template, parameters, 'us-east-1');
  return template;
};

it("announces an alarm's end to its own topic on request", async () => {
  const template = await routed({ recoveries: 'true', noticeTopic: ON_CALL });
  const actions = resourcesOf(template, 'AWS::CloudWatch::Alarm').map(
    ({ AlarmActions, OKActions }) => JSON.stringify([...AlarmActions, ...OKActions]),
  );
  expect(new Set(actions)).toEqual(
    new Set([{ Ref: 'PageTopic' }, ON_CALL].map((topic) => JSON.stringify([topic, topic]))),
  );
}, 180_000);

it.each([
  [{ pageTopic: ON_CALL, pageEmail: 'ops@example.com' }, 'pageTopic or pageEmail, not both'],
  [
    { noticeTopic: ON_CALL, noticeEmail: 'ops@example.com' },
    'noticeTopic or noticeEmail, not both',
  ],
  [{ pageTopic: 'on-call' }, "write the topic's ARN"],
  [{ pageTopic: `${ON_CALL}.fifo` }, 'FIFO'],
  [{ pageTopic: ON_CALL.replace('us-east-1', 'eu-west-1') }, "the stack's region, us-east-1"],
  [{ pageTopic: ON_CALL.replace('on-call', `${STACK}-page`) }, "the stack's own topic"],
])(
  'refuses %o',
  (parameters, message) => expect(routed(parameters)).rejects.toThrow(message),
  180_000,
);
