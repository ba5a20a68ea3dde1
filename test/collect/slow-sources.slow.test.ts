import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { startCluster } from '../support/cluster.js';
import { HANG, serve } from '../support/servers.js';

const SOURCES = {
  prometheus: {
    labels: (name) => ({ PACER_PROMETHEUS: '1', PACER_PROMETHEUS_QUERY: name }),
    env: (url) => ({ PACER_PROMETHEUS_URL: url }),
    answer: () => ({ data: { resultType: 'scalar', result: [0, '1'] } }),
  },
  sqs: {
    labels: (name) => ({ PACER_SQS: '1', PACER_SQS_QUEUE: name }),
    env: (url) => ({
      AWS_ENDPOINT_URL_SQS: url,
      AWS_REGION: 'us-east-1',
      AWS_ACCESS_KEY_ID: 'test',
      AWS_SECRET_ACCESS_KEY: 'test',
      AWS_EC2_METADATA_DISABLED: 'true',
    }),
    answer: ({ body }) => ({
      QueueUrl: `http://127.0.0.1/1/${JSON.parse(body).QueueName}`,
      Attributes: { ApproximateNumberOfMessages: '1', ApproximateNumberOfMessagesNotVisible: '0' },
    }),
  },
};

describe.each(Object.entries(SOURCES))('%s', (_signal, { labels, env, answer }) => {
  /** One pass of a new process, over this many apps of each kind. */
  async function run(kinds, interval) {
    const cluster = await startCluster();
    const waiting = new Set();
    let mostOpen = 0;
    const source = await serve(async (request) => {
      const { socket, url, body } = request;
      waiting.add(socket);
      mostOpen = Math.max(mostOpen, [...waiting].filter(({ readable }) => readable).length);
      if (/hung/.test(url + body)) return HANG;
      if (/slow/.test(url + body) && !/QueueName/.test(body)) await sleep(1200);
      waiting.delete(socket);
      return answer(request);
    });
    const { app } = await cluster.addApp('/unmanaged', {}, { instances: 1 });
    for (const [kind, count] of Object.entries(kinds)) {
      for (let index = 0; index < count; index++) {
        const name = `${kind}${index}`;
        cluster.apps.push({
          ...app,
          id: `/${kind === 'quick' ? 'z' : 'a'}/${name}`,
          labels: { PACER_MAX: '5', ...labels(name) },
        });
      }
    }
    const { apps } = await cluster.run('', { ...env(source.url), PACER_INTERVAL: interval });
    const answered = (kind) =>
      apps.filter(({ id, signals }) => id.includes(kind) && signals[0].value === 1).length;
    return { apps, answered, mostOpen, source };
  }

  it.each([48, 100])('answers quick queries beside %i that hang, on few sockets', async (hung) => {
    const { answered, mostOpen } = await run({ hung, quick: 20 }, '12s');
    expect(answered('quick')).toBe(20);
    // The server may see a query before it sees that the one before was dropped.
    expect(mostOpen).toBeLessThanOrEqual(64 + 16);
  });

  it('answers 500 queries that take 1.2 s each, and the quick ones', async () => {
    const { answered } = await run({ slow: 500, quick: 20 }, '60s');
    expect([answered('slow'), answered('quick')]).toEqual([500, 20]);
  });

  it('does not blame the source for a query that was never sent', async () => {
    const { apps, source } = await run({ hung: 300 }, '6s');
    const sent = new Set(source.requests.map(({ url, body }) => /hung\d+/.exec(url + body)[0]));
    const unsent = apps.filter(({ id }) => !sent.has(id.split('/').at(-1)));
    expect(unsent.length).toBeGreaterThan(0);
    const blamed = unsent.filter(
      ({ reasons }) => !/Pacer (ran out|could not)/.test(reasons[0].text),
    );
    expect(blamed).toEqual([]);
  });
});
