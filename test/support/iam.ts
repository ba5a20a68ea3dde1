import { runSimulation } from '@cloud-copilot/iam-simulate';
import { STACK, TABLE } from './lambda/aws.js';

const ACCOUNT = '123456789012';
export const arn = (service, resource) => `arn:aws:${service}:us-east-1:${ACCOUNT}:${resource}`;
export const functionArn = (name) => arn('lambda', `function:${STACK}-${name}`);

const PSEUDO_PARAMETERS = {
  Partition: 'aws',
  Region: 'us-east-1',
  AccountId: ACCOUNT,
  StackName: STACK,
};

const ARN_BY_TYPE = {
  'AWS::DynamoDB::Table': () => arn('dynamodb', `table/${TABLE}`),
  'AWS::Lambda::Function': ({ FunctionName }) => arn('lambda', `function:${FunctionName}`),
  'AWS::Logs::LogGroup': ({ LogGroupName }) => arn('logs', `log-group:${LogGroupName}:*`),
};

/** A policy as CloudFormation would hand it to IAM. */
const resolved = (template, document) =>
  JSON.parse(JSON.stringify(document), (_, value) => {
    if (value['Fn::Sub']) {
      return value['Fn::Sub'].replace(/\$\{AWS::(\w+)\}/g, (_, name) => PSEUDO_PARAMETERS[name]);
    }
    const resource = template.Resources[value['Fn::GetAtt']?.[0]];
    return resource ? ARN_BY_TYPE[resource.Type](resource.Properties) : value;
  });

export const PEOPLE = {
  reader: 'ReadOnlyPolicy',
  operator: 'OperatorPolicy',
  restorer: 'RestorePolicy',
};

/** The policies of a function's role, or the one that the stack outputs for a person. */
export function policiesOf(template, who) {
  const { Resources, Outputs } = template;
  const named = ({ PolicyName = who, PolicyDocument }) => ({
    name: PolicyName,
    policy: resolved(template, PolicyDocument),
  });
  if (PEOPLE[who]) return [named(Resources[Outputs[PEOPLE[who]].Value.Ref].Properties)];

  const all = Object.values(Resources).map(({ Properties }) => Properties);
  const { Role } = all.find(({ FunctionName, Role }) => Role && FunctionName === `${STACK}-${who}`);
  const [role] = /\w+/.exec(Role['Fn::Sub']);
  const attached = all.filter(({ Roles }) => Roles?.some(({ Ref }) => Ref === role));
  return [...Resources[role].Properties.Policies, ...attached].map(named);
}

/** It leaves the decision to the account's IAM policies. */
const DEFAULT_KEY_POLICY = {
  Version: '2012-10-17',
  Statement: {
    Effect: 'Allow',
    Principal: { AWS: `arn:aws:iam::${ACCOUNT}:root` },
    Action: 'kms:*',
    Resource: '*',
  },
};

/** Gives Allowed, ImplicitlyDenied or ExplicitlyDenied. */
export async function evaluate(template, who, { action, resource, context = {} }) {
  const response = await runSimulation(
    {
      identityPolicies: policiesOf(template, who),
      resourcePolicy: action.startsWith('kms:') ? DEFAULT_KEY_POLICY : undefined,
      serviceControlPolicies: [],
      resourceControlPolicies: [],
      request: {
        principal: `arn:aws:iam::${ACCOUNT}:role/${who}`,
        action,
        resource: { resource, accountId: ACCOUNT },
        contextVariables: context,
      },
    },
    {},
  );
  if (response.resultType === 'error') throw new Error(JSON.stringify(response.errors));
  // The simulator drops a key that the action does not have, and ForAllValues would then allow anything.
  const ignored = response.result?.ignoredContextKeys ?? [];
  if (ignored.length > 0) throw new Error(`${action} has no condition key ${ignored}`);
  return response.overallResult;
}

const RESOURCE_BY_SERVICE = {
  autoscaling: (name) =>
    `autoScalingGroup:00000000-0000-0000-0000-000000000000:autoScalingGroupName/${name}`,
  cloudformation: (name) => `stack/${name}/00000000-0000-0000-0000-000000000000`,
  dynamodb: (name) => `table/${name}`,
  lambda: (name) => `function:${name}`,
  secretsmanager: (name) => `secret:${name}-AbCdEf`,
  sqs: (nameOrUrl) => nameOrUrl.split('/').at(-1),
  ssm: (name) => `parameter${name}`,
};

/** A call as `startAws` records it, as IAM sees it. */
export function requestOf({ action, resource, partitions }) {
  if (/^(ec2|autoscaling):Describe/.test(action)) return { action, resource: '*' };
  const [service] = action.split(':');
  return {
    action,
    resource: arn(service, RESOURCE_BY_SERVICE[service](resource)),
    context: partitions ? { 'dynamodb:LeadingKeys': partitions } : {},
  };
}

/** What the policies allow and no call needed. Lambda itself writes the logs. */
export function unusedGrants(template, who, calls) {
  const covers = (pattern, key) =>
    pattern.endsWith('*') ? key.startsWith(pattern.slice(0, -1)) : key === pattern;
  return policiesOf(template, who)
    .flatMap(({ policy }) => policy.Statement)
    .filter(({ Effect }) => Effect === 'Allow')
    .flatMap(({ Action, Condition = {} }) => {
      const patterns = Object.values(Condition)[0]?.['dynamodb:LeadingKeys'] ?? ['*'];
      return [Action].flat().flatMap((action) => patterns.map((pattern) => [action, pattern]));
    })
    .filter(([action]) => !action.startsWith('logs:'))
    .filter(
      ([granted, pattern]) =>
        !calls.some(
          ({ action, partitions = [''] }) =>
            action === granted && partitions.some((key) => covers(pattern, key)),
        ),
    );
}
