import { expect, it } from 'vitest';
import { probeTask } from '../../lib/collect/probe.js';
import { startCluster } from '../support/cluster.js';
import { capture, describeWith } from '../support/needs.js';
import { network } from '../support/pass.js';
import { startUwsgi } from '../support/uwsgi.js';

describeWith(['uwsgi'], 'a real uWSGI', () => {
  it.each([
    { protocol: 'http', workers: 4, busy: 3, value: 0.75 },
    { protocol: 'tcp', workers: 4, busy: 1, value: 0.25 },
    { protocol: 'http', workers: 2, threads: 4, busy: 3, value: 0.375 },
    { protocol: 'tcp', workers: 2, threads: 4, busy: 5, value: 0.625 },
    {
      protocol: 'tcp',
      workers: 10,
      busy: 0,
      more: ['--cheaper', '1', '--cheaper-initial', '1'],
      value: 0,
    },
  ])('reads $value over $protocol with $busy requests held', async ({ value, ...options }) => {
    const origin = `${options.protocol}://127.0.0.1:${await startUwsgi(options)}`;
    expect(
      await probeTask(
        network(),
        { signal: 'uwsgi', origin, path: '/status/uwsgi' },
        Date.now() + 20_000,
      ),
    ).toEqual({ value });
  });

  const bytes = Array.from({ length: 255 }, (_, index) => index + 1);
  it.each([
    ['a control character in a path', { path: '/slow%01' }],
    [
      'the same over TCP, minified',
      { path: '/slow%01', protocol: 'tcp', more: ['--stats-minified'] },
    ],
    [
      'every byte in a path',
      { path: `/${[...bytes, 0].map((byte) => `%${Buffer.of(byte).toString('hex')}`).join('')}` },
    ],
    ['every byte in a header', { cookie: String.fromCharCode(...bytes).replace(/[\r\n]/g, '') }],
    ['a last backslash, and half a UTF-8 character', { path: '/%01%5C', cookie: '\xf0\x9f' }],
    [
      'a header that looks like statistics',
      { cookie: '\x01\\"]}]},{"status":"idle","cores":[{"vars":["' },
    ],
    ["a backslash in a socket's name", { more: ['--socket', `\\0pacer-test-${process.pid}`] }],
  ])('has a value with %s', async (_name, options) => {
    const port = await startUwsgi({ workers: 2, busy: 1, ...options });
    const origin = `${options.protocol ?? 'http'}://127.0.0.1:${port}`;
    expect(
      await probeTask(network(), { signal: 'uwsgi', origin, path: '/' }, Date.now() + 20_000),
    ).toEqual({ value: 0.5 });
  });
});

describeWith(['uwsgi', '../shared'], 'the main job', () => {
  it('scales a recorded app whose tasks are real uWSGIs', async () => {
    const cluster = await startCluster();
    const [app] = capture('apps-bridge-old').apps;
    Object.assign(app.labels, { PACER_MAX: '10', PACER_UWSGI: '50%' });
    for (const [index, busy] of [4, 3, 2].entries()) {
      Object.assign(app.tasks[index], {
        host: '127.0.0.1',
        ipAddresses: [],
        ports: [await startUwsgi({ workers: 4, busy, path: '/slow%01' })],
      });
    }
    Object.assign(cluster, { apps: [app], slowDeployments: true });

    const { stdout, json } = await cluster.pacer('run --json');

    // Nine of twelve workers are 2.25 instances of load, which is 4.5 at 50%.
    expect(json().apps).toMatchObject([
      { from: 3, to: 5, outcome: 'scaled', signals: [{ name: 'uwsgi', value: 0.75, measured: 3 }] },
    ]);
    expect(cluster.writes()).toEqual(['PUT /v2/apps/nginx-green {"instances":5}']);
    expect(stdout).not.toContain('secret-cookie');
  });
});
