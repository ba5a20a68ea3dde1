import { expect, it } from 'vitest';
import { HTTP_APP, startCluster } from '../../support/cluster.js';
import { SCHEDULED } from '../../support/lambda/aws.js';
import { startFunctions } from '../../support/stack.js';
import { startLaptop } from '../../support/stage.js';

const TEN_AGENTS = { agents: Array(10).fill({ cpus: 32, mem: 262_144 }) };

it("checks a stage's edit against the need and the room", async () => {
  const cluster = await startCluster(TEN_AGENTS);
  await cluster.addApp('/web', { ...HTTP_APP, PACER_MAX: '999' }, { instances: 7, cpus: 1 });
  const aws = await startFunctions({ MARATHON_URL: cluster.marathon.url });
  const { pacer } = await startLaptop(aws);
  await aws.invoke('collect', SCHEDULED);
  expect((await pacer('set /web max=2 --dry-run')).stderr).toContain('needed 7');
  expect((await pacer('set /web min=500 --json')).json().counts).toMatchObject([
    { to: 500, room: 320 },
  ]);
});
