import { expect, it } from 'vitest';
import { readHistory } from '../../../lib/operate/look/past.js';
import { HTTP_APP, startCluster } from '../../support/cluster.js';
import { inProcessPacer } from '../../support/pass.js';

it('history --since lists every change', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/web', HTTP_APP);
  for (let max = 20; max < 45; max++) await cluster.pacer(`set /web max=${max}`);
  const rowsOf = async (command) => (await cluster.pacer(command)).stdout.match(/ settings /g);
  expect(await rowsOf('history /web --since 4d')).toHaveLength(25);
  expect(await rowsOf('history /web')).toHaveLength(20);
});

it.each(['1.4', '1.11'])(
  "an owner's deploy is one change on Marathon %s, and a new count is no deploy",
  async (version) => {
    let pacer;
    const clock = { now: () => pacer?.context.clock.now() ?? Date.now() };
    const cluster = await startCluster({ version, agents: [{ cpus: 100 }], clock });
    const { app, load } = await cluster.addApp('/web', HTTP_APP, { http: 0.95 });
    pacer = await inProcessPacer(cluster.env);
    async function wait() {
      for (let minute = 0; minute < 4; minute++) {
        await pacer.passIn(60);
        load.http = 0.8;
        cluster.model.update();
      }
      pacer.skip(20);
    }
    await wait();
    cluster.model.change(app, { cmd: 'serve --new' });
    const deployedAt = Date.parse(app.version);
    await wait();
    cluster.model.change(app, { instances: 14 });
    await wait();

    const { changes } = await readHistory(pacer.context, '/web');
    expect(changes.map(({ kind }) => kind)).toEqual(['scaled', 'deployed', 'scaled-by-others']);
    expect(changes[1].at).toBe(deployedAt);
  },
);
