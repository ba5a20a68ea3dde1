import { once } from 'node:events';
import { Server } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { CreateTableCommand, DescribeTableCommand } from '@aws-sdk/client-dynamodb';
import dynalite from 'dynalite';
import { onTestFinished } from 'vitest';
import { callsOver, DynamoStore, dynamoClient } from '../../lib/store/dynamo.js';

export async function startDynalite() {
  const server = dynalite({ createTableMs: 0 });
  // Dynalite throws, outside any test, when a client is killed in mid-request.
  server.on('request', (request) => request.removeAllListeners('error').on('error', () => {}));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    // Its own close() shuts the database too, and a request that is still at work then throws.
    Server.prototype.close.call(server);
    server.closeAllConnections();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

export async function createTable(client, TableName) {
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
  const describe = () => client.send(new DescribeTableCommand({ TableName }));
  while ((await describe()).Table.TableStatus !== 'ACTIVE') await sleep(2);
}

/** A new table at this endpoint, and the variables that point Pacer at it. */
export async function newTable(endpoint) {
  const client = dynamoClient({ endpoint });
  const name = `pacer-${crypto.randomUUID()}`;
  await createTable(client, name);
  const store = new DynamoStore(name, callsOver(client));
  return { client, name, store, env: { PACER_TABLE: name, AWS_ENDPOINT_URL_DYNAMODB: endpoint } };
}
