import { readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'amqplib';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { MINUTE } from '../../lib/base/clock.js';
import { sum } from '../../lib/base/lists.js';
import { codes, launch, spawnPacer } from '../support/cli.js';
import { clock } from '../support/clock.js';
import { startCluster } from '../support/cluster.js';
import { describeWith } from '../support/needs.js';
import { startRabbitMq } from '../support/rabbitmq.js';
import { eventually, freePort, startProgram, tempDir } from '../support/servers.js';

const PREFETCH = 2;
/** The limits are for a machine that is very busy. */
const PATIENCE = 90_000;
const WHOLE_TEST = 6 * MINUTE;

describeWith(['rabbitmq-server', 'epmd', 'prometheus'], 'a real RabbitMQ', () => {
  let broker;
  const cleanUps = [];
  beforeAll(async () => {
    broker = await startRabbitMq({ cleanUp: (step) => cleanUps.unshift(step) });
  }, WHOLE_TEST);
  afterAll(async () => {
    for (const step of cleanUps) await step();
  });

  const variablesFor = (cluster, login = broker.login) => ({
    ...cluster.env,
    PACER_RABBITMQ_URL: broker.url,
    PACER_CREDENTIALS: JSON.stringify({ rabbitmq: login }),
  });

  /** The management API shows a change some seconds later. */
  const untilQueueHas = (queue, ready, unacknowledged) =>
    eventually(async () => {
      expect(await (await broker.api(`queues/%2F/${queue}`)).json()).toMatchObject({
        messages_ready: ready,
        messages_unacknowledged: unacknowledged,
      });
    }, PATIENCE);

  /** Starts a Prometheus that scrapes the broker. */
  async function startPrometheus() {
    const [dir, port] = [tempDir(), await freePort()];
    const job = {
      job_name: 'rabbitmq',
      scrape_interval: '3s',
      metrics_path: '/metrics/detailed',
      params: { family: ['queue_coarse_metrics'] },
      static_configs: [{ targets: [broker.metricsAddress] }],
    };
    writeFileSync(`${dir}/p.yml`, JSON.stringify({ scrape_configs: [job] }));
    const flags = [
      `--config.file=${dir}/p.yml`,
      `--storage.tsdb.path=${dir}/data`,
      `--web.listen-address=127.0.0.1:${port}`,
    ];
    await startProgram('prometheus', flags, port);
    return `http://127.0.0.1:${port}`;
  }

  /** The broker's own count of messages, over all queues. */
  async function brokerCount(name) {
    const text = await (await fetch(`http://${broker.metricsAddress}/metrics`)).text();
    const lines = text.match(new RegExp(`^rabbitmq_global_messages_${name}_total.*`, 'gm'));
    return sum(lines.map((line) => Number(line.split(' ').at(-1))));
  }

  /** Each of the app's tasks is a process, which gets no time to finish when its task is killed. */
  function workersOf(model, app, log) {
    const workers = new Map();
    const jobsOf = async (id) =>
      (await (await fetch(`http://127.0.0.1:${workers.get(id).port}`)).json()).jobs;
    async function followTasks() {
      model.update();
      for (const [id, { child }] of workers) {
        if (app.tasks.some((task) => task.id === id)) continue;
        child.kill('SIGKILL');
        workers.delete(id);
      }
      for (const task of app.tasks.filter(({ id }) => !workers.has(id))) {
        const port = await freePort();
        const args = [port, broker.amqpUrl, 'jobs', PREFETCH, log].map(String);
        const worker = launch(process.execPath, ['test/support/rabbitmq-worker.js', ...args]);
        workers.set(task.id, { ...worker, port });
        task.ports = [port];
      }
      await eventually(() => Promise.all([...workers.keys()].map(jobsOf)), PATIENCE);
    }
    return { followTasks, jobsOf, ids: () => [...workers.keys()] };
  }

  it('has workers go from zero, out, and back in without losing a job', {
    timeout: WHOLE_TEST,
  }, async () => {
    const connection = await connect(broker.amqpUrl);
    onTestFinished(() => connection.close());
    const channel = await connection.createConfirmChannel();
    await channel.assertQueue('jobs');
    const folder = tempDir();
    const log = `${folder}/done`;
    writeFileSync(log, '');
    const jobs = Array.from({ length: 20 }, (_, index) => `${folder}/${index + 10}`);
    async function publish(some) {
      for (const job of some) channel.sendToQueue('jobs', Buffer.from(job));
      await channel.waitForConfirms();
    }
    function finish(some) {
      for (const job of some) writeFileSync(job, '');
    }

    const cluster = await startCluster({ version: '1.10' });
    const { app } = await cluster.addApp('/worker', {}, { instances: 0 });
    const workers = workersOf(cluster.model, app, log);

    // A second Pacer, in shadow, watches the same app and reads the same queue through Prometheus.
    const live = variablesFor(cluster);
    const shadow = {
      ...cluster.env,
      PACER_STATE_DIR: tempDir(),
      PACER_PROMETHEUS_URL: await startPrometheus(),
    };
    const query = 'sum(rabbitmq_detailed_queue_messages{queue="jobs"})';
    async function set(variables, settings) {
      const { code, stderr } = await spawnPacer(`set /worker ${settings}`, variables).done;
      expect(code, stderr).toBe(0);
    }
    const common = 'min=0 max=10 down_window=0s down_step=100% warmup=0s';
    const goal = (signal) => `${signal}_wait=60s ${signal}_job_time=15s`;
    await set(live, `${common} ${goal('rabbitmq')} rabbitmq_queue=jobs scale_in=idle http=100%`);
    await set(shadow, `${common} ${goal('prometheus')} prometheus_query=${query} shadow=true`);

    const run = async (variables) =>
      (await spawnPacer('run --json', variables).done).json().apps[0];
    const messagesIn = ({ signals }) => signals.find(({ name }) => name !== 'http').value;
    async function pass() {
      await clock.sleep(MINUTE);
      const report = await run(live);
      await workers.followTasks();
      return report;
    }
    /** Runs both Pacers, once both sources show the queue as it is. */
    async function passBoth(ready, unacknowledged) {
      const messages = ready + unacknowledged;
      await untilQueueHas('jobs', ready, unacknowledged);
      await eventually(async () => {
        const url = `${shadow.PACER_PROMETHEUS_URL}/api/v1/query?${new URLSearchParams({ query })}`;
        expect((await (await fetch(url)).json()).data.result[0].value[1]).toBe(String(messages));
      }, PATIENCE);
      const watched = await run(shadow);
      const report = await pass();
      expect([messagesIn(report), messagesIn(watched)]).toEqual([messages, messages]);
      return [report.to, watched.to];
    }
    /** The load is an average that takes minutes to fall, and a slow pass leaves a stop to the next. */
    async function passUntil(count) {
      let report = await pass();
      for (let left = 20; left > 0 && report.to > count; left--) report = await pass();
      expect(report.to, JSON.stringify(report.reasons)).toBe(count);
      return report;
    }

    expect(await passBoth(0, 0)).toEqual([0, 0]);
    await publish(jobs.slice(0, 1));
    expect(await passBoth(1, 0)).toEqual([1, 1]);

    await publish(jobs.slice(1));
    const [grown, grownInShadow] = await passBoth(jobs.length - PREFETCH, PREFETCH);
    expect(grown).toBeGreaterThanOrEqual(3);
    expect(grown).toBeLessThan(10);
    expect(Math.abs(grown - grownInShadow)).toBeLessThanOrEqual(1);
    await untilQueueHas('jobs', jobs.length - grown * PREFETCH, grown * PREFETCH);

    // The oldest and the youngest task stay busy, so Marathon's own choice would kill a job.
    const busy = [workers.ids()[0], workers.ids().at(-1)];
    const long = (await Promise.all(busy.map(workers.jobsOf))).flat();
    finish(jobs.filter((job) => !long.includes(job)));
    await untilQueueHas('jobs', 0, 2 * PREFETCH);
    await set(live, 'max=1');
    expect(codes(await passUntil(2)).at(-1)).toBe('busy');
    expect(workers.ids()).toEqual(busy);

    finish(long);
    await untilQueueHas('jobs', 0, 0);
    await passUntil(0);
    expect(workers.ids()).toEqual([]);

    const done = readFileSync(log, 'utf8').trim().split('\n').sort();
    expect(done.map((line) => JSON.parse(line))).toEqual(
      jobs.map((job) => ({ job, redelivered: false })),
    );
    const counts = ['received', 'delivered', 'acknowledged', 'redelivered'].map(brokerCount);
    expect(await Promise.all(counts)).toEqual([jobs.length, jobs.length, jobs.length, 0]);
  });

  it('has `check` name a wrong password, vhost or queue', async () => {
    await broker.api('queues/%2F/mail', 'PUT', { durable: true });
    await untilQueueHas('mail', 0, 0);
    async function check(labels, login) {
      const cluster = await startCluster({ version: '1.10' });
      const right = { PACER_MAX: '5', PACER_RABBITMQ: '10', PACER_RABBITMQ_QUEUE: 'mail' };
      await cluster.addApp('/mailer', { ...right, ...labels }, { instances: 2 });
      const { code, stdout } = await spawnPacer('check', variablesFor(cluster, login)).done;
      return [code, stdout];
    }

    expect((await check({}))[0]).toBe(0);
    const [code, text] = await check({}, { ...broker.login, password: 'mistyped' });
    expect([code, text]).toEqual([1, expect.stringMatching(/401[\s\S]*PACER_CREDENTIALS/)]);
    expect(text).not.toContain('mistyped');
    expect(await check({ PACER_RABBITMQ_VHOST: 'shop' })).toEqual([
      1,
      expect.stringMatching(/virtual host "shop"/),
    ]);
    expect(await check({ PACER_RABBITMQ_QUEUE: 'mial' })).toEqual([
      1,
      expect.stringMatching(/no queue "mial"/),
    ]);
  });
});
