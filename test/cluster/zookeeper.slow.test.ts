import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import zookeeper from 'node-zookeeper-client';
import { expect, it, onTestFinished } from 'vitest';
import { pacer } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { SCHEDULED } from '../support/lambda/aws.js';
import { describeWith } from '../support/needs.js';
import { eventually, freePort, serve, startProgram, tempDir } from '../support/servers.js';
import { startFunctions } from '../support/stack.js';
import { certificateFor } from '../support/tls.js';

async function startZooKeeper() {
  const [dir, port] = [tempDir(), await freePort()];
  const config = join(dir, 'zoo.cfg');
  writeFileSync(
    config,
    `dataDir=${dir}\nclientPort=${port}\nclientPortAddress=127.0.0.1\nadmin.enableServer=false\n`,
  );
  await startProgram(
    'java',
    [
      '-cp',
      '/usr/share/java/zookeeper.jar',
      'org.apache.zookeeper.server.ZooKeeperServerMain',
      config,
    ],
    port,
  );
  // A session that is opened while it is still starting never gets an answer.
  await eventually(async () => {
    const socket = connect({ port, host: '127.0.0.1', signal: AbortSignal.timeout(1000) });
    socket.write('srvr');
    expect(await text(socket)).toContain('Mode: standalone');
  });
  const client = zookeeper.createClient(`127.0.0.1:${port}`);
  client.connect();
  await once(client, 'connected');
  onTestFinished(() => client.close());
  const create = promisify(client.create.bind(client));
  await create('/mesos');
  await create('/mesos/log_replicas');
  return {
    port,
    remove: promisify(client.remove.bind(client)),
    contend: (prefix, data) =>
      create(`/mesos/${prefix}`, Buffer.from(data), zookeeper.CreateMode.EPHEMERAL_SEQUENTIAL),
  };
}

async function slowProxy(port) {
  const server = createServer((client) => {
    const upstream = connect(port, '127.0.0.1').on('error', () => {});
    client.on('error', () => {}).pipe(upstream);
    upstream.on('data', (chunk) => setTimeout(() => client.write(chunk), 100));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

describeWith(['zkServer.sh'], 'a real ZooKeeper', () => {
  it('leads a warm function to each new leader, past a dead server and a slow one', async () => {
    const [zk, cluster] = [await startZooKeeper(), await startCluster()];
    await cluster.addApp('/web', { PACER_MAX: '50', PACER_MEMORY: '50%' }, { memory: 0.5 });
    const masters = [
      await serve(cluster.handleMaster),
      await serve(cluster.handleMaster),
      await serve(cluster.handleMaster),
    ];
    const json = ({ port }) =>
      JSON.stringify({
        ip: 16_777_343,
        port,
        address: { ip: '127.0.0.1', hostname: 'master.invalid', port },
      });
    const protobuf = ({ address }) =>
      `\n\x02id"${String.fromCharCode(7 + address.length)}master@${address}2\x060.23.0`;
    const nodes = [
      await zk.contend('json.info_', json(masters[0])),
      await zk.contend('json.info_', json(masters[1])),
      await zk.contend('info_', protobuf(masters[2])),
    ];
    const MESOS_URL = `zk://127.0.0.1:${await freePort()},127.0.0.1:${await slowProxy(zk.port)},127.0.0.1:${zk.port}/mesos`;
    // Without the room check, a pass makes exactly one request to the master.
    const aws = await startFunctions({
      MARATHON_URL: cluster.marathon.url,
      MESOS_URL,
      PACER_CHECK_ROOM: 'false',
    });

    for (const [leader, node] of nodes.entries()) {
      expect((await aws.invoke('collect', SCHEDULED)).apps[0].signals[1].measured).toBe(10);
      expect(masters.map(({ requests }) => requests.length)).toEqual(
        masters.map((_, index) => Number(index <= leader)),
      );
      await zk.remove(node);
      await new Promise((done) => setTimeout(done, 300));
    }
    expect((await cluster.run('', { MESOS_URL })).apps[0].reasons[0].text).toContain(
      'no master is registered',
    );
    expect(
      (await cluster.run('', { MESOS_URL: `${MESOS_URL}x` })).apps[0].reasons[0].text,
    ).toContain('no such path');
  }, 120_000);
});

describeWith(['zkServer.sh', 'openssl'], 'zk+https://', () => {
  it('reaches a master and an agent whose certificates name their hosts', async () => {
    const zk = await startZooKeeper();
    const [masters, agents] = [certificateFor('DNS:m.invalid'), certificateFor('DNS:a.invalid')];
    const agent = await serve(() => ({ 'slave/cpus_total': 4 }), agents);
    const slaves = [{ id: 'S0', hostname: 'a.invalid', pid: `slave(1)@${agent.address}` }];
    const { port } = await serve(() => ({ slaves }), masters);
    const address = { ip: '127.0.0.1', hostname: 'm.invalid', port };
    await zk.contend('json.info_', JSON.stringify({ address }));
    const { json } = await pacer('agents --json', {
      MESOS_URL: `zk+https://127.0.0.1:${zk.port}/mesos`,
      PACER_CREDENTIALS: JSON.stringify({ ca: masters.cert + agents.cert }),
    });
    expect(json().agents).toMatchObject([{ metrics: { 'slave/cpus_total': 4 } }]);
  });
});
