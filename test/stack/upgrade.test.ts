import { execSync, spawnSync } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import {
  CloudFormationClient,
  CreateStackCommand,
  DescribeStackResourcesCommand,
  UpdateStackCommand,
} from '@aws-sdk/client-cloudformation';
import { expect, it } from 'vitest';
import { launch, pacer } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { useMoto } from '../support/moto.js';
import { describeWith } from '../support/needs.js';
import { tempDir } from '../support/servers.js';
import { packageStack } from '../support/stack.js';

const RELEASE = '4e33e56';
const hasRelease = spawnSync('git', ['cat-file', '-e', RELEASE]).status === 0;

/** Builds the release from git, and gives its template and its command. */
async function buildRelease(env) {
  const cwd = tempDir();
  execSync(`git archive ${RELEASE} | tar -x -C "${cwd}"`);
  symlinkSync(resolve('node_modules'), `${cwd}/node_modules`);
  async function node(args, more) {
    const result = await launch(process.execPath, args, { cwd, env: { ...env, ...more } }).done;
    expect(result.code, result.stdout + result.stderr).toBe(0);
    return result;
  }
  await node(['scripts/build.js']);
  await node(['node_modules/.bin/serverless', 'package', '--stage', 'test'], { HOME: tempDir() });
  const path = `${cwd}/.serverless/cloudformation-template-update-stack.json`;
  return {
    template: JSON.parse(readFileSync(path, 'utf8')),
    pacer: (words, more) => node(['dist/cli/pacer.js', ...words.split(' ')], more),
  };
}

describeWith(['moto_server'], `an upgrade from ${RELEASE}, on moto`, () => {
  // No zip is uploaded, since moto can't run one.
  const endpoint = useMoto({ VALIDATE_LAMBDA_S3: 'false' });

  it.skipIf(!hasRelease)(
    'keeps the table, topics and functions, and --stage reads all that was stored',
    async () => {
      const cluster = await startCluster();
      await cluster.addApp('/shop/web', HTTP_APP, { http: 0.97 });
      const aws = { AWS_ENDPOINT_URL: endpoint() };
      const env = { ...aws, MARATHON_URL: cluster.marathon.url };
      const [old, { template }] = await Promise.all([buildRelease(env), packageStack(env)]);

      const cloudFormation = new CloudFormationClient({ endpoint: endpoint() });
      const StackName = 'pacer-test';
      const deploy = (Command, body) =>
        cloudFormation.send(
          new Command({
            StackName,
            TemplateBody: JSON.stringify(body),
            Capabilities: ['CAPABILITY_NAMED_IAM'],
          }),
        );
      async function keptResources() {
        const { StackResources } = await cloudFormation.send(
          new DescribeStackResourcesCommand({ StackName }),
        );
        return Object.fromEntries(
          StackResources.filter(({ ResourceType }) =>
            /::(Table|Topic|Function)$/.test(ResourceType),
          ).map((resource) => [resource.LogicalResourceId, resource.PhysicalResourceId]),
        );
      }
      await deploy(CreateStackCommand, old.template);
      const before = await keptResources();
      expect(Object.keys(before)).toHaveLength(8);

      const table = { PACER_TABLE: before.Table };
      await old.pacer('set /shop/* max=12 down_window=10m', table);
      await old.pacer('pause --only in --reason launch', table);
      await old.pacer('run', table);
      await old.pacer('run', table);
      const READS = ['export --json', 'history /shop/web --json', 'status --json'];
      const stored = await Promise.all(READS.map((words) => old.pacer(words, table)));

      // moto can't update a table or a log group, so what has the same properties keeps its definition.
      function update(from, to) {
        expect(to.Resources.Table.Properties).toEqual(from.Resources.Table.Properties);
        for (const [id, resource] of Object.entries(from.Resources)) {
          if (isDeepStrictEqual(to.Resources[id]?.Properties, resource.Properties)) {
            to.Resources[id] = resource;
          }
        }
        return deploy(UpdateStackCommand, to);
      }
      await update(old.template, template);
      const after = await keptResources();
      expect(after).toEqual(before);
      await update(
        template,
        (await packageStack({ ...env, PACER_AGENT_GROUPS: 'agents' })).template,
      );
      expect(await keptResources()).toEqual({ ...before, PoolLambdaFunction: 'pacer-test-pool' });

      const asked = cluster.marathon.requests.length;
      const onStage = async (words) => (await pacer(`--stage test ${words}`, aws)).json();
      const [settings, history, status] = await Promise.all(READS.map(onStage));
      expect([settings, history, status]).toMatchObject(stored.map(({ json }) => json()));
      expect(settings.apps).toEqual({ '/shop/*': { max: 12, down_window: '10m' } });
      expect([history.points.length, history.changes.length]).toEqual([2, 3]);
      expect(status.pauses).toMatchObject([{ direction: 'in', reason: 'launch' }]);
      expect((await onStage('report --json')).apps).toMatchObject([{ id: '/shop/web' }]);
      expect(cluster.marathon.requests).toHaveLength(asked);

      await cluster.run('', { ...aws, ...table });
      expect((await onStage('history /shop/web --json')).points).toHaveLength(3);
    },
    240_000,
  );
});
