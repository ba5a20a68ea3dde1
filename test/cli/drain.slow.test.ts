import { expect, it } from 'vitest';
import { spawnPacer } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { SCHEDULED } from '../support/lambda/aws.js';
import { startFunctions } from '../support/stack.js';
import { startLaptop } from '../support/stage.js';

it('drains and undrains an agent of a stage, from a laptop that has no way to the cluster', async () => {
  const cluster = await startCluster({ version: '1.10', agents: [{ cpus: 8 }] });
  const labels = { PACER_MOVE: 'true', PACER_WARMUP: '0s' };
  const { app } = await cluster.addApp('/web', labels, { instances: 2 });
  const [agent] = cluster.model.agents;
  cluster.model.addAgent({ cpus: 8 });
  const aws = await startFunctions({ MARATHON_URL: cluster.marathon.url });
  const { env } = await startLaptop(aws);
  async function pacer(args) {
    const { code, stdout, stderr } = await spawnPacer(args, env).done;
    expect(code, stderr).toBe(0);
    return stdout;
  }

  expect(await pacer('drain agent-0')).toContain('moves 2 of the tasks of /web');
  for (let pass = 0; pass < 4; pass++) await aws.invoke('collect', SCHEDULED);
  expect(await pacer('status')).toContain('agent-0.invalid is drained and empty');
  expect(app.tasks.map(({ slaveId }) => slaveId)).toEqual(['agent-1', 'agent-1']);

  await pacer('undrain agent-0.invalid');
  await aws.invoke('collect', SCHEDULED);
  expect(agent.deactivated).toBe(false);
}, 120_000);
