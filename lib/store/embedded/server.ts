import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  CreateTableCommand,
  DescribeTableCommand,
  type DynamoDBClient,
} from '@aws-sdk/client-dynamodb';
import { codeOf } from '../../base/errors.js';
import { createDynalite } from './disk-errors.js';
import { clientFor } from './socket.js';

export const TABLE_NAME = 'pacer';

export type Stop = () => Promise<void>;

/** Serves the folder's data on the socket. Returns undefined if another process has the lock. */
export async function serveIfFree(
  dir: string,
  socket: string,
  onDiskError: () => void,
): Promise<Stop | undefined> {
  const unlock = await lock(join(dir, 'lock'));
  if (!unlock) return undefined;
  try {
    const data = join(dir, 'data');
    if (!existsSync(data)) await createData(data, `${socket}0`);
    // Open the data once ourselves. If it is damaged, dynalite would throw later, where we can't
    // catch the error.
    await (await lock(data))?.();
    const stop = await serve(data, socket, onDiskError);
    return () => stop().finally(unlock);
  } catch (error) {
    await unlock();
    throw error;
  }
}

/**
 * Opens a LevelDB, or returns undefined if another process has it open. An empty LevelDB makes a
 * good lock, because the system releases it even if its holder is killed.
 */
async function lock(path: string): Promise<Stop | undefined> {
  // Once it is bundled, this CommonJS package has only a default export.
  const { ClassicLevel } = (await import('classic-level')).default;
  const level = new ClassicLevel(path);
  try {
    await level.open();
    return () => level.close();
  } catch (error) {
    if (codeOf((error as Error).cause) === 'LEVEL_LOCKED') return undefined;
    throw (error as Error).cause ?? error;
  }
}

/**
 * Creates the table in a temporary folder and then renames it. Otherwise a kill halfway would leave
 * the table in the CREATING state for ever.
 */
async function createData(data: string, privateSocket: string): Promise<void> {
  const temporary = `${data}.new`;
  await rm(temporary, { recursive: true, force: true });
  const stop = await serve(temporary, privateSocket);
  const client = clientFor(privateSocket);
  try {
    await createTable(client, TABLE_NAME);
  } finally {
    client.destroy();
    await stop();
  }
  await rename(temporary, data);
}

export async function createTable(client: DynamoDBClient, TableName: string): Promise<void> {
  await client.send(
    new CreateTableCommand({
      TableName,
      BillingMode: 'PAY_PER_REQUEST',
      AttributeDefinitions: ['pk', 'sk'].map((AttributeName) => ({
        AttributeName,
        AttributeType: 'S',
      })),
      KeySchema: [
        { AttributeName: 'pk', KeyType: 'HASH' },
        { AttributeName: 'sk', KeyType: 'RANGE' },
      ],
    }),
  );
  while (
    (await client.send(new DescribeTableCommand({ TableName }))).Table?.TableStatus !== 'ACTIVE'
  ) {
    await sleep(2);
  }
}

/** With no `path`, the data lives in memory. */
export async function serve(
  path: string | undefined,
  socket: string,
  onDiskError = (): void => {},
): Promise<Stop> {
  const server = await createDynalite(path, onDiskError);
  server.on('request', (request, response) => {
    // dynalite throws when a client dies in mid-request, which would take this process with it.
    request.removeAllListeners('error').on('error', () => {});
    if (!server.listening) response.setHeader('connection', 'close');
  });
  await rm(socket, { force: true });
  await once(server.listen(socket), 'listening');

  return async () => {
    const closed = new Promise((resolve) => server.close(resolve));
    const dropIdle = setInterval(() => server.closeIdleConnections(), 10);
    const dropAll = setTimeout(() => server.closeAllConnections(), 2000);
    await closed;
    clearInterval(dropIdle);
    clearTimeout(dropAll);
  };
}
