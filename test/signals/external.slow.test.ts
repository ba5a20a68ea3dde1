import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  CreateQueueCommand,
  DeleteMessageCommand,
  ReceiveMessageCommand,
  SendMessageCommand,
  SQSClient,
} from '@aws-sdk/client-sqs';
import { expect, it } from 'vitest';
import { parseBackends } from '../../lib/signals/haproxy-stats.js';
import { codes } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { useMoto } from '../support/moto.js';
import { describeWith, findProgram } from '../support/needs.js';
import { inProcessPacer } from '../support/pass.js';
import { eventually, freePort, reply, serve, startProgram, tempDir } from '../support/servers.js';

/** Laid out as marathon-lb does it, for an app that is at zero. */
async function startHaproxy({ mode = 'http', adminMode = 'http' } = {}) {
  const [stats, service, config] = [await freePort(), await freePort(), `${tempDir()}/haproxy.cfg`];
  const task = await serve(() => ({}));
  writeFileSync(
    config,
    `defaults\n mode http\n timeout connect 5s\n timeout client 5s\n timeout server 5s
listen stats\n bind 127.0.0.1:${stats}\n stats enable
frontend shop_web_10001\n mode ${mode}\n bind 127.0.0.1:${service}\n use_backend shop_web_10001
backend shop_web_10001\n mode ${mode}\n${mode === 'tcp' ? ` server task ${task.address}` : ''}
backend shop_web_10003\n mode ${adminMode}
backend shop_web_admin_10002\n`,
  );
  const start = () => startProgram(findProgram('haproxy'), ['-db', '-f', config], stats);
  let running = await start();
  return {
    url: `127.0.0.1:${stats}`,
    stop: () => running.stop(),
    async reload() {
      await running.stop();
      running = await start();
    },
    async request(count) {
      for (let sent = 0; sent < count; sent++) {
        await (await fetch(`http://127.0.0.1:${service}/`)).text();
      }
    },
  };
}

describeWith(['haproxy'], 'real HAProxies', () => {
  it('are summed, wake an app, and never read as idle after a reload or a loss', async () => {
    const [cluster, first, second] = [
      await startCluster(),
      await startHaproxy(),
      await startHaproxy(),
    ];
    // Only another app's backend can wake an app, since its own is dropped while it has no tasks.
    await cluster.addApp(
      '/shop/renderer',
      {
        PACER_HAPROXY_BACKEND: 'shop_web_10001',
        PACER_MIN: '0',
        PACER_MAX: '9',
        PACER_HAPROXY: '1.2',
        PACER_DOWN_WINDOW: '0',
      },
      { instances: 0 },
    );
    const { passIn } = await inProcessPacer({
      ...cluster.env,
      PACER_HAPROXY_URL: `${first.url},http://${second.url}/haproxy?stats`,
      PACER_INTERVAL: '6s',
    });
    const timed = async () => ({ from: Date.now(), app: await passIn(0), until: Date.now() });
    /** The rate is the count over a time that lies between these passes' starts and ends. */
    const expectCount = (before, after, count) => {
      const { value } = after.app.signals[0];
      expect(value).toBeGreaterThanOrEqual((count * 1000) / (after.until - before.from));
      expect(value).toBeLessThanOrEqual((count * 1000) / (after.from - before.until));
    };

    const start = await timed();
    expect(codes(start.app)).toEqual(['first-sample']);
    await Promise.all([first.request(40), second.request(20), sleep(2000)]);
    const busy = await timed();
    expectCount(start, busy, 60);
    expect(busy.app).toMatchObject({ from: 0, to: 4, outcome: 'scaled' });

    await sleep(1100);
    await first.reload();
    expect(await passIn(0)).toMatchObject({ to: 4, signals: [{ measured: 1, tasks: 2 }] });
    const settled = await timed();
    await Promise.all([first.request(50), sleep(2000)]);
    expect((await timed()).app.signals[0].value).toBeGreaterThan(
      (50 * 1000) / (Date.now() - settled.from + 2000),
    );

    await Promise.all([second.stop(), sleep(1100)]);
    expect(codes(await passIn(0))).toEqual(['no-data']);
  });

  it('wake an app through the built command', async () => {
    const [cluster, haproxy] = [await startCluster(), await startHaproxy()];
    await cluster.addApp(
      '/shop/renderer',
      {
        PACER_HAPROXY_BACKEND: 'shop_web_10001',
        PACER_MIN: '0',
        PACER_MAX: '9',
        PACER_HAPROXY: '1000',
      },
      { instances: 0 },
    );
    const run = () => cluster.run('', { PACER_HAPROXY_URL: haproxy.url, PACER_INTERVAL: '12s' });
    await run();
    await Promise.all([haproxy.request(3), sleep(2000)]);
    await run();
    expect(cluster.writes()).toEqual(['PUT /v2/apps/shop/renderer {"instances":1}']);
  });
});

describeWith(['haproxy'], 'a real backend in TCP mode', () => {
  const LABELS = { PACER_MAX: '9', PACER_HAPROXY: '50', PACER_DOWN_WINDOW: '0' };
  const why = (app) => app.reasons.map(({ text }) => text).join();

  /** The report of the second of two passes, between which each balancer gets 200 requests. */
  async function passAfterRequests(balancers, id, labels, fields) {
    const cluster = await startCluster();
    await cluster.addApp(id, { ...LABELS, ...labels }, fields);
    const { passIn } = await inProcessPacer({
      ...cluster.env,
      PACER_HAPROXY_URL: balancers.map(({ url }) => url).join(),
      PACER_INTERVAL: '6s',
    });
    await passIn(0);
    await Promise.all([...balancers.map(({ request }) => request(200)), sleep(1100)]);
    return passIn(0);
  }

  it('gives no value, and `run` and `check` name the label', async () => {
    const [cluster, haproxy] = [
      await startCluster(),
      await startHaproxy({ mode: 'tcp', adminMode: 'tcp' }),
    ];
    await cluster.addApp('/shop/web', LABELS, { instances: 4 });
    const env = { PACER_HAPROXY_URL: haproxy.url, PACER_INTERVAL: '12s' };
    await cluster.run('', env);
    await Promise.all([haproxy.request(200), sleep(2000)]);
    const [app] = (await cluster.run('', env)).apps;
    expect(app).toMatchObject({ to: 4, signals: [{ value: null }] });
    expect(why(app)).toMatch(/shop_web_10001 is in TCP mode.*label the app HAPROXY_0_MODE=http/);
    expect(cluster.writes()).toEqual([]);
    expect(await cluster.pacer('check', env)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('HAPROXY_0_MODE=http'),
    });
  });

  it.each([
    [{ HAPROXY_1_PORT: '10003' }, 'HAPROXY_1_MODE=http, or name another backend'],
    [{}, "HAPROXY_0_MODE=http, with that port's index for the 0"],
  ])('stops a scale-in on the HTTP port of an app with %j', async (labels, advice) => {
    const app = await passAfterRequests(
      [await startHaproxy({ adminMode: 'tcp' })],
      '/shop/web',
      { ...labels, PACER_HAPROXY: '1000' },
      { instances: 4, portDefinitions: [{}, {}] },
    );
    expect(app.to).toBe(4);
    expect(why(app)).toContain(advice);
  });

  it('is left out if haproxy_backend names the HTTP one', async () => {
    const labels = { PACER_HAPROXY: '1000', PACER_HAPROXY_BACKEND: 'shop_web_10001' };
    const balancers = [await startHaproxy({ adminMode: 'tcp' })];
    expect(
      (await passAfterRequests(balancers, '/shop/web', labels, { instances: 4 })).to,
    ).toBeLessThan(4);
  });

  it('lets an app grow on the requests of another balancer', async () => {
    const balancers = [await startHaproxy({ mode: 'tcp', adminMode: 'tcp' }), await startHaproxy()];
    const app = await passAfterRequests(
      balancers,
      '/shop/web',
      { PACER_HAPROXY: '1' },
      { instances: 2 },
    );
    expect(app.to).toBeGreaterThan(2);
    expect(why(app)).toContain('TCP mode');
  });

  it('still wakes an app', async () => {
    const labels = { PACER_MIN: '0', PACER_HAPROXY_BACKEND: 'shop_web_10001' };
    const balancers = [await startHaproxy({ mode: 'tcp' })];
    const app = await passAfterRequests(balancers, '/shop/renderer', labels, { instances: 0 });
    expect(app).toMatchObject({ from: 0, to: 1, outcome: 'scaled' });
    expect(why(app)).toContain('label its app HAPROXY_0_MODE=http');
  });

  it('is known without the mode column, which older versions lack', async () => {
    const { url } = await startHaproxy({ mode: 'tcp' });
    const csv = await (await fetch(`http://${url}/haproxy?stats;csv`)).text();
    const inTcpMode = parseBackends(csv.replace(',mode,', ',other,')).filter(({ tcp }) => tcp);
    expect(inTcpMode.map(({ name }) => name)).toEqual(['shop_web_10001']);
  });
});

describeWith(['prometheus'], 'a real Prometheus', () => {
  it('gives a value for one series, and none, never 0, for anything else', async () => {
    const exporter = await serve(() =>
      reply(200, 'jobs{queue="a&b=c #d"} 250\njobs{queue="other"} 1\n', {
        'content-type': 'text/plain',
      }),
    );
    const [dir, port, cluster] = [tempDir(), await freePort(), await startCluster()];
    writeFileSync(
      `${dir}/p.yml`,
      JSON.stringify({
        scrape_configs: [
          {
            job_name: 'x',
            scrape_interval: '1s',
            static_configs: [{ targets: [exporter.address] }],
          },
        ],
      }),
    );
    await startProgram(
      'prometheus',
      [
        `--config.file=${dir}/p.yml`,
        `--storage.tsdb.path=${dir}/data`,
        `--web.listen-address=127.0.0.1:${port}`,
      ],
      port,
    );

    const queries = [
      'jobs{queue="a&b=c #d"}',
      'scalar(sum(jobs)) + 9',
      'no_such_series',
      'jobs',
      '0/0',
      'jobs[5m]',
      'sum((',
    ];
    for (const [index, query] of queries.entries()) {
      await cluster.addApp(
        `/q${index}`,
        { PACER_MAX: '9', PACER_PROMETHEUS: '100', PACER_PROMETHEUS_QUERY: query },
        { instances: 1 },
      );
    }
    const run = () => cluster.run('--dry-run', { PACER_PROMETHEUS_URL: `127.0.0.1:${port}` });
    await eventually(async () => expect((await run()).apps[0].to).toBe(3));
    const { apps } = await run();
    expect(apps.map(({ signals }) => signals[0].value)).toEqual([250, 260, ...Array(5).fill(null)]);
    expect(apps.slice(2).map(({ reasons }) => reasons[0].text)).toEqual(
      ['matches no series', 'gives 2 series', 'gives "NaN"', 'gives a matrix', 'parse error'].map(
        (why) => expect.stringContaining(why),
      ),
    );
  });
});

describeWith(['moto_server'], 'SQS on moto', () => {
  const endpoint = useMoto();

  it('wakes a worker, keeps it while a message is in flight, and lets it sleep again', async () => {
    const sqs = new SQSClient({ endpoint: endpoint() });
    const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: 'jobs' }));
    const cluster = await startCluster();
    const labels = { PACER_MIN: '0', PACER_MAX: '9', PACER_SQS: '10', PACER_DOWN_WINDOW: '0s' };
    await cluster.addApp('/a-worker', { ...labels, PACER_SQS_QUEUE: 'jobs' }, { instances: 0 });
    await cluster.addApp('/typo', { ...labels, PACER_SQS_QUEUE: 'jbos' }, { instances: 2 });
    const counts = async () =>
      (await cluster.run('', { AWS_ENDPOINT_URL: endpoint() })).apps.map(({ to }) => to);

    expect(await counts()).toEqual([0, 2]);
    await sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: 'work' }));
    expect(await counts()).toEqual([1, 2]);
    const { Messages } = await sqs.send(new ReceiveMessageCommand({ QueueUrl }));
    expect(await counts()).toEqual([1, 2]);
    await sqs.send(
      new DeleteMessageCommand({ QueueUrl, ReceiptHandle: Messages[0].ReceiptHandle }),
    );
    expect(await counts()).toEqual([0, 2]);
  });

  it('wakes workers with a wait goal, and stops them once they say that they are idle', async () => {
    const sqs = new SQSClient({ endpoint: endpoint() });
    const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: 'mail' }));
    const cluster = await startCluster();
    const { load } = await cluster.addApp('/mailer', {}, { instances: 0, http: 1 });
    const goal = 'min=0 max=9 sqs_queue=mail sqs_wait=60s sqs_job_time=10s down_window=0s';
    await cluster.pacer(`set /mailer ${goal} scale_in=idle http=100%`);
    const pass = async () => (await cluster.run('', { AWS_ENDPOINT_URL: endpoint() })).apps[0];

    expect((await pass()).to).toBe(0);
    await sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: 'work' }));
    expect((await pass()).to).toBe(1);
    const { Messages } = await sqs.send(new ReceiveMessageCommand({ QueueUrl }));
    const working = await pass();
    expect(working.to).toBe(1);
    expect(working.reasons.map(({ text }) => text).join()).toContain('1 job running');
    await sqs.send(
      new DeleteMessageCommand({ QueueUrl, ReceiptHandle: Messages[0].ReceiptHandle }),
    );
    expect((await pass()).to).toBe(1);
    load.http = 0;
    expect((await pass()).to).toBe(0);
    expect(cluster.writes().at(-1)).toContain('POST /v2/tasks/delete?scale=true');
  });

  it('sizes workers for a wait goal, on the sum of several queues', async () => {
    const sqs = new SQSClient({ endpoint: endpoint() });
    const create = async (QueueName) =>
      (await sqs.send(new CreateQueueCommand({ QueueName }))).QueueUrl;
    const send = (QueueUrl, DelaySeconds = 0) =>
      sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: 'work', DelaySeconds }));
    const [video, audio] = [await create('video'), await create('audio')];
    const cluster = await startCluster();
    const labels = {
      PACER_MIN: '0',
      PACER_MAX: '9',
      PACER_SQS_WAIT: '1m',
      PACER_SQS_JOB_TIME: '10m',
      PACER_SQS_CONCURRENCY: '2',
      PACER_SQS_QUEUE: 'video, audio, video,',
      PACER_DOWN_WINDOW: '0s',
    };
    await cluster.addApp('/a', labels, { instances: 0 });
    await cluster.addApp('/b', { ...labels, PACER_SQS_DELAYED: 'true' }, { instances: 0 });
    await cluster.addApp('/c', { ...labels, PACER_SQS_QUEUE: 'video,adio' }, { instances: 5 });
    const pass = async () => (await cluster.run('', { AWS_ENDPOINT_URL: endpoint() })).apps;

    expect((await pass()).map(({ to }) => to)).toEqual([0, 0, 5]);
    await Promise.all([send(video), send(video), send(audio), send(audio, 900), send(audio, 900)]);
    const [plain, withDelayed, partial] = await pass();
    expect(plain).toMatchObject({
      to: 2,
      signals: [{ name: 'sqs', value: 3, target: 2.2, measured: 2, tasks: 2 }],
    });
    expect(plain.reasons[0].text).toContain('3 messages waiting at 10m each and a wait goal of 1m');
    expect(withDelayed).toMatchObject({ to: 3, signals: [{ value: 5 }] });
    expect(partial).toMatchObject({ to: 5, signals: [{ value: 2, measured: 1, tasks: 2 }] });
  });
});
