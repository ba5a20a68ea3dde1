import { once } from 'node:events';
import dynalite from 'dynalite';
import { onTestFinished } from 'vitest';
import { dynamoClient } from '../../lib/store/dynamo.js';
import { createTable } from '../../lib/store/embedded/server.js';

export async function startDynalite() {
  const server = dynalite({ createTableMs: 0 });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

/** A new table at this endpoint, and the variables that point Pacer at it. */
export async function newTable(endpoint) {
  const client = dynamoClient({ endpoint });
  const name = `pacer-${crypto.randomUUID()}`;
  await createTable(client, name);
  return { client, name, env: { PACER_TABLE: name, AWS_ENDPOINT_URL_DYNAMODB: endpoint } };
}
