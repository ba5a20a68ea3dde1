import { describe, expect, it } from 'vitest';
import { entriesOfLabels } from '../../lib/settings/entry.js';
import { checkFit } from '../../lib/settings/fit.js';
import { resolveSettings } from '../../lib/settings/resolve.js';

const resolve = (labels) => resolveSettings(entriesOfLabels(labels));
const withMax = (labels) => resolve({ PACER_MAX: '20', ...labels }).settings;

describe('labels as people type them', () => {
  it.each([
    '70%',
    '70 %',
    '70',
    '0.7',
    '0,7',
    '.7',
    ' 70% ',
    '"70%"',
    '70\u00a0%',
    '\ufeff70%',
    '70.0',
    '70 Percent',
  ])('reads %j as 70 percent', (text) => expect(withMax({ PACER_CPU: text }).cpu).toBe(0.7));

  it.each([
    ['pacer_min', ' 3 ', { min: 3 }],
    [' Pacer_Down_Window ', '1 h 30 Min', { down_window: 5_400_000 }],
    ['PACER-DOWN-STEP', '50', { down_step: 0.5 }],
    ['PACER_WARMUP', '0', { warmup: 0 }],
    ['PACER_WARMUP', '1,5m', { warmup: 90_000 }],
    ['PACER_TOLERANCE', '2', { tolerance: 0.02 }],
    ['PACER_CPU', '1.0', { cpu: 1 }],
    ['PACER_PAUSED', 'IN', { paused: 'in' }],
    ['PACER_SHADOW', 'Yes', { shadow: true }],
    ['PACER_CPU_BURST', 'Unlimited', { cpu_burst: 'unlimited' }],
    ['PACER_UWSGI_PROTOCOL', 'TCP', { uwsgi_protocol: 'tcp' }],
    ['PACER_HTTP_PATH', 'my status?é', { http_path: '/my%20status?%C3%A9' }],
    ['PACER_HTTP_PORT', 'Admin', { http_port: 'admin' }],
  ])('reads %s=%j', (label, text, expected) =>
    expect(withMax({ [label]: text })).toMatchObject(expected),
  );

  it('manages only an app that has max', () =>
    expect(resolve({ TEAM: 'shop', SPACER_MAX: '1' })).toBeUndefined());

  it('aims at 80% CPU unless a signal other than memory is set', () => {
    expect(
      [{}, { PACER_MEMORY: '60%' }, { PACER_HTTP: '60%' }].map((labels) => withMax(labels).cpu),
    ).toEqual([0.8, 0.8, undefined]);
  });
});

describe('a wrong label names itself, its value and the fix', () => {
  it.each([
    [{ PACER_CUP: '70%' }, 'PACER_CUP="70%" is not a setting: did you mean PACER_CPU?'],
    [{ PACER_MNI: '2' }, 'did you mean PACER_MIN?'],
    [{ PACER_IMN: '2' }, 'did you mean PACER_MIN?'],
    [{ PACER_AMX: '2' }, 'did you mean PACER_MAX?'],
    [{ PACER_MAX_INSTANCES: '9' }, 'did you mean PACER_MAX?'],
    [
      { PACER_SET_POINT: '0.5' },
      'PACER_SET_POINT="0.5" is not a setting: the settings are PACER_MAX,',
    ],
    [{ PACER_CPU: '1' }, 'PACER_CPU="1" is wrong: it is ambiguous: write 1% or 100%'],
    [{ PACER_CPU: '1.5' }, 'write 1.5% or 150%'],
    [{ PACER_CPU: '0.7%' }, 'write a percentage from 1% to 1000%'],
    [{ PACER_CPU: 'NaN' }, 'write a percentage'],
    [{ PACER_CPU: '' }, 'it is empty'],
    [{ PACER_MAX: '1,000' }, 'PACER_MAX="1,000" is wrong: write a whole number'],
    [{ PACER_MAX: '1.000' }, 'write a whole number'],
    [{ PACER_MAX: '0' }, 'write a whole number from 1'],
    [{ PACER_MIN: '21' }, 'PACER_MIN="21" is above PACER_MAX="20"'],
    [{ PACER_MIN: '0' }, 'needs an external signal'],
    [{ PACER_OFFSET: '80%' }, 'PACER_OFFSET="80%" must be below the target cpu="80%" (default)'],
    [{ PACER_WARMUP: '60' }, 'it needs a unit: write 60s or 60m'],
    [{ PACER_POLICY: 'targte' }, 'did you mean target?'],
    [{ PACER_HTTP_PATH: 'http://other.invalid/x' }, "probes go only to the task's own address"],
    [{ PACER_HTTP_PATH: '/a\r\nHost: b' }, 'PACER_HTTP_PATH="/a  Host: b" is wrong'],
    [{ PACER_CPU: '\u001b[2J' }, 'PACER_CPU="\\u001b[2J"'],
    [{ pacer_max: '21' }, 'disagree'],
  ])('%j', (labels, message) => expect(() => withMax(labels)).toThrow(message));

  it('says that other labels do nothing without max', () => {
    expect(() => resolve({ PACER_CPU: '70%' })).toThrow(
      'PACER_CPU="70%" does nothing without PACER_MAX',
    );
  });

  it.each([
    [
      { PACER_HTTP: '70%', PACER_HTTP_PORT: '8080' },
      {},
      "is not a port's index or name: the app has 0 (web)",
    ],
    [{ PACER_UWSGI: '70%' }, { ports: [] }, 'the app declares none'],
    [{}, { cpus: 0 }, 'cpus, which is 0'],
    [{}, { labels: { MARATHON_SINGLE_INSTANCE_APP: 'true' } }, 'MARATHON_SINGLE_INSTANCE_APP'],
  ])('refuses %j for an app with %j', (labels, fields, message) => {
    const app = {
      cpus: 1,
      mem: 64,
      labels: {},
      ports: [{ name: 'web', hostPortIndex: 0 }],
      ...fields,
    };
    expect(() => checkFit(resolve({ PACER_MAX: '5', ...labels }), app)).toThrow(message);
  });
});
