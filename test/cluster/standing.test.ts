import { describe, expect, it } from 'vitest';
import { parseApp } from '../../lib/cluster/parse-app.js';
import { hasSurplus, isLaunched, standingAgain, standingOf } from '../../lib/cluster/standing.js';
import { marathonTraits, mesosTraits } from '../../lib/cluster/traits.js';

const VERSION = '2026-03-02T12:00:00.000Z';
const [RUNNING, STAGING, UNREACHABLE] = ['TASK_RUNNING', 'TASK_STAGING', 'TASK_UNREACHABLE'];

const appWith = (instances, states, fields = {}) =>
  parseApp({
    id: '/web',
    version: VERSION,
    instances,
    cpus: 1,
    mem: 128,
    tasks: states.map((state, index) => ({
      id: `web.${index}`,
      host: 'a',
      state,
      startedAt: VERSION,
    })),
    ...fields,
  });
const queueOf = (count) =>
  new Map(count ? [['/web', { count, forOffers: true, shortOf: [] }]] : []);

describe('the standing', () => {
  it.each([
    ['an instance waits', 2, [RUNNING], 1, { placed: 1, waiting: 1 }],
    ['a task pulls its image, and is still queued', 2, [RUNNING, STAGING], 1, { placed: 2 }],
    ['a task is unreachable', 2, [RUNNING, UNREACHABLE], 0, { placed: 1, lost: 1 }],
    ['its replacement waits', 2, [RUNNING, UNREACHABLE], 1, { placed: 1, waiting: 1 }],
    ['its replacement runs', 1, [RUNNING, UNREACHABLE], 0, { placed: 1, surplus: 1 }],
    ["a stopping task's successor is queued", 1, [RUNNING], 1, { placed: 1, stopping: 1 }],
  ])('when %s', (_name, instances, states, queued, expected) => {
    expect(standingOf(appWith(instances, states), queueOf(queued))).toMatchObject({
      ...{ waiting: 0, lost: 0, stopping: 0, surplus: 0 },
      ...expected,
    });
  });

  it('takes a lost task for launched only if the queue shows no replacement', () => {
    const app = appWith(2, [RUNNING, UNREACHABLE]);
    const before = standingOf(appWith(2, [RUNNING, RUNNING]), queueOf(0));
    const standings = [
      standingOf(app, queueOf(0)),
      standingOf(app, undefined),
      standingAgain(app, before),
      standingAgain(app, before, queueOf(0)),
    ];
    expect(standings.map(isLaunched)).toEqual([true, false, false, true]);
  });

  it('remembers a surplus that an order has hidden', () => {
    const before = standingOf(appWith(1, [RUNNING, RUNNING]), queueOf(0));
    expect(hasSurplus(standingAgain(appWith(2, [RUNNING, RUNNING]), before))).toBe(true);
  });

  it.each([
    [VERSION, true],
    ['2026-03-02T11:59:59.950Z', false],
  ])(
    'calls a deployment a restart only if it changed the configuration: %s',
    (changedAt, isRestart) => {
      const fields = {
        deployments: [{ id: 'one' }],
        versionInfo: { lastConfigChangeAt: changedAt },
      };
      expect(standingOf(appWith(1, [RUNNING], fields), queueOf(0)).isRestart).toBe(isRestart);
    },
  );
});

it.each([
  ['0.15.3', []],
  ['v1.7.236', ['honorsMaintenance']],
  ['1.8.244', ['keepsWaitingInstances', 'honorsMaintenance', 'sparesGpus']],
  [
    '1.10.26',
    ['keepsWaitingInstances', 'honorsMaintenance', 'sparesGpus', 'stopClearsEnforceRole'],
  ],
  [
    'unknown',
    ['keepsWaitingInstances', 'honorsMaintenance', 'sparesGpus', 'stopClearsEnforceRole'],
  ],
  ['1.11.0-SNAPSHOT', ['keepsWaitingInstances', 'honorsMaintenance', 'sparesGpus', 'fixesGroups']],
])('knows the traits of Marathon %s', (version, expected) => {
  const traits = marathonTraits(version);
  expect(Object.keys(traits).filter((name) => traits[name])).toEqual(expected);
});

it('knows the paths of old Mesos', () => {
  expect(
    ['0.22.2', '0.24.0', '1.9.0', undefined].map((one) => Object.values(mesosTraits(one))),
  ).toEqual([
    [true, true],
    [false, true],
    [false, false],
    [false, false],
  ]);
});
