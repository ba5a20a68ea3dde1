import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { pacer } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { SCHEDULED, TABLE } from '../support/lambda/aws.js';
import { inProcessPacer } from '../support/pass.js';
import { eventually, reply } from '../support/servers.js';
import { startServing } from '../support/serving.js';
import { startFunctions } from '../support/stack.js';

const NOTICE = 'Shadow: the deployed Pacer has PACER_SHADOW';

/** An overloaded app, a deployed Pacer, and a shell that shares its table. */
async function deploy(variables) {
  const cluster = await startCluster();
  await cluster.addApp('/web', HTTP_APP, { http: 0.96 });
  const MARATHON_URL = cluster.marathon.url;
  const deployed = { MARATHON_URL, ...variables };
  const aws = await startFunctions(deployed);
  const env = { MARATHON_URL, PACER_TABLE: TABLE, AWS_ENDPOINT_URL: aws.url };
  return {
    cluster,
    aws,
    env,
    scheduled: () => aws.invoke('collect', SCHEDULED),
    shell: (args) => pacer(args, env),
    redeploy(changes) {
      Object.assign(deployed, changes);
      aws.restart();
    },
  };
}

describe('while the scheduled passes have PACER_SHADOW', () => {
  it('a shell scales nothing, however often it runs, and says why', async () => {
    const { cluster, scheduled, shell } = await deploy({ PACER_SHADOW: 'true' });
    await scheduled();

    expect((await shell('run')).stdout).toContain(NOTICE);
    expect((await shell('run --app /web --json')).json()).toMatchObject({
      inheritsShadow: true,
      apps: [{ outcome: 'would-scale', to: 12 }],
    });
    expect(cluster.writes()).toEqual([]);

    expect((await shell('status')).stdout).toContain(NOTICE);
    expect((await shell('status --json')).json().shadow).toBe(true);
    const { stdout } = await shell('explain /web');
    expect(stdout).toContain(NOTICE);
    expect(stdout).toMatch(/shadow +true +PACER_SHADOW, as deployed/);
  });

  it('so does serve --run, until a live pass ends the shadow', async () => {
    const { cluster, env, scheduled, redeploy } = await deploy({ PACER_SHADOW: 'true' });
    await scheduled();
    const { get, output } = await startServing(['serve', '--run'], {
      ...env,
      PACER_INTERVAL: '3s',
    });
    await eventually(() => expect(output.stdout).toContain('/web: would scale from 10 to 12'));
    expect(output.stdout).toContain(NOTICE);
    expect((await get('')).text).toContain(NOTICE);
    expect(cluster.writes()).toEqual([]);

    redeploy({ PACER_SHADOW: 'false' });
    await scheduled();
    await eventually(() => expect(output.stdout).toContain('shadow is over'));
    expect((await get('')).text).not.toContain(NOTICE);
    expect(cluster.writes()[0]).toBe('PUT /v2/apps/web {"instances":12}');
  });

  it('it holds though they fail', async () => {
    const { cluster, scheduled, shell } = await deploy({ PACER_SHADOW: 'true' });
    cluster.intercept = () => reply(503);
    await expect(scheduled()).rejects.toThrow('503');
    cluster.intercept = () => undefined;
    expect((await shell('run --json')).json().apps[0].outcome).toBe('would-scale');
  });

  it("it holds though the shell's clock is slow", async () => {
    const { aws, scheduled, shell } = await deploy({ PACER_SHADOW: 'true' });
    aws.clockAhead = 600_000;
    await scheduled();
    expect((await shell('run --json')).json().apps[0].outcome).toBe('would-scale');
  });

  it("it ends three intervals after their last one, which no shell's pass puts off", async () => {
    const { aws, env, scheduled } = await deploy({ PACER_SHADOW: 'true' });
    await scheduled();
    vi.stubEnv('AWS_ENDPOINT_URL', aws.url);
    onTestFinished(() => void vi.unstubAllEnvs());
    const plain = await inProcessPacer(env);
    const shadowed = await inProcessPacer({ ...env, PACER_SHADOW: 'true' });

    expect((await plain.passIn(120)).outcome).toBe('would-scale');
    expect((await shadowed.passIn(140)).outcome).toBe('would-scale');
    expect((await plain.passIn(65)).outcome).toBe('scaled');
  });
});

it("a shell's own --shadow holds for no other pass", async () => {
  const { scheduled, shell } = await deploy({});
  expect((await shell('run --shadow --json')).json().apps[0].outcome).toBe('would-scale');
  expect((await shell('status --json')).json()).not.toHaveProperty('shadow');
  expect((await shell('run --json')).json().apps[0].outcome).toBe('scaled');

  await shell('run --shadow');
  expect((await scheduled()).apps[0].outcome).toBe('scaled');
});
