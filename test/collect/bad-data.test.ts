import { expect, it } from 'vitest';
import { decide } from '../../lib/decision/decide.js';
import { wordsFor } from '../../lib/decision/reason-text.js';
import { interpretTimeouts } from '../../lib/signals/probed.js';
import { summarize } from '../../lib/signals/reading.js';
import { codes } from '../support/cli.js';
import { hurryTimeouts } from '../support/clock.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { situationOf, times } from '../support/deciding.js';
import { inProcessPacer, putDamaged } from '../support/pass.js';
import { HANG, reply, serve } from '../support/servers.js';

it('does not grow on one hung task among nine that refuse, nor on errors that never end', async () => {
  hurryTimeouts();
  const cluster = await startCluster();
  const { app } = await cluster.addApp('/wrong-path', HTTP_APP, { http: reply(404) });
  app.tasks[0].ports = [(await serve(() => HANG)).port];
  const endless = await serve(({ socket }) => {
    socket.write('HTTP/1.1 404 Not Found\r\ncontent-length: 9\r\n\r\n');
    return HANG;
  });
  for (const task of (await cluster.addApp('/endless', HTTP_APP)).app.tasks) {
    task.ports = [endless.port];
  }

  const { apps } = await cluster.run();
  expect(apps.map(({ reasons }) => reasons.map(({ text }) => text).join('; '))).toEqual([
    'http has no value: answered 404',
    'http has only 1 hung task to go by: answered 404',
  ]);
  expect(cluster.writes()).toEqual([]);
});

it('grows when some tasks hang and the rest are too busy to connect to', () => {
  const samples = interpretTimeouts([
    ...times(4, { silent: 'timeout' }),
    ...times(6, { silent: 'connect-timeout' }),
  ]);
  const readings = [
    summarize(
      'http',
      0.8,
      0,
      samples.map((sample) => ({ sample, warm: true, healthy: true })),
    ),
  ];
  const { count, reasons } = decide(situationOf({ tasks: times(10, 1), readings }), {});
  expect([count, wordsFor(reasons[0])]).toEqual([
    13,
    expect.stringContaining('4 tasks did not answer, counted as 100%'),
  ]);
});

it('says so when an unreadable queue may hide a full cluster, and reads past an odd summary', async () => {
  const cluster = await startCluster();
  const { app } = await cluster.addApp('/web', HTTP_APP, { http: 0.97 });
  app.instances = 11;
  cluster.queue = [
    { app: { id: '/web' }, count: 1, delay: { overdue: true }, processedOffersSummary: 'odd' },
  ];
  expect(codes((await cluster.run()).apps[0])).toContain('cluster-full');
  cluster.intercept = ({ path }) => (path === '/v2/queue' ? reply(503) : undefined);
  expect((await cluster.run()).apps[0].reasons.at(-1).text).toContain(
    '/v2/queue could not be read',
  );
});

it('scales past an agent with no address, ids that fit no key, and a damaged note of the last pass', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/web', { PACER_MAX: '50', PACER_MEMORY: '50%' }, { memory: 0.6 });
  await cluster.addApp(`/${'x'.repeat(3000)}`, {}, { deployments: [{ id: 'theirs' }] });
  await cluster.addApp(`/${'y'.repeat(3000)}`, HTTP_APP, { http: 0.97 });
  const master = await serve((request) => ({
    slaves: [{ id: 'odd' }, ...cluster.handleMaster(request).slaves],
  }));
  const { context, pass } = await inProcessPacer({ ...cluster.env, MESOS_URL: master.url });
  await putDamaged(context.store, 'cluster', 'last-pass');

  const { apps, error } = await pass();
  expect([error, apps[0].to, apps[1].reasons[0].text]).toEqual([
    undefined,
    12,
    expect.stringContaining('limit of 512'),
  ]);
});
