import { describe, expect, it } from 'vitest';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { SCHEDULED } from '../support/lambda/aws.js';
import { eventually } from '../support/servers.js';
import { startFunctions } from '../support/stack.js';

const refusal = (status, name, message = 'Not now.') => [
  status,
  { 'x-amzn-errortype': name },
  JSON.stringify({ message }),
];
const THROTTLED = refusal(429, 'TooManyRequestsException', 'Rate Exceeded.');
const BROKEN = refusal(500, 'ServiceException');
/** With more than 300 tasks, a pass reads through `probe`. */
const MANY = 400;

async function setUp({ instances = 10, env = {} } = {}) {
  const cluster = await startCluster();
  await cluster.addApp('/web', { ...HTTP_APP, PACER_MAX: '1000' }, { instances, http: 0.96 });
  const aws = await startFunctions({ MARATHON_URL: cluster.marathon.url, ...env });
  return {
    cluster,
    aws,
    pass: () => aws.invoke('collect', SCHEDULED),
    invoked: (name) => aws.calls.filter(({ resource }) => resource === `pacer-test-${name}`).length,
    figure: (name) => aws.metrics().find((metric) => metric.name === name)?.value,
  };
}

describe('a throttled call', () => {
  it.each([
    ['scale', 10, 1],
    ['probe', MANY, 2],
  ])('to %s is tried again, and the pass is whole', async (target, instances, calls) => {
    const { cluster, aws, pass, invoked, figure } = await setUp({ instances });
    const refusals = [THROTTLED, refusal(502, 'EC2ThrottledException')];
    aws.intercept = (name) => (name === target ? refusals.shift() : undefined);

    expect((await pass()).apps[0].signals[0].measured).toBe(instances);
    expect(cluster.writes()).toEqual([`PUT /v2/apps/web {"instances":${instances * 1.2}}`]);
    expect(invoked(target)).toBe(calls + 2);
    expect(['PassesFinished', 'ScaleFailures', 'ProbeFailures'].map(figure)).toEqual([1, 0, 0]);
  });

  it('to scale is given up in time to say so, and to free the lease', async () => {
    const { aws, pass, figure } = await setUp({ env: { PACER_INTERVAL: '10s' } });
    aws.intercept = () => THROTTLED;
    expect((await pass()).error).toBe(
      'scaling failed: Lambda keeps throttling pacer-test-scale: Rate Exceeded.',
    );
    expect(figure('ScaleFailures')).toBe(1);

    aws.intercept = () => undefined;
    expect(await pass()).toMatchObject({ skipped: false, apps: [{ outcome: 'scaled' }] });
  });
});

describe('after a call to scale fails', () => {
  it.each([
    ['is denied', refusal(403, 'AccessDeniedException')],
    ['is lost in Lambda', BROKEN],
  ])('the next pass runs if it %s, and a late copy does nothing', async (_how, answer) => {
    const { cluster, aws, pass, invoked } = await setUp();
    let request;
    aws.intercept = (_name, payload) => {
      request = JSON.parse(payload);
      return answer;
    };
    expect([(await pass()).error, invoked('scale')]).toEqual(['scaling failed: Not now.', 1]);

    await aws.invoke('scale', request);
    expect(cluster.writes()).toEqual([]);

    aws.intercept = () => undefined;
    expect(await pass()).toMatchObject({ skipped: false, apps: [{ outcome: 'scaled', to: 12 }] });
  });

  it('the next pass is skipped if scale is still at work', async () => {
    const { cluster, aws, pass } = await setUp();
    cluster.intercept = ({ method }) => (method === 'PUT' ? new Promise(() => {}) : undefined);
    aws.intercept = async (name, payload) => {
      aws.invoke(name, JSON.parse(payload)).catch(() => {});
      await eventually(() => expect(cluster.writes()).toHaveLength(1));
      return BROKEN;
    };
    expect((await pass()).error).toBe('scaling failed: Not now.');
    expect((await pass()).skipped).toBe(true);
  });
});

it.each([
  ['inactive', refusal(502, 'ResourceNotReadyException'), 'is getting pacer-test-probe ready'],
  ['pending', refusal(409, 'ResourceConflictException'), 'is getting pacer-test-probe ready'],
  ['throttled for good', THROTTLED, 'keeps throttling pacer-test-probe'],
])('collect reads the tasks itself while probe is %s', async (_state, answer, warning) => {
  const { aws, pass, figure } = await setUp({ instances: MANY });
  aws.intercept = (name) => (name === 'probe' ? answer : undefined);
  expect((await pass()).apps).toMatchObject([
    { outcome: 'scaled', to: MANY * 1.2, signals: [{ measured: MANY }] },
  ]);
  expect(figure('ProbeFailures')).toBe(2);
  expect(aws.logs().find(({ level }) => level === 'WARN').message).toContain(warning);
});
