import { AutoScaling } from '../model/auto-scaling.js';
import { answerAutoScaling } from '../model/auto-scaling-api.js';
import { reply, serve } from './servers.js';

/** The groups' model on loopback. Pacer reaches it with `env`. */
export async function startGroups(model, fields = {}) {
  const groups = new AutoScaling(model, fields);
  const server = await serve(async ({ body }) => reply(...(await answerAutoScaling(groups, body))));
  const env = { AWS_ENDPOINT_URL_AUTO_SCALING: server.url, AWS_ENDPOINT_URL_EC2: server.url };
  return Object.assign(groups, { server, env });
}
