import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { reply, serve } from '../support/servers.js';

async function busyCluster() {
  const cluster = await startCluster();
  await cluster.addApp('/web', HTTP_APP, { http: 0.97 });
  return cluster;
}

describe('gzip from Marathon', () => {
  const gzipped = (body) => reply(200, body, { 'content-encoding': 'gzip' });
  const whole = gzipSync('{"apps": []}');

  it('is asked for and inflated', async () => {
    const cluster = await busyCluster();
    const proxy = await serve(async ({ url, method, body, headers }) => {
      const answer = await fetch(cluster.marathon.url + url, {
        method,
        body: body || undefined,
        headers: { 'content-type': 'application/json' },
      });
      const padded = (await answer.text()).padStart(2 ** 20);
      return headers['accept-encoding'] === 'gzip' ? gzipped(gzipSync(padded)) : reply(406);
    });
    const { apps } = await cluster.run('', { MARATHON_URL: proxy.url });
    expect(apps).toMatchObject([{ outcome: 'scaled', to: 13 }]);
  });

  it.each([
    [
      'reply is over the limit of 128 MiB',
      Buffer.concat(Array(4096).fill(gzipSync(Buffer.alloc(2 ** 20)))),
    ],
    ['gzip reply is cut short', whole.subarray(0, -4)],
    ['gzip reply is corrupt (incorrect data check)', Buffer.from(whole).fill(0, whole.length - 8)],
    ['gzip reply is corrupt (incorrect header check)', '{"apps": []}'],
  ])('fails with: %s', async (cause, body) => {
    const cluster = await startCluster();
    const { url } = await serve(() => gzipped(body));
    const { code, stderr } = await cluster.pacer('run', { MARATHON_URL: url });
    expect([code, stderr]).toEqual([1, expect.stringContaining(`Marathon at ${url}: ${cause}`)]);
  });
});

describe("a refusal's details", () => {
  const long = { path: '/a', errors: [`\u001b[2J\n${'x'.repeat(5000)}`] };
  it.each([
    [
      { details: [{ path: '/instances', errors: ['too many', 'not even'] }] },
      /Object is not valid \(\/instances: too many, not even\)/,
    ],
    [{ errors: [{ attribute: 'id', error: 'is taken' }] }, /not valid \(id: is taken\)/],
    [
      { details: [null, 7, ...Array(50).fill(long)] },
      /\((\/a: \\u001b\[2J x{191}\.\.\.; ){3}and 47 more\)/,
    ],
  ])('are shown as bounded text (%#)', async (fields, expected) => {
    const cluster = await busyCluster();
    cluster.intercept = ({ method }) =>
      method === 'PUT' ? reply(422, { message: 'Object is not valid', ...fields }) : undefined;
    const [{ reasons }] = (await cluster.run()).apps;
    expect(reasons.map(({ text }) => text).join()).toMatch(expected);
  });
});

describe('a task that sheds load', () => {
  async function runWith(status, body) {
    const cluster = await startCluster();
    await cluster.addApp('/web', HTTP_APP, { http: reply(status, body) });
    return (await cluster.run()).apps[0];
  }

  it.each([429, 503])('is measured by the value in its %i', async (status) => {
    expect(await runWith(status, { utilization: 1 })).toMatchObject({ outcome: 'scaled', to: 13 });
  });

  it.each([
    [503, '<html>'],
    [429, { utilization: 'full' }],
    [500, { utilization: 1 }],
  ])('has no value in a %i with %j', async (status, body) => {
    expect((await runWith(status, body)).reasons).toContainEqual(
      expect.objectContaining({
        code: 'no-data',
        text: expect.stringContaining(`answered ${status}`),
      }),
    );
  });
});
