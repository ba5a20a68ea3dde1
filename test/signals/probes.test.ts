import { describe, expect, it } from 'vitest';
import { probeTask } from '../../lib/collect/probe.js';
import { interpretTimeouts } from '../../lib/signals/probed.js';
import { uwsgiValue } from '../../lib/signals/uwsgi.js';
import { hurryTimeouts } from '../support/clock.js';
import { network } from '../support/pass.js';
import { HANG, reply, serve } from '../support/servers.js';
import { probe } from './probes.setup.js';

describe('an HTTP probe', () => {
  it.each([
    [{ utilization: 0.4 }, 'utilization', 0.4],
    [{ utilization: '0.4' }, 'utilization', 0.4],
    [{ pool: { busy: 1.5 } }, 'pool.busy', 1.5],
    [{ 'pool.busy': 0 }, 'pool.busy', 0],
    [reply(200, '\ufeff{"utilization":0.4}'), 'utilization', 0.4],
  ])('reads %j', async (body, field, value) => expect(await probe(body, field)).toEqual({ value }));

  it.each([
    [{ utilization: 'NaN' }, 'not a number'],
    [reply(200, '{"utilization": NaN}'), 'not JSON'],
    [reply(200, '{"utilization": 1e999}'), 'not a number'],
    [{ utilization: null }, 'not a number'],
    [{ utilization: true }, 'not a number'],
    [{ utilization: -0.1 }, 'negative'],
    [{ utilization: 80 }, 'looks like a percentage'],
    [{ load: 1 }, 'no field "utilization"'],
    [reply(500, { utilization: 0.1 }), 'answered 500'],
  ])('gives nothing for %j', async (body, why) =>
    expect((await probe(body)).missing).toContain(why),
  );

  it('follows no redirect', async () => {
    const elsewhere = await serve(() => ({ utilization: 1 }));
    expect(await probe(reply(302, '', { location: elsewhere.url }))).toEqual({
      missing: 'answered 302',
    });
    expect(elsewhere.requests).toEqual([]);
  });

  it('gives nothing when the deadline cuts it short', async () => {
    expect(await probe(HANG, 'utilization', 200)).toEqual({
      missing: 'no answer before the deadline',
    });
  });

  it('does not take an HTTP port, asked over raw TCP, for load', async () => {
    hurryTimeouts();
    const { address } = await serve(() => ({}));
    const result = await probeTask(
      network(),
      { signal: 'uwsgi', origin: `tcp://${address}`, path: '/' },
      Date.now() + 20_000,
    );
    expect(interpretTimeouts([result])).toEqual([
      { missing: expect.stringContaining('does that port speak HTTP?'), timedOut: true },
    ]);
  });

  it('counts a connect timeout as full only if another task answered', () => {
    const silent = { silent: 'connect-timeout' };
    expect(interpretTimeouts([silent, { value: 0.2 }]).map(({ value }) => value)).toEqual([1, 0.2]);
    expect(interpretTimeouts([silent, { silent: 'timeout' }]).map(({ value }) => value)).toEqual([
      undefined,
      1,
    ]);
  });
});

describe('uWSGI statistics', () => {
  const threads = (...flags) => flags.map((in_request) => ({ in_request }));
  it.each([
    ['cheap workers are not busy', [{ status: 'idle' }, ...Array(9).fill({ status: 'cheap' })], 0],
    ['cheap workers are spare capacity', [{ status: 'busy' }, { status: 'cheap' }], 0.5],
    ['paused workers are no capacity', [{ status: 'busy' }, { status: 'pause' }], 1],
    ['a worker in a signal handler is busy', [{ status: 'sig17' }, { status: 'idle' }], 0.5],
    ['threads count one by one', [{ status: 'busy', cores: threads(1, 0, 0, 0) }], 0.25],
    ['no workers is no value', [], undefined],
  ])('%s', (_name, workers, value) => expect(uwsgiValue({ workers }).value).toBe(value));

  async function read(text) {
    const { url } = await serve(() => reply(200, text));
    return probeTask(network(), { signal: 'uwsgi', origin: url, path: '/' }, Date.now() + 20_000);
  }
  const withVariable = (version, variable) =>
    `{"version":"${version}","workers":[{"status":"busy","cores":[{"in_request":1,"vars":["${variable}",""]}]},{"status":"idle"}]}`;

  it.each([
    ['1.9.17.1-debian', 'PATH_INFO=/a\n\\x\\'],
    ['2.0', 'PATH_INFO=/\\'],
    ['2.0.4', 'PATH_INFO=/\\'],
    ['2.0.5', 'PATH_INFO=/\x01\\",\\\\'],
    ['2.0.30', 'PATH_INFO=/\x01\\",\\\\'],
  ])('are read as uWSGI %s escapes them', async (version, variable) =>
    expect(await read(withVariable(version, variable))).toEqual({ value: 0.5 }),
  );

  it('give no value, and are not quoted, if they were cut off', async () =>
    expect(await read(withVariable('2.0.21', 'HTTP_COOKIE=\x01').slice(0, -2))).toEqual({
      missing: 'reply is not JSON',
    }));

  it('are held to the limit of nesting once they are repaired', async () =>
    expect((await read(`\x01${'['.repeat(300_000)}`)).missing).toContain('nested deeper'));
});
