import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { HOUR, MINUTE, systemClock } from '../../lib/base/clock.js';
import { mapAtOnce } from '../../lib/base/lists.js';
import { loadClusterState, writeOutage } from '../../lib/store/cluster-state.js';
import { requestDrain } from '../../lib/store/drains.js';
import { callsOver, DynamoStore, dynamoClient } from '../../lib/store/dynamo.js';
import { Table } from '../../lib/store/table.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { arn, evaluate, functionArn, PEOPLE, requestOf, unusedGrants } from '../support/iam.js';
import { SCHEDULED, STACK, TABLE } from '../support/lambda/aws.js';
import { reply, tempDir } from '../support/servers.js';
import { companyStack, KEY, packageStack, startStack } from '../support/stack.js';
import { startLaptop } from '../support/stage.js';

const FUNCTIONS = ['collect', 'probe', 'scale', 'monitor', 'inspect'];
const EVERYONE = [...FUNCTIONS, ...Object.keys(PEOPLE)];

const LOOKING = [
  'status',
  'explain /web',
  'history /web',
  'report',
  `report --month ${new Date().toISOString().slice(0, 7)} --by team`,
  'leave --all --dry-run',
  'export',
  'export --all',
  'run --dry-run',
  'check',
  'survey',
  'kpis',
  'agents',
  'top /web',
];

/** Runs passes that write every kind of item, fail once, and are large enough for `probe`. */
async function runFunctions(cluster, aws) {
  await cluster.addApp('/old', HTTP_APP);
  const laptop = await startLaptop(aws);
  expect((await laptop.pacer('leave /old', { AWS_ACCESS_KEY_ID: 'operator' })).code).toBe(0);
  // They start in the past, so that the commands find the last one recent.
  aws.clockAhead = -64 * MINUTE;
  const pass = () => {
    aws.clockAhead += MINUTE;
    return aws.invoke('collect', SCHEDULED);
  };
  // A season is first written within an hour.
  for (let minute = 0; minute < 62; minute++) await pass();

  cluster.intercept = () => reply(403, {});
  await expect(pass()).rejects.toThrow('403');
  cluster.intercept = () => undefined;

  await cluster.addApp('/big', { PACER_MAX: '900' }, { instances: 301 });
  await requestDrain(tableOf(aws), { id: 'agent-0', hostname: 'agent-0.invalid' }, 'person');
  await pass();
  // Keep the agents of the two small apps, so that the commands have little to read.
  cluster.apps.pop();
  cluster.model.agents.length = 20;
  await aws.invoke('monitor', SCHEDULED);
}

function tableOf(aws) {
  const store = new DynamoStore(TABLE, callsOver(dynamoClient({ endpoint: aws.url })));
  return new Table(store, systemClock, Date.now() + MINUTE);
}

async function startOutage(aws) {
  const table = tableOf(aws);
  const outage = { since: Date.now() - MINUTE, until: Date.now() + HOUR };
  expect(await writeOutage(table, await loadClusterState(table), outage)).toMatchObject({
    sk: 'outage',
  });
}

/** The commands of docs/git.md, each under the policy that the page gives its job. */
async function runGitWorkflow(laptops, file) {
  writeFileSync(file, 'apps:\n  /web: { max: 40 }\n  /shop/gone: { max: 2 }\n');
  const page = readFileSync('docs/git.md', 'utf8');
  const commands = [...page.matchAll(/^ *(?:run: )?pacer ((?:apply|report) [^>\n]*)/gm)];
  expect(commands).toHaveLength(4);
  for (const [, command] of commands) {
    const who = command.includes('--reason') ? 'operator' : 'reader';
    const words = command.trim().replaceAll("'", '').replace('pacer/', file);
    const { code, stderr } = await laptops[who].pacer(words, { AWS_ACCESS_KEY_ID: who });
    expect(code, `${command}: ${stderr}`).toBe(0);
    expect(stderr).not.toMatch(/not checked/i);
  }
}

/** Each person signs with their own name, as the functions do. */
async function runCommands(aws) {
  const laptops = {
    reader: await startLaptop(aws),
    operator: await startLaptop(aws),
    restorer: await startLaptop(aws),
  };
  const run = async (who, command) => {
    const { code, stdout, stderr } = await laptops[who].pacer(command, { AWS_ACCESS_KEY_ID: who });
    // `check` exits 1 for the queue, which has no counts here.
    expect(code, `${command}: ${stdout}${stderr}`).toBeLessThan(command === 'check' ? 2 : 1);
  };
  await mapAtOnce(LOOKING, 2, (command) => run('reader', command));

  const file = `${tempDir()}/pacer.yml`;
  writeFileSync(file, 'apps:\n  /web: { max: 12 }\n');
  await startOutage(aws);
  const edits = ['resume', 'set /web min=2', 'unset /web min', 'pause /web', 'resume /web'];
  for (const command of [...edits, 'undrain agent-0', `apply ${file}`])
    await run('operator', command);
  await runGitWorkflow(laptops, file);
  await run('reader', `backup ${file}.backup`);
  await run('restorer', `restore ${file}.backup --replace`);

  return Object.entries(laptops).flatMap(([by, { cloudFormation }]) =>
    cloudFormation.requests.map(({ body }) => {
      const { Action, StackName } = Object.fromEntries(new URLSearchParams(body));
      return { by, action: `cloudformation:${Action}`, resource: StackName };
    }),
  );
}

it('allows every call that the functions and the command make, and no action or partition besides', async () => {
  const cluster = await startCluster({ agents: 301 });
  await cluster.addApp('/web', { ...HTTP_APP, PACER_POLICY: 'seasonal' }, { http: 0.97 });
  await cluster.addApp('/worker', { PACER_MAX: '9', PACER_SQS: '10', PACER_SQS_QUEUE: 'jobs' });
  const { template } = await packageStack({
    MARATHON_URL: cluster.marathon.url,
    PACER_CREDENTIALS: 'pacer/login',
  });
  const aws = await startStack(template);
  aws.secrets['pacer/login'] = {};

  await runFunctions(cluster, aws);
  const toCloudFormation = await runCommands(aws);

  for (const who of EVERYONE) {
    // An operator also runs whatever a reader does.
    const callers = who === 'operator' ? ['reader', who] : [who];
    const calls = [...aws.calls, ...toCloudFormation].filter(({ by }) => callers.includes(by));
    for (const request of new Set(calls.map((call) => JSON.stringify(requestOf(call))))) {
      const result = await evaluate(template, who, JSON.parse(request));
      expect.soft(result, `${who} ${request}`).toBe('Allowed');
    }
    expect.soft(unusedGrants(template, who, calls), who).toEqual([]);
  }
}, 300_000);

describe('with every parameter, only these may', () => {
  const call = (action, resource, context) => ({ action, resource, context });
  const onTable = (operation, ...partitions) =>
    requestOf({ action: `dynamodb:${operation}`, resource: TABLE, partitions });
  const onWholeTable = (operation) =>
    call(`dynamodb:${operation}`, arn('dynamodb', `table/${TABLE}`));
  const invoke = (name) => call('lambda:InvokeFunction', functionArn(name));
  const describeStack = (resource) =>
    requestOf({ action: 'cloudformation:DescribeStacks', resource });
  const readSecret = (resource) => requestOf({ action: 'secretsmanager:GetSecretValue', resource });
  const log = (name) =>
    call('logs:PutLogEvents', arn('logs', `log-group:/aws/lambda/${STACK}-${name}:log-stream:a`));
  const decrypt = (context) => call('kms:Decrypt', KEY, context);
  const readers = ['collect', 'scale', 'inspect', 'reader', 'operator'];

  it.each([
    ['write settings', onTable('PutItem', 'settings'), ['operator']],
    ['write or delete settings in a batch', onTable('BatchWriteItem', 'settings'), []],
    ['hide settings in an allowed batch', onTable('BatchWriteItem', 'cpu#0', 'settings'), []],
    ['record a change to settings', onTable('BatchWriteItem', 'history#settings'), ['operator']],
    ['mix that with history', onTable('BatchWriteItem', 'history#/a', 'history#settings'), []],
    ['write history', onTable('BatchWriteItem', 'history#/web'), ['scale']],
    ['write decision state', onTable('BatchWriteItem', 'apps#3'), ['scale']],
    ['write seasons', onTable('BatchWriteItem', 'season#/web'), ['scale']],
    ['write orders', onTable('PutItem', 'app#/web'), ['scale']],
    ['write drains', onTable('PutItem', 'drains'), ['scale', 'operator']],
    ['write snapshots', onTable('BatchWriteItem', 'cpu#0'), ['collect']],
    [
      'write the lease or an outage',
      onTable('PutItem', 'cluster'),
      ['collect', 'scale', 'operator'],
    ],
    ["write monitor's counters", onTable('PutItem', 'monitor'), ['monitor']],
    ['read settings', onTable('GetItem', 'settings'), readers],
    ['update an item', onTable('UpdateItem', 'cluster'), []],
    ['delete an item', onTable('DeleteItem', 'settings'), []],
    ['scan the table', onWholeTable('Scan'), Object.keys(PEOPLE)],
    ['delete the table', onWholeTable('DeleteTable'), []],
    ['read another table', call('dynamodb:GetItem', arn('dynamodb', 'table/other')), []],
    ['invoke collect', invoke('collect'), []],
    ['invoke monitor', invoke('monitor'), []],
    ['invoke probe', invoke('probe'), ['collect']],
    ['invoke scale', invoke('scale'), ['collect']],
    ['invoke inspect', invoke('inspect'), ['reader', 'operator']],
    ['read variables', call('lambda:GetFunctionConfiguration', functionArn('inspect')), []],
    ['change code', call('lambda:UpdateFunctionCode', functionArn('inspect')), []],
    ['describe this stack', describeStack(STACK), Object.keys(PEOPLE)],
    ['describe another stack', describeStack(`${STACK}-2`), []],
    ['read the template', { ...describeStack(STACK), action: 'cloudformation:GetTemplate' }, []],
    ['read the secret', readSecret('pacer/login'), FUNCTIONS],
    ['read another secret', readSecret('pacer/login-of-admin'), []],
    ['count messages', call('sqs:GetQueueAttributes', arn('sqs', 'jobs')), ['collect', 'inspect']],
    ['read messages', call('sqs:ReceiveMessage', arn('sqs', 'jobs')), []],
    ...FUNCTIONS.map((name) => [`write ${name}'s log`, log(name), [name]]),
    [
      'use the key through DynamoDB',
      decrypt({ 'kms:ViaService': 'dynamodb.us-east-1.amazonaws.com' }),
      EVERYONE.filter((who) => who !== 'probe'),
    ],
    ['use the key for anything else', decrypt({}), []],
  ])('%s', async (_, request, expected) => {
    const { template } = await companyStack();
    const allowed = [];
    for (const who of EVERYONE) {
      if ((await evaluate(template, who, request)) === 'Allowed') allowed.push(who);
    }
    // A restore replaces every item, so its policy allows every call on the table that it makes.
    const restores = /^dynamodb:(GetItem|Query|PutItem|BatchWriteItem)$/.test(request.action);
    const isOurs = request.resource.endsWith(TABLE);
    expect(allowed).toEqual(restores && isOurs ? [...expected, 'restorer'] : expected);
  });
});

it.each(FUNCTIONS)(
  "Lambda may join %s to the VPC, and the function's code may not",
  async (name) => {
    const { template } = await companyStack();
    const networkInterface = arn('ec2', 'network-interface/eni-1');
    for (const [operation, resource] of [
      ['CreateNetworkInterface', networkInterface],
      ['DeleteNetworkInterface', networkInterface],
      ['AssignPrivateIpAddresses', networkInterface],
      ['UnassignPrivateIpAddresses', networkInterface],
      ['DescribeNetworkInterfaces', '*'],
      ['DescribeSubnets', '*'],
    ]) {
      const byLambda = { action: `ec2:${operation}`, resource };
      const byCode = { ...byLambda, context: { 'lambda:SourceFunctionArn': functionArn(name) } };
      expect(await evaluate(template, name, byLambda), operation).toBe('Allowed');
      expect(await evaluate(template, name, byCode), operation).toBe('ExplicitlyDenied');
    }
  },
);
