import { describe, expect, it } from 'vitest';
import { startCluster } from '../support/cluster.js';
import { startGroups } from '../support/groups.js';
import { eventually, serve } from '../support/servers.js';
import { startServing } from '../support/serving.js';

async function servePool(more = {}) {
  const cluster = await startCluster({ version: '1.10', agents: [] });
  const aws = await startGroups(cluster.model);
  aws.addGroup({ size: 1, max: 2, agent: { cpus: 4.5 } });
  await cluster.addApp('/batch', {}, { instances: 11, cpus: 1 });
  const [webhook, ofTeam] = await Promise.all([0, 1].map(() => serve(() => ({}))));
  const start = () =>
    startServing(['serve', '--run'], {
      ...cluster.env,
      ...aws.env,
      PACER_INTERVAL: '2s',
      PACER_AGENT_GROUPS: 'agents',
      PACER_WEBHOOK_URL: webhook.url,
      PACER_CREDENTIALS: JSON.stringify({ webhooks: { shop: ofTeam.url } }),
      ...more,
    });
  return { cluster, aws, webhook, ofTeam, start };
}

describe('the pool of serve --run', () => {
  it('says what it did and what it lacks, in the log, the webhook, status and the metrics', async () => {
    const { cluster, webhook, ofTeam, start } = await servePool({ PACER_AGENT_SCALING: 'grow' });
    const { output, get } = await start();
    const grew = 'Grew agents from 1 to 2 machines: /batch has 7 waiting.';
    const posted = () => webhook.requests.map(({ body }) => JSON.parse(body).text).join('\n');
    await eventually(() => expect(posted()).toContain('but its maximum is 2'));
    expect(posted()).toContain(grew);
    expect(ofTeam.requests.map(({ body }) => body).join()).not.toContain('Pool:');
    expect(output.stdout).toContain(`Pool: ${grew}`);
    const { text } = await get('metrics');
    expect(text).toContain('pacer_pool_trouble{trouble="at-max"} 1');
    expect(text).toContain('pacer_pool_coming{group="agents"} 1');
    expect((await cluster.pacer('status')).stdout).toContain(grew);
    const { code, stdout } = await cluster.pacer('status --trouble');
    expect([code, stdout]).toEqual([1, expect.stringContaining('! agents lacks')]);
  });

  it('holds up no pass while AWS does not answer', async () => {
    const { cluster, aws, start } = await servePool();
    let resolve;
    const promise = new Promise((given) => {
      resolve = given;
    });
    const { describe } = aws;
    aws.describe = (names) => promise.then(() => describe.call(aws, names));
    const { output } = await start();
    await eventually(() => expect(aws.server.requests).not.toEqual([]));
    const { app } = await cluster.addApp('/web', { PACER_MAX: '1' }, { instances: 3, cpus: 0.1 });
    await eventually(() => expect(output.stdout).toContain('/web: scaled'));
    expect([app.instances, aws.server.requests.length]).toEqual([1, 1]);
    resolve();
  });
});
