import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { secretIdOf } from '../../lib/config/secret-id.js';
import { secretStatements } from '../../stack/policies.js';
import { queriesOf, seriesOf } from '../support/cloudwatch.js';
import { startCluster } from '../support/cluster.js';
import { SCHEDULED, STACK, TABLE } from '../support/lambda/aws.js';
import { serve, tempDir } from '../support/servers.js';
import { packageStack, resourcesOf, startFunctions } from '../support/stack.js';

let packaged;
const plainTemplate = async () => {
  packaged ??= await packageStack({ MARATHON_URL: 'http://127.0.0.1:1' });
  return packaged.template;
};

describe('the template, from MARATHON_URL alone', () => {
  it('keeps its table, and never retries late', async () => {
    const template = await plainTemplate();
    expect(template.Resources.Table).toMatchObject({
      DeletionPolicy: 'RetainExceptOnCreate',
      Properties: {
        BillingMode: 'PAY_PER_REQUEST',
        TimeToLiveSpecification: { AttributeName: 'expiresAt', Enabled: true },
        PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
      },
    });
    const noRetry = { MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60 };
    const rules = resourcesOf(template, 'AWS::Events::Rule');
    expect(rules).toMatchObject(
      Array(2).fill({ ScheduleExpression: 'rate(1 minute)', Targets: [{ RetryPolicy: noRetry }] }),
    );
    expect(resourcesOf(template, 'AWS::Lambda::EventInvokeConfig')).toMatchObject(
      rules.map(() => noRetry),
    );
    expect(
      new Set(resourcesOf(template, 'AWS::Logs::LogGroup').map((group) => group.RetentionInDays)),
    ).toEqual(new Set([30]));
  });
});

it.each([
  [{}, [], 'set MARATHON_URL'],
  [{ MARATHON_URL: 'm.invalid' }, ['--param', 'subnet=subnet-1'], 'use subnets'],
  [{ MARATHON_URL: 'm.invalid', PACER_SHADWO: 'true' }, [], 'did you mean PACER_SHADOW?'],
  [{ MARATHON_URL: `m.invalid/${'x'.repeat(4000)}` }, [], "over Lambda's limit"],
])('packaging refuses wrong input %#', async (env, args, message) => {
  await expect(packageStack(env, args)).rejects.toThrow(message);
});

it("deploys a stage's file as it is written, or not at all", async () => {
  const packageWith = (url, env) =>
    packageStack(env, [], 'prod', { '.env.prod': `MARATHON_URL=${url}\r\n` });
  await expect(packageWith('prod.invalid', { MARATHON_URL: 'test.invalid' })).rejects.toThrow(
    'unset it in your shell',
  );
  await expect(packageWith('ops:pa$sword@prod.invalid', {})).rejects.toThrow(
    'write a $ in it as \\$',
  );
  const withPassword = `ops:$\{PW}@prod.invalid`;
  await expect(
    packageWith(withPassword, { PW: 'x', MARATHON_URL: 'test.invalid' }),
  ).rejects.toThrow('unset it in your shell');
  await expect(packageWith(`${withPassword}\nPACER_DRY_RUN=true`, { PW: 'x' })).rejects.toThrow(
    'PACER_DRY_RUN in .env.',
  );
  const { template } = await packageWith('ops:pa\\$sword@prod.invalid', {});
  expect(resourcesOf(template, 'AWS::Lambda::Function')[0].Environment.Variables.MARATHON_URL).toBe(
    'ops:pa$sword@prod.invalid',
  );
}, 180_000);

it('lets a role read a secret whose ARN was given without its random ending', () => {
  const id = 'arn:aws:secretsmanager:us-east-1:123456789012:secret:pacer/prod';
  expect(secretStatements(secretIdOf(id), [])[0].Resource).toEqual([id, `${id}-??????`]);
});

describe('the bundles, run as the template configures them', () => {
  function watchedMetrics(template) {
    const { widgets } = JSON.parse(template.Resources.Dashboard.Properties.DashboardBody);
    return [
      ...resourcesOf(template, 'AWS::CloudWatch::Alarm')
        .flatMap(queriesOf)
        .map(({ MetricStat }) => seriesOf(template, MetricStat.Metric)),
      ...widgets
        .flatMap(({ properties }) => properties.metrics ?? [])
        .map((parts) => parts.join(' ')),
    ];
  }

  it('log an unexpected error with its line in the source', async () => {
    const { dir, template } = await packageStack({ MARATHON_URL: 'http://127.0.0.1:1' });
    const root = tempDir();
    for (const name of ['collect', 'probe', 'scale', 'monitor']) {
      execFileSync('unzip', ['-qo', join(dir, `${name}.zip`), '-d', root]);
      expect(existsSync(join(root, `dist/functions/${name}.mjs.map`)), name).toBe(true);
    }
    const { Handler, Environment } = template.Resources.ProbeLambdaFunction.Properties;
    const aws = await startFunctions({}, () => Environment.Variables);
    aws.bundleOf = () => join(root, Handler.replace(/handler$/, 'mjs'));

    await expect(aws.invoke('probe', { gzip: btoa('not gzip') })).rejects.toThrow('header check');
    const [{ level, stack }] = aws.logs();
    expect(level).toBe('ERROR');
    const [, file, line, column] = /\((lib\/\S+\.ts):(\d+):(\d+)\)/.exec(stack);
    const source = readFileSync(file, 'utf8').split('\n')[line - 1];
    expect(source.slice(column - 1)).toMatch(/^gunzipSync\(/);
  });

  it('emit every metric that an alarm or the dashboard names', async () => {
    const cluster = await startCluster({ agents: 301 });
    // Enough tasks for probe calls, and for a second page of snapshots.
    await cluster.addApp('/big', { PACER_MAX: '5000' }, { instances: 2100 });
    await cluster.addApp(
      '/web',
      { PACER_MAX: '900', PACER_HTTP: '80%' },
      { instances: 310, http: 0.96 },
    );

    await cluster.addApp('/worker', { PACER_MAX: '9', PACER_SQS: '10', PACER_SQS_QUEUE: 'jobs' });

    const { template } = await packageStack({
      MARATHON_URL: cluster.marathon.url,
      PACER_CREDENTIALS: 'pacer/login',
    });
    const functions = resourcesOf(template, 'AWS::Lambda::Function');
    const names = functions.map(({ FunctionName }) => FunctionName.replace(`${STACK}-`, ''));
    const aws = await startFunctions({}, (name) => {
      const variables = Object.entries(functions[names.indexOf(name)].Environment.Variables);
      return Object.fromEntries(
        variables.map(([key, value]) => [key, value.Ref === 'Table' ? TABLE : value]),
      );
    });
    aws.secrets['pacer/login'] = { webhook: (await serve(() => 'ok')).url };
    const keys =
      'elected slaves_active slaves_inactive cpus_percent mem_percent disk_percent tasks_running tasks_unreachable tasks_failed tasks_finished tasks_killed tasks_lost';
    cluster.metrics = Object.fromEntries(keys.split(' ').map((key) => [`master/${key}`, 1]));
    for (const name of ['collect', 'monitor', 'collect', 'monitor']) {
      await aws.invoke(name, SCHEDULED);
    }

    const emitted = [
      ...aws
        .metrics()
        .map(({ namespace, name, dimensions }) =>
          [namespace, name, ...Object.entries(dimensions).flat()].join(' '),
        ),
      ...functions.map(({ FunctionName }) => `AWS/Lambda Errors FunctionName ${FunctionName}`),
    ];
    expect(watchedMetrics(template).length).toBeGreaterThan(20);
    expect(watchedMetrics(template).filter((metric) => !emitted.includes(metric))).toEqual([]);
  }, 120_000);
});
