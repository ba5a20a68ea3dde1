import { expect, it, onTestFinished } from 'vitest';
import { connect } from '../../lib/cluster/cluster.js';
import { readConfig } from '../../lib/config/config.js';
import { openNetwork } from '../../lib/http/network.js';
import { rabbitmq } from '../../lib/signals/rabbitmq.js';
import { snapshotAges } from '../../lib/signals/snapshots.js';
import { clock } from '../support/clock.js';
import { startCluster } from '../support/cluster.js';
import { reply, serve } from '../support/servers.js';

const NOT_FOUND = reply(404, { error: 'Object Not Found', reason: 'Not Found' });
const GOAL = { PACER_RABBITMQ_WAIT: '60s', PACER_RABBITMQ_JOB_TIME: '10s' };

const counts = (ready, unacknowledged = 0, stats = undefined) => ({
  type: 'quorum',
  state: 'running',
  messages_ready: ready,
  messages_unacknowledged: unacknowledged,
  message_stats: stats,
});

/** `queues` has the reply for each virtual host and name, as they stand in the URL. */
async function setUp(queues, labels, instances = 2) {
  const broker = await serve(({ path }) => queues[path.replace('/api/queues/', '')] ?? NOT_FOUND);
  const cluster = await startCluster();
  const usual = { PACER_MAX: '40', PACER_DOWN_WINDOW: '0', PACER_RABBITMQ_QUEUE: 'mail' };
  await cluster.addApp('/mailer', { ...usual, ...labels }, { instances });
  Object.assign(cluster.env, {
    PACER_RABBITMQ_URL: `${broker.url}/api/`,
    PACER_CREDENTIALS: JSON.stringify({ rabbitmq: { username: 'pacer', password: 'secret' } }),
  });
  const pass = async () => (await cluster.run()).apps[0];
  return { broker, cluster, pass };
}

it('sums ready and unacknowledged messages of queues with any names, with its login', async () => {
  const { broker, pass } = await setUp(
    { 'a%2Fb/mail%20%231%3F': counts(15, 5), 'a%2Fb/..%2Fgr%C3%BC%C3%9Fe%25': counts(7, 3) },
    {
      PACER_RABBITMQ: '10',
      PACER_RABBITMQ_VHOST: 'a/b',
      PACER_RABBITMQ_QUEUE: 'mail #1?, ../grüße%',
    },
  );

  expect(await pass()).toMatchObject({ to: 3, signals: [{ name: 'rabbitmq', value: 30 }] });
  expect(broker.requests[0].headers.authorization).toBe(`Basic ${btoa('pacer:secret')}`);
});

it('wakes an app from zero, and takes %2F for the default virtual host', async () => {
  const labels = { ...GOAL, PACER_MIN: '0', PACER_RABBITMQ_VHOST: '%2f' };
  const { pass } = await setUp({ '%2F/mail': counts(1) }, labels, 0);

  expect(await pass()).toMatchObject({ from: 0, to: 1 });
});

it('goes to the fallback while the queue stays unreadable', async () => {
  const { pass } = await setUp({}, { ...GOAL, PACER_FALLBACK: '4' });
  const sizes = [];
  for (let minute = 0; minute < 7; minute++) {
    sizes.push((await pass()).to);
    await clock.sleep(60_000);
  }

  expect([sizes[0], sizes.at(-1)]).toEqual([2, 4]);
});

it.each([
  ['is new', { type: 'classic', state: 'running' }, 'no counts for "mail"'],
  ['is missing', NOT_FOUND, 'no queue "mail" in the virtual host "/"'],
  ['is down', { ...counts(0), state: 'down' }, 'is down'],
  ['is a stream', { ...counts(9000), type: 'stream' }, 'is a stream'],
  [
    'is forbidden',
    reply(401, { error: 'not_authorised', reason: 'Not management user' }),
    '401: Not management user',
  ],
])('keeps the count, and says why, if the queue %s', async (_, answer, why) => {
  const { cluster, pass } = await setUp({ '%2F/mail': answer }, GOAL);

  const { to, reasons } = await pass();

  expect(to).toBe(2);
  expect(reasons.map(({ text }) => text).join()).toContain(why);
  expect((await cluster.pacer('check')).stdout).toContain(why);
});

it.each([
  [{ PACER_RABBITMQ: '5', PACER_RABBITMQ_QUEUE: '..' }, "the queue's name alone"],
  [{ PACER_RABBITMQ: '5', PACER_RABBITMQ_VHOST: 'amqp://broker/shop' }, "host's name alone"],
  [
    { ...GOAL, PACER_SQS_QUEUE: 'a', PACER_SQS_WAIT: '1m', PACER_SQS_JOB_TIME: '1s' },
    'one wait goal',
  ],
])('refuses %o', async (labels, why) => {
  const { broker, pass } = await setUp({}, labels);

  expect((await pass()).reasons[0].text).toContain(why);
  expect(broker.requests).toEqual([]);
});

it('counts arrivals between passes, but not across a fall of the counters', async () => {
  const queues = {};
  const { cluster } = await setUp(queues, GOAL);
  const { send, close } = openNetwork();
  onTestFinished(close);
  const connection = connect(readConfig(cluster.env), send);
  const context = { ...connection, clock, snapshots: new Map(), ages: snapshotAges(60_000) };
  const apps = [{ settings: { rabbitmq_queue: ['mail'], rabbitmq_vhost: '/' } }];
  const rates = [];
  for (const [ready, publish, ack] of [
    [0, 9000, 9000],
    [0, 9120, 9120],
    // A node is out of reach, and comes back.
    [0, 10, 10],
    [0, 9360, 9360],
    // Messages are dead-lettered into the queue.
    [200, 9360, 9460],
  ]) {
    queues['%2F/mail'] = counts(ready, 0, { publish, ack });
    const [[sample]] = await rabbitmq.measure(apps, { ...context, deadline: clock.now() + 9000 });
    const rate = sample.queue.arrivalRate;
    rates.push(rate && Math.round(rate));
    await clock.sleep(60_000);
  }

  expect(rates).toEqual([undefined, 2, undefined, 2, 5]);
});
