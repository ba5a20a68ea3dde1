import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import {
  CloudFormationClient,
  DescribeStacksCommand,
  GetTemplateCommand,
} from '@aws-sdk/client-cloudformation';
import { ListTablesCommand } from '@aws-sdk/client-dynamodb';
import { LambdaClient, ListFunctionsCommand } from '@aws-sdk/client-lambda';
import { ListBucketsCommand, S3Client } from '@aws-sdk/client-s3';
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { describe, expect, it, onTestFinished } from 'vitest';
import { dynamoClient } from '../../lib/store/dynamo.js';
import { dynamoContract } from '../store/contract.js';
import { launch } from '../support/cli.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { useMoto } from '../support/moto.js';
import { describeWith, findProgram } from '../support/needs.js';
import { copyProject, framework, packageStack, resourcesOf } from '../support/stack.js';

/** moto can't protect a stack, and takes a template of any size in a request. This adds both. */
async function inFrontOf(moto) {
  const front = { protections: 0 };
  const server = createServer(async (incoming, response) => {
    const { url, method, headers } = incoming;
    const body = await buffer(incoming);
    const form = new URLSearchParams(method === 'POST' ? body.toString() : '');
    if (form.get('Action') === 'UpdateTerminationProtection') {
      front.protections++;
      response.end(
        '<UpdateTerminationProtectionResponse><UpdateTerminationProtectionResult/></UpdateTerminationProtectionResponse>',
      );
    } else if (form.get('TemplateBody')?.length > 51_200) {
      const error = '<Code>ValidationError</Code><Message>TemplateBody is too long</Message>';
      response.writeHead(400).end(`<ErrorResponse><Error>${error}</Error></ErrorResponse>`);
    } else {
      const { expect: _, ...rest } = headers;
      request(moto + url, { method, headers: rest }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      ).end(body);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(front, { url: `http://127.0.0.1:${server.address().port}` });
}

describeWith(['moto_server'], 'on moto', () => {
  const endpoint = useMoto();

  describe('the store', () => dynamoContract(endpoint));

  it('the stack deploys, and a pass works on its table', async () => {
    const cluster = await startCluster();
    await cluster.addApp('/web', HTTP_APP, { http: 0.97 });
    const env = {
      MARATHON_URL: cluster.marathon.url,
      AWS_ENDPOINT_URL: endpoint(),
      PACER_CREDENTIALS: '/pacer/login',
    };
    const { code, stdout, stderr } = await framework(['deploy', '--stage', 'moto'], env);
    expect(code, stdout + stderr).toBe(0);
    expect(stderr).toContain('account 123456789012, stage moto, region us-east-1, LIVE');

    const { Functions } = await new LambdaClient({ endpoint: endpoint() }).send(
      new ListFunctionsCommand(),
    );
    expect(Functions.map(({ FunctionName }) => FunctionName).sort()).toEqual(
      ['collect', 'inspect', 'monitor', 'probe', 'scale'].map((name) => `pacer-moto-${name}`),
    );
    const { TableNames } = await dynamoClient({ endpoint: endpoint() }).send(
      new ListTablesCommand(),
    );
    const PACER_TABLE = TableNames.find((name) => name.startsWith('pacer-moto'));
    expect((await cluster.run('', { PACER_TABLE, AWS_ENDPOINT_URL: endpoint() })).apps[0].to).toBe(
      13,
    );
  }, 180_000);

  it('a packaged stack deploys to your bucket, with its tags, and says if it is in shadow', async () => {
    await fetch(`${endpoint()}/acme-deployments`, { method: 'PUT' });
    const env = {
      MARATHON_URL: 'http://127.0.0.1:1',
      AWS_ENDPOINT_URL: endpoint(),
      PACER_TAGS: 'team=web',
      PACER_DEPLOYMENT_BUCKET: 'acme-deployments',
    };
    const [run, flags] = [copyProject(), ['--stage', 'company', '--package', 'built']];
    await run(['package', ...flags], { ...env, PACER_SHADOW: 'true' });
    const { code, stdout, stderr } = await run(['deploy', ...flags], env);
    expect(code, stdout + stderr).toBe(0);
    expect(stderr).toContain('stage company, region us-east-1, in shadow');
    const { Stacks } = await new CloudFormationClient({ endpoint: endpoint() }).send(
      new DescribeStacksCommand({ StackName: 'pacer-company' }),
    );
    expect(Stacks[0].Tags).toContainEqual({ Key: 'team', Value: 'web' });
  }, 180_000);

  it('a running stack moves to a bucket of its own, and to yours', async () => {
    await fetch(`${endpoint()}/acme-moves`, { method: 'PUT' });
    const [front, run] = [await inFrontOf(endpoint()), copyProject()];
    const config = { endpoint: endpoint() };
    async function deploy(PACER_DEPLOYMENT_BUCKET) {
      const { code, stdout, stderr } = await run(['deploy', '--stage', 'moves'], {
        MARATHON_URL: 'http://127.0.0.1:1',
        AWS_ENDPOINT_URL: front.url,
        SLS_AWS_MONITORING_FREQUENCY: '100',
        PACER_DELETION_PROTECTION: 'true',
        // These make the template too long for a request.
        PACER_TAGS: `a=${'a'.repeat(250)},b=${'b'.repeat(250)}`,
        PACER_DEPLOYMENT_BUCKET,
      });
      expect(code, stdout + stderr).toBe(0);
      const { TemplateBody } = await new CloudFormationClient(config).send(
        new GetTemplateCommand({ StackName: 'pacer-moves' }),
      );
      const { Buckets } = await new S3Client(config).send(new ListBucketsCommand());
      return {
        inUse: JSON.parse(TemplateBody).Resources.ScaleLambdaFunction.Properties.Code.S3Bucket,
        own: Buckets.map(({ Name }) => Name).find((name) => name.startsWith('pacer-moves')),
      };
    }

    // It starts in your bucket, because moto can't bring back a resource that it has removed.
    expect(await deploy('acme-moves')).toEqual({ inUse: 'acme-moves', own: undefined });
    const { inUse, own } = await deploy('');
    expect([inUse, own]).toEqual([{ Ref: 'ServerlessDeploymentBucket' }, expect.any(String)]);
    expect(await deploy('acme-moves')).toEqual({ inUse: 'acme-moves', own });
    expect(front.protections).toBe(3);
    expect(await deploy('acme-moves')).toEqual({ inUse: 'acme-moves', own: undefined });
  }, 480_000);

  it('credentials come from Secrets Manager, by name or ARN, and from SSM', async () => {
    const value = JSON.stringify({ marathon: { username: 'pacer', password: 'pw' } });
    const config = { endpoint: endpoint() };
    const { ARN } = await new SecretsManagerClient(config).send(
      new CreateSecretCommand({ Name: 'pacer/prod', SecretString: value }),
    );
    await new SSMClient(config).send(
      new PutParameterCommand({ Name: '/pacer/prod', Value: value, Type: 'SecureString' }),
    );
    const cluster = await startCluster();
    const run = (id) =>
      cluster.pacer('run', { PACER_CREDENTIALS: id, AWS_ENDPOINT_URL: endpoint() });

    for (const id of ['pacer/prod', ARN, '/pacer/prod']) {
      await run(id);
      const sent = cluster.marathon.requests.splice(0).map(({ headers }) => headers.authorization);
      expect(new Set(sent)).toEqual(new Set([`Basic ${btoa('pacer:pw')}`]));
    }
    expect(await run('/missing')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/SSM parameter .* does not exist\n$/),
    });
  });
});

describeWith(['cfn-lint'], 'cfn-lint', () => {
  // conda-forge's launcher names a module that the package lacks.
  const lint = (path) =>
    launch(join(dirname(findProgram('cfn-lint')), 'python'), [
      '-c',
      'from cfnlint.runner import main; main()',
      path,
    ]).done;

  it('passes the plain template', async () => {
    const { path } = await packageStack({ MARATHON_URL: 'http://127.0.0.1:1' });
    expect(await lint(path)).toMatchObject({ code: 0, stdout: '' });
  }, 120_000);

  it('passes the template with every parameter', async () => {
    const parameters = {
      subnets: 'subnet-0123456789abcdef0, subnet-0123456789abcdef1',
      securityGroups: 'sg-0123456789abcdef0',
      pageEmail: 'on-call@example.com',
      logRetentionDays: '7',
      permissionsBoundary: 'boundary',
      tags: 'team=web,env=prod',
      kmsKey: 'arn:aws:kms:us-east-1:123456789012:key/2',
      deletionProtection: 'true',
      deploymentBucket: 'acme-deployments',
      credentialsKey: 'arn:aws:kms:us-east-1:123456789012:key/1',
    };
    const args = Object.entries(parameters).map(([key, value]) => `--param=${key}=${value}`);
    const { path, template } = await packageStack(
      { DCOS_URL: 'dcos.invalid', PACER_CREDENTIALS: 'pacer/prod' },
      args,
    );
    expect(await lint(path)).toMatchObject({ code: 0, stdout: '' });
    for (const { VpcConfig } of resourcesOf(template, 'AWS::Lambda::Function')) {
      expect(VpcConfig.SubnetIds).toHaveLength(2);
    }
    for (const { Policies } of resourcesOf(template, 'AWS::IAM::Role')) {
      expect(Policies.map(({ PolicyName }) => PolicyName)).toContain('vpc');
    }
    expect(
      resourcesOf(template, 'AWS::SNS::Topic').map(({ Subscription }) => Subscription),
    ).toEqual([[{ Protocol: 'email', Endpoint: 'on-call@example.com' }], []]);
  }, 120_000);
});
