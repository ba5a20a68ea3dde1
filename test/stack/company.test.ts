import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { checkKeyRegion, requirementsOf } from '../../stack/company.js';
import { evaluate, functionArn, policiesOf } from '../support/iam.js';
import { companyStack, KEY, packageStack, resourcesOf } from '../support/stack.js';

const VARIABLES = {
  MARATHON_URL: 'http://127.0.0.1:1',
  PACER_CREDENTIALS: 'pacer/login',
  PACER_MAX_DEPLOYMENTS: '9',
  PACER_METRICS: 'apps',
  PACER_WEBHOOK_URL: 'http://127.0.0.1:1/hook',
  PACER_PROMETHEUS_URL: 'http://127.0.0.1:1',
  PACER_RABBITMQ_URL: 'http://127.0.0.1:1',
};

let packaged;
const plainStack = () => {
  packaged ??= packageStack(VARIABLES);
  return packaged;
};

/** CloudFormation replaces a resource when one of these changes. */
const CREATE_ONLY = {
  'AWS::CloudWatch::Alarm': ['AlarmName'],
  'AWS::CloudWatch::Dashboard': ['DashboardName'],
  'AWS::DynamoDB::Table': ['TableName', 'KeySchema', 'AttributeDefinitions'],
  'AWS::Events::Rule': ['Name', 'EventBusName'],
  'AWS::IAM::Role': ['RoleName', 'Path'],
  'AWS::Lambda::EventInvokeConfig': ['FunctionName', 'Qualifier'],
  'AWS::Lambda::Function': ['FunctionName', 'PackageType'],
  'AWS::Lambda::Permission': ['FunctionName', 'Action', 'Principal', 'SourceArn', 'SourceAccount'],
  'AWS::Logs::LogGroup': ['LogGroupName'],
  'AWS::S3::Bucket': ['BucketName'],
  'AWS::S3::BucketPolicy': ['Bucket'],
  'AWS::SNS::Topic': ['TopicName', 'FifoTopic'],
};

/** The ids of the first release's resources that this template would replace or delete. */
function lostByUpgrade({ Resources }) {
  // That release's template, cut down to each resource's type and the properties above.
  const released = JSON.parse(readFileSync('test/stack/released-resources.json', 'utf8'));
  const identityOf = (type, properties) =>
    JSON.stringify([type, CREATE_ONLY[type]?.map((name) => properties[name])]);
  return Object.keys(released).filter((id) => {
    const [before, after] = [released[id], Resources[id]];
    return identityOf(before.Type, before) !== identityOf(after?.Type, after?.Properties);
  });
}

describe('without parameters', () => {
  it('an upgrade replaces nothing', async () => {
    expect(lostByUpgrade((await plainStack()).template)).toEqual([]);
  });

  it('nothing has a key, a boundary, tags, protection or network permissions', async () => {
    expect(
      JSON.stringify((await plainStack()).template, (name, value) =>
        name === 'Metadata' ? undefined : value,
      ),
    ).not.toMatch(/kms|PermissionsBoundary|"Tags"|DeletionProtection|ec2:/i);
  });

  it('each function gets only the variables that it uses', async () => {
    const functions = resourcesOf((await plainStack()).template, 'AWS::Lambda::Function');
    const holdersOf = (variable) =>
      functions
        .filter(({ Environment }) => Environment.Variables[variable] === VARIABLES[variable])
        .map(({ FunctionName }) => FunctionName.split('-').at(-1))
        .join(' ');
    expect(Object.fromEntries(Object.keys(VARIABLES).map((one) => [one, holdersOf(one)]))).toEqual({
      MARATHON_URL: 'collect scale monitor inspect',
      PACER_CREDENTIALS: 'collect probe scale monitor inspect',
      PACER_MAX_DEPLOYMENTS: 'scale inspect',
      PACER_METRICS: 'collect monitor',
      PACER_WEBHOOK_URL: 'collect',
      PACER_PROMETHEUS_URL: 'collect inspect',
      PACER_RABBITMQ_URL: 'collect inspect',
    });
  });
});

describe('with all that a company may ask for', () => {
  const Tags = [
    { Key: 'team', Value: 'web' },
    { Key: 'cost center', Value: 'Web Shop' },
  ];

  it.each([
    ['AWS::IAM::Role', 5, { PermissionsBoundary: 'arn:aws:iam::123456789012:policy/boundary' }],
    ['AWS::Lambda::Function', 5, { KmsKeyArn: KEY, Code: { S3Bucket: 'acme-deployments' } }],
    ['AWS::Logs::LogGroup', 5, { KmsKeyId: KEY }],
    ['AWS::SNS::Topic', 2, { KmsMasterKeyId: KEY }],
    [
      'AWS::DynamoDB::Table',
      1,
      {
        DeletionProtectionEnabled: true,
        SSESpecification: { SSEEnabled: true, SSEType: 'KMS', KMSMasterKeyId: KEY },
      },
    ],
  ])('every %s has it', async (type, count, properties) => {
    const { template } = await companyStack();
    expect(resourcesOf(template, type)).toMatchObject(Array(count).fill({ ...properties, Tags }));
  });

  // moto can't protect a stack, so this stops at what the framework is told.
  it('the stack itself is protected', async () => {
    expect((await companyStack()).provider.deletionProtection).toBe(true);
  });

  // The IAM simulator does not know this condition key.
  it('a function may decrypt its own variables', async () => {
    const { policy } = policiesOf((await companyStack()).template, 'probe').find(
      ({ name }) => name === 'key',
    );
    const Condition = {
      StringEquals: { 'kms:EncryptionContext:aws:lambda:FunctionArn': functionArn('probe') },
    };
    expect(policy.Statement).toContainEqual({
      Effect: 'Allow',
      Action: 'kms:Decrypt',
      Resource: KEY,
      Condition,
    });
  });

  it.each(['collect', 'probe', 'scale', 'monitor', 'inspect'])(
    '%s may use the key through CloudWatch Logs, and not by itself',
    async (name) => {
      const { template } = await companyStack();
      const viaLogs = { 'kms:ViaService': 'logs.us-east-1.amazonaws.com' };
      for (const verb of ['Encrypt', 'Decrypt', 'ReEncryptTo', 'GenerateDataKey', 'DescribeKey']) {
        const request = { action: `kms:${verb}`, resource: KEY };
        expect(await evaluate(template, name, { ...request, context: viaLogs })).toBe('Allowed');
        expect(await evaluate(template, name, request)).toBe('ImplicitlyDenied');
      }
    },
  );

  it('an upgrade gives up only the bucket that yours stands in for', async () => {
    expect(lostByUpgrade((await companyStack()).template)).toEqual([
      'ServerlessDeploymentBucket',
      'ServerlessDeploymentBucketPolicy',
    ]);
  });
});

it.each([
  [{ tags: 'team' }, 'write KEY=VALUE pairs'],
  [{ tags: 'team=web,Team=shop' }, 'given twice'],
  [{ tags: 'aws:team=web' }, 'reserved'],
  [{ tags: 'team=$(id)' }, 'has a character other than'],
  [{ kmsKey: 'alias/pacer' }, 'not an alias'],
  [{ kmsKey: 'arn:aws:kms:us-east-1:123456789012:alias/pacer' }, 'not an alias'],
  [{ kmsKey: KEY.replace('us-east-1', 'eu-west-1') }, 'only in its own region'],
  [{ permissionsBoundary: 'arn:aws:iam::123456789012:role/admin' }, "write a policy's name"],
  [{ deletionProtection: 'ture' }, 'write true or false'],
  [{ deploymentBucket: 's3://acme' }, "the bucket's name alone"],
])('refuses %j', (parameters, message) => {
  expect(() => checkKeyRegion(requirementsOf(parameters), 'us-east-1')).toThrow(message);
});

it("takes a boundary's name for a policy of the stack's account", () => {
  expect(requirementsOf({ permissionsBoundary: 'teams/web' }).permissionsBoundary).toEqual({
    'Fn::Sub': expect.stringMatching(/:iam::\$\{AWS::AccountId\}:policy\/teams\/web$/),
  });
});
