import { describe, expect, it } from 'vitest';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { reply, serve } from '../support/servers.js';

const TOTAL = { status: 'success', data: { resultType: 'scalar', result: [1, '130'] } };
const QUERY = { PACER_MAX: '50', PACER_PROMETHEUS: '10', PACER_PROMETHEUS_QUERY: 'sum(x)' };

async function askPrometheus({ suffix = '', prometheus, handle = () => TOTAL }) {
  const cluster = await startCluster();
  await cluster.addApp('/web', QUERY);
  const server = await serve(handle);
  const result = await cluster.pacer('run --json', {
    PACER_PROMETHEUS_URL: server.url + suffix,
    PACER_CREDENTIALS: prometheus ? JSON.stringify({ prometheus }) : '',
  });
  return { ...result, cluster, requests: server.requests, output: result.stdout + result.stderr };
}

describe("a URL's query string", () => {
  it.each([
    ['?tenant=shop', '/api/v1/query?query=sum%28x%29&tenant=shop'],
    ['/prom/?tenants=a,b&key=x%2By', '/prom/api/v1/query?query=sum%28x%29&tenants=a,b&key=x%2By'],
    ['?query=up&dedup', '/api/v1/query?query=sum%28x%29&dedup'],
  ])('reaches Prometheus: %s', async (suffix, url) => {
    const { requests, json } = await askPrometheus({ suffix });
    expect(requests).toMatchObject([{ url }]);
    expect(json().apps).toMatchObject([{ to: 13 }]);
  });

  it('reaches Marathon, but never forces an order', async () => {
    const cluster = await startCluster();
    await cluster.addApp('/web', HTTP_APP, { http: 0.97 });
    await cluster.run('', { MARATHON_URL: `${cluster.marathon.url}/?key=k&force=true` });
    expect(cluster.writes()).toEqual(['PUT /v2/apps/web?key=k {"instances":13}']);
  });

  it("does not follow Marathon's redirect to another origin", async () => {
    const cluster = await startCluster();
    const proxy = await serve(({ path }) =>
      reply(307, '', { location: cluster.marathon.url + path }),
    );
    await cluster.run('', { MARATHON_URL: `${proxy.url}?key=k` });
    expect(proxy.requests[0].url).toContain('key=k');
    expect(cluster.marathon.requests[0].url).not.toContain('key=k');
  });

  it('reaches HAProxy and the webhook unchanged', async () => {
    const cluster = await startCluster();
    await cluster.addApp('/web', { ...HTTP_APP, PACER_HAPROXY: '50' }, { http: 0.97 });
    const [balancer, webhook] = [await serve(() => undefined), await serve(() => ({}))];
    await cluster.run('', {
      PACER_HAPROXY_URL: `${balancer.url}/haproxy?stats&key=acsv1`,
      PACER_WEBHOOK_URL: `${webhook.url}/hook?key=a,b`,
    });
    expect(balancer.requests).toMatchObject([{ url: '/haproxy?stats&key=acsv1&;csv' }]);
    expect(webhook.requests).toMatchObject([{ url: '/hook?key=a,b' }]);
  });
});

describe("Prometheus's credentials", () => {
  it.each([
    [{ username: 'u', password: 'p' }, { authorization: `Basic ${btoa('u:p')}` }],
    [{ token: 'Bearer abc\n' }, { authorization: 'Bearer abc' }],
    [
      { token: 'abc', headers: { 'X-Scope-OrgID': 'shop' } },
      { authorization: 'Bearer abc', 'x-scope-orgid': 'shop' },
    ],
  ])('go to Prometheus alone: %j', async (prometheus, headers) => {
    const { requests, cluster } = await askPrometheus({ prometheus });
    expect(requests).toMatchObject([{ headers }]);
    expect(cluster.marathon.requests.filter((one) => one.headers.authorization)).toEqual([]);
  });

  it('are hidden when a refusal repeats them', async () => {
    const { output } = await askPrometheus({
      suffix: '?key=secret-1',
      prometheus: { token: 'secret-2', headers: { 'X-Key': 'secret-3' } },
      handle: ({ url, headers }) =>
        reply(400, { error: `no entry: ${url} ${headers.authorization} ${headers['x-key']}` }),
    });
    expect(output).toContain('key=*** Bearer *** ***');
    expect(output).not.toContain('secret-');
  });

  it('do not follow a redirect', async () => {
    const other = await serve(() => TOTAL);
    const { output } = await askPrometheus({
      prometheus: { token: 'abc' },
      handle: ({ url }) => reply(307, '', { location: other.url + url }),
    });
    expect(output).toContain('answered 307');
    expect(other.requests).toEqual([]);
  });

  it.each([
    [{ password: 'secret' }, 'needs both a username and a password'],
    [{ username: 'u', password: 'secret', token: 'secret' }, 'not both'],
    [{ headers: { 'X-Key': 'secret\r\nHost: a' } }, 'one line'],
    [{ headers: { 'X-Key: secret': '' } }, 'one line'],
  ])('are refused as %j', async (prometheus, cause) => {
    const { output } = await askPrometheus({ prometheus });
    expect(output).toContain(cause);
    expect(output).not.toContain('secret');
  });
});
