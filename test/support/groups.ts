import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';
import { AutoScaling, ipOf } from '../model/auto-scaling.js';
import { answerAutoScaling } from '../model/auto-scaling-api.js';
import { reply, serve } from './servers.js';

/** The groups' model on loopback. Pacer reaches it with `env`. */
export async function startGroups(model, fields = {}) {
  const groups = new AutoScaling(model, fields);
  const server = await serve(async ({ body }) => reply(...(await answerAutoScaling(groups, body))));
  const env = { AWS_ENDPOINT_URL_AUTO_SCALING: server.url, AWS_ENDPOINT_URL_EC2: server.url };
  return Object.assign(groups, { server, env });
}

/** Gives the cluster one group. Its agents have these `resources`, answer at their addresses, and report no task. */
export async function addGroupTo({ model }, fields, resources = {}) {
  const ports = new Map();
  // An address is taken until its machine has shut down, so there are more than the group's maximum.
  for (let host = 0; host < 2 * fields.max; host++) {
    const server = createServer(({ url }, response) =>
      response.end(url.includes('statistics') ? '[]' : '{}'),
    );
    await once(server.listen(0, ipOf(host)), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    ports.set(ipOf(host), server.address().port);
  }
  const groups = await startGroups(model);
  const agent = ({ privateIp }) => ({
    address: `${privateIp}:${ports.get(privateIp)}`,
    ...resources,
  });
  groups.addGroup({ ...fields, agent });
  return groups;
}
