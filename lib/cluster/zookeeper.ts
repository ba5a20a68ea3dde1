import type { Socket } from 'node:net';
import { promisify } from 'node:util';
import zookeeper, { type Client } from 'node-zookeeper-client';
import * as z from 'zod';
import { type Clock, SECOND } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import { tryJson } from '../base/json.js';
import { byText } from '../base/lists.js';
import type { ZooKeeperUrl } from '../config/zookeeper-url.js';
import { hostAndPort } from '../http/request.js';
import type { MesosHost } from './master.js';

const TIMEOUT = 5 * SECOND;
const CONTENDER = /^(json\.)?info_\d{10}$/;

const masterInfoSchema = z.object({
  pid: z.string().optional(),
  hostname: z.string().optional(),
  address: z
    .object({ hostname: z.string().optional(), ip: z.string().optional(), port: z.number() })
    .optional(),
});

/**
 * Finds the leading master. All servers are asked at once, so that a dead one
 * causes no delay.
 */
export async function findLeader(
  { servers, path, login }: ZooKeeperUrl,
  deadline: number,
  clock: Clock,
): Promise<MesosHost> {
  const clients = servers.map((server) =>
    zookeeper.createClient(server, { sessionTimeout: TIMEOUT, retries: 0 }),
  );
  let cancelTimer = (): void => {};
  const timeUp = new Promise<never>((_resolve, reject) => {
    const limit = Math.min(TIMEOUT, deadline - clock.now());
    cancelTimer = clock.after(limit, () => reject(new Error(NO_SERVER)));
  });
  try {
    const client = await Promise.race([
      Promise.any(clients.map((one) => connected(one, login))).catch(noServer),
      timeUp,
    ]);
    return await Promise.race([readLeader(client, path), timeUp]);
  } catch (error) {
    const cause = (error as Error).name === 'NO_NODE' ? 'there is no such path' : messageOf(error);
    throw new Error(`ZooKeeper at zk://${servers.join(',')}${path}: ${cause}`);
  } finally {
    cancelTimer();
    clients.forEach(disconnect);
  }
}

const NO_SERVER = 'no server answered';
const noServer = (): Promise<never> => Promise.reject(new Error(NO_SERVER));

type ConnectionManager = { connect(): void; socket?: Socket };

/**
 * The library has no public way to stop reconnecting or to abandon a handshake, so we use its
 * connection manager.
 */
const connectionManagerOf = (client: Client): ConnectionManager =>
  (client as Client & { connectionManager: ConnectionManager }).connectionManager;

function connected(client: Client, login: string | undefined): Promise<Client> {
  if (login) client.addAuthInfo('digest', Buffer.from(login));
  client.connect();
  return new Promise((resolve, reject) => {
    client.once('connected', () => resolve(client));
    connectionManagerOf(client).connect = reject;
  });
}

/**
 * Calling `close` during the handshake makes the library misread the server's greeting and throw
 * where we can't catch it. In that state we destroy the socket instead.
 */
function disconnect(client: Client): void {
  if (client.getState() === zookeeper.State.SYNC_CONNECTED) client.close();
  else connectionManagerOf(client).socket?.destroy();
}

async function readLeader(client: Client, path: string): Promise<MesosHost> {
  const children = await promisify<string[]>((done) => client.getChildren(path, done as never))();
  // The contender with the lowest sequence number leads.
  const [leader] = children
    .filter((name) => CONTENDER.test(name))
    .sort((a, b) => byText(a.slice(-10), b.slice(-10)));
  if (!leader) throw new Error('no master is registered there');

  const data = await promisify<Buffer | undefined>((done) =>
    client.getData(`${path}/${leader}`, done as never),
  )();
  const { address, hostname }: Partial<MesosHost> =
    data && leader.startsWith('json.')
      ? hostInJson(data)
      : { address: data && addressInProtobuf(data) };
  if (!address) throw new Error(`${leader} names no master`);
  return { address, hostname };
}

function hostInJson(data: Buffer): Partial<MesosHost> {
  const { address, pid, hostname } =
    masterInfoSchema.safeParse(tryJson(data.toString())).data ?? {};
  const host = address?.ip ?? address?.hostname;
  return {
    address: address && host ? hostAndPort(host, address.port) : pid?.split('@')[1],
    hostname: address?.hostname ?? hostname,
  };
}

/** Before Mesos 0.24 the node is a protobuf, in which the pid's length is the byte before it. */
function addressInProtobuf(data: Buffer): string | undefined {
  const start = data.indexOf('master@');
  return start > 0
    ? data.toString('utf8', start, start + data.readUInt8(start - 1)).split('@')[1]
    : undefined;
}
