/** The permissions that depend on what the operator has set. The rest are in roles.yml. */

import { type SecretId, secretIdOf } from '../lib/config/secret-id.js';
import {
  addPolicy,
  arnInThisAccount,
  documentOf,
  type PolicyDocument,
  resourcesOf,
  rolesOf,
  type Statement,
  type Template,
} from './template.js';

export const allow = (
  Action: string | string[],
  Resource: unknown,
  Condition?: object,
): Statement => ({
  Effect: 'Allow',
  Action,
  Resource,
  ...(Condition && { Condition }),
});

/** Lets every function read the secret that `credentials` names, if it names one. */
export function allowSecret(template: Template, credentials: string, keys: string[]): void {
  const secret = secretIdOf(credentials.trim());
  if (!secret) return;
  template.Resources.ReadCredentials = {
    Type: 'AWS::IAM::Policy',
    Properties: {
      PolicyName: 'ReadCredentials',
      Roles: rolesOf(template).map(({ id }) => ({ Ref: id })),
      PolicyDocument: documentOf(secretStatements(secret, keys)),
    },
  };
}

/** `keys` are the customer-managed KMS keys that the secret is encrypted with. */
export function secretStatements({ service, id }: SecretId, keys: readonly string[]): Statement[] {
  // Secrets Manager ends a secret's ARN with six random characters.
  const byName = arnInThisAccount(
    service,
    service === 'ssm' ? `parameter${id}` : `secret:${id}-??????`,
  );
  const action = service === 'ssm' ? 'ssm:GetParameter' : 'secretsmanager:GetSecretValue';
  // Secrets Manager accepts an ARN without those characters, but IAM needs the whole ARN.
  const byArn = service === 'ssm' ? id : [id, `${id}-??????`];
  return [
    allow(action, id.startsWith('arn:') ? byArn : byName),
    ...keys.map((key) => allow('kms:Decrypt', key)),
  ];
}

const NETWORK_ACTIONS = [
  'ec2:CreateNetworkInterface',
  'ec2:DescribeNetworkInterfaces',
  'ec2:DescribeSubnets',
  'ec2:DeleteNetworkInterface',
  'ec2:AssignPrivateIpAddresses',
  'ec2:UnassignPrivateIpAddresses',
];

/**
 * Lambda joins a function to a VPC with the function's role. Only calls from the function's own
 * code carry `lambda:SourceFunctionArn`, so the Deny leaves these permissions to Lambda alone.
 */
export function allowVpc(template: Template): void {
  for (const { role, functionArn } of rolesOf(template)) {
    addPolicy(role, 'vpc', [
      allow(NETWORK_ACTIONS, '*'),
      {
        Effect: 'Deny',
        Action: [...NETWORK_ACTIONS, 'ec2:DetachNetworkInterface'],
        Resource: '*',
        Condition: { ArnEquals: { 'lambda:SourceFunctionArn': functionArn } },
      },
    ]);
  }
}

const usesTable = ({ Statement }: PolicyDocument): boolean =>
  Statement.flatMap(({ Action }) => Action).some((action) => action.startsWith('dynamodb:'));

/** What CloudWatch Logs' guide to encryption asks of a role that writes to an encrypted group. */
const LOG_KEY_ACTIONS = [
  'kms:Encrypt',
  'kms:ReEncrypt*',
  'kms:Decrypt',
  'kms:GenerateDataKey*',
  'kms:Describe*',
];

/**
 * DynamoDB and CloudWatch Logs use the key as their caller, and each function may decrypt its own
 * variables.
 */
export function allowKey(template: Template, key: string): void {
  const forTable = allow('kms:Decrypt', key, {
    StringLike: { 'kms:ViaService': 'dynamodb.*.amazonaws.com' },
  });
  const forLogs = allow(LOG_KEY_ACTIONS, key, {
    StringEquals: { 'kms:ViaService': { 'Fn::Sub': `logs.\${AWS::Region}.amazonaws.com` } },
  });
  for (const { role, functionArn } of rolesOf(template)) {
    const forVariables = allow('kms:Decrypt', key, {
      StringEquals: { 'kms:EncryptionContext:aws:lambda:FunctionArn': functionArn },
    });
    const needsTable = role.Properties.Policies?.some((one) => usesTable(one.PolicyDocument));
    addPolicy(role, 'key', [forVariables, forLogs, ...(needsTable ? [forTable] : [])]);
  }
  for (const { Properties } of resourcesOf(template, 'AWS::IAM::ManagedPolicy')) {
    Properties.PolicyDocument?.Statement.push(forTable);
  }
}
