import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import { text } from 'node:stream/consumers';
import { dynamoClient } from '../../../lib/store/dynamo.js';
import { answerAutoScaling } from '../../model/auto-scaling-api.js';
import { ignoringAbandoned } from '../abandoned.js';
import { createTable } from '../dynamo.js';
import { functionPool } from './pool.js';

export const STACK = 'pacer-test';
export const TABLE = 'pacer-test-table';

const PAYLOAD_LIMIT = 6 * 1024 * 1024;
const SERVICES = {
  DynamoDB_20120810: 'dynamodb',
  secretsmanager: 'secretsmanager',
  AmazonSSM: 'ssm',
  AmazonSQS: 'sqs',
};

const STACK_VARIABLES = {
  PACER_TABLE: TABLE,
  PACER_PROBE_FUNCTION: `${STACK}-probe`,
  PACER_SCALE_FUNCTION: `${STACK}-scale`,
  POWERTOOLS_SERVICE_NAME: STACK,
};

/** The partition keys in a DynamoDB request, which IAM calls its leading keys. */
function partitionsIn(input) {
  const found = new Set();
  JSON.stringify(input, (name, value) => {
    if (name === 'pk' || name === ':pk') found.add(value.S);
    return value;
  });
  return [...found];
}

/**
 * A loopback AWS for the built bundles: Lambda's Invoke API, secrets, and DynamoDB (passed on to
 * `dynamo`). It records each call with the function that made it, which signs with its own name.
 */
export async function startAws(dynamo, variablesOf) {
  await createTable(dynamoClient({ endpoint: dynamo }), TABLE);
  const pools = new Map();
  const aws = {
    calls: [],
    lines: [],
    runs: [],
    secrets: {},
    /** A model of the Auto Scaling groups, for a stack that has a pool. */
    groups: undefined,
    clockAhead: 0,
    timeout: 60_000,
    bundleOf: (name) => `dist/functions/${name}.mjs`,
    startPool: (name, env, onLine) => functionPool(aws.bundleOf(name), env, onLine),
    intercept: (_name, _payload) => undefined,
  };

  async function run(name, payload) {
    if (!pools.has(name)) {
      const own = {
        AWS_ENDPOINT_URL: url,
        AWS_ACCESS_KEY_ID: name,
        AWS_LAMBDA_FUNCTION_NAME: `${STACK}-${name}`,
      };
      const env = { ...process.env, ...variablesOf(name, STACK_VARIABLES), ...own };
      pools.set(
        name,
        aws.startPool(name, env, (line) => aws.lines.push(line)),
      );
    }
    const result = await pools
      .get(name)
      .call({ payload, timeout: aws.timeout, clockAhead: aws.clockAhead });
    aws.runs.push({ name, failed: result.failed, ms: result.ms, peakBytes: result.peakBytes });
    return result;
  }

  async function invoke(name, payload) {
    if (Buffer.byteLength(payload) > PAYLOAD_LIMIT) {
      return [413, { 'x-amzn-errortype': 'RequestTooLargeException' }, '{}'];
    }
    const result = await run(name, payload);
    const tooLarge = Buffer.byteLength(result.payload) > PAYLOAD_LIMIT;
    const headers = result.failed || tooLarge ? { 'x-amz-function-error': 'Unhandled' } : {};
    return [
      200,
      headers,
      tooLarge ? '{"errorMessage":"Response payload size exceeded"}' : result.payload,
    ];
  }

  async function toDynamo({ headers }, input, call) {
    // A scan names no partition, though it may name the key at which it goes on.
    if (call.action !== 'dynamodb:Scan') call.partitions = partitionsIn(input);
    const body = JSON.stringify({ ...input, ReturnConsumedCapacity: 'TOTAL' });
    const onward = httpRequest(dynamo, {
      method: 'POST',
      headers: { ...headers, 'content-length': Buffer.byteLength(body) },
    });
    const [response] = await once(onward.end(body), 'response');
    const output = await text(response);
    const consumed = [JSON.parse(output).ConsumedCapacity ?? []].flat();
    call.units = consumed.reduce((total, { CapacityUnits }) => total + CapacityUnits, 0);
    return [response.statusCode, { 'content-type': 'application/x-amz-json-1.0' }, output];
  }

  async function toGroups(by, form) {
    const { Action, AutoScalingGroupName, InstanceId } = Object.fromEntries(
      new URLSearchParams(form),
    );
    const holds = ({ instances }) => instances.some(({ id }) => id === InstanceId);
    const resource = AutoScalingGroupName ?? aws.groups.groups.find(holds)?.name;
    const service = Action === 'DescribeInstances' ? 'ec2' : 'autoscaling';
    aws.calls.push({ by, action: `${service}:${Action}`, resource });
    const [status, body] = await answerAutoScaling(aws.groups, form);
    return [status, {}, body];
  }

  async function answer(request, body) {
    const by = /Credential=([^/]+)/.exec(request.headers.authorization)[1];
    const [, functionName] = /functions\/([^/]+)\/invocations/.exec(request.url) ?? [];
    if (functionName) {
      aws.calls.push({ by, action: 'lambda:InvokeFunction', resource: functionName });
      const name = functionName.replace(`${STACK}-`, '');
      return aws.intercept(name, body) ?? invoke(name, body);
    }
    if (!request.headers['x-amz-target']) return toGroups(by, body);
    const [target, operation] = request.headers['x-amz-target'].split('.');
    const input = JSON.parse(body);
    const resource =
      input.TableName ??
      Object.keys(input.RequestItems ?? {})[0] ??
      input.SecretId ??
      input.Name ??
      input.QueueName ??
      input.QueueUrl;
    const call = { by, action: `${SERVICES[target]}:${operation}`, resource };
    aws.calls.push(call);
    if (SERVICES[target] === 'dynamodb') return toDynamo(request, input, call);
    if (SERVICES[target] === 'sqs') {
      return [200, {}, JSON.stringify({ QueueUrl: `${url}/1/${resource}` })];
    }
    const secret = JSON.stringify(aws.secrets[resource]);
    if (!secret) return [400, {}, '{"__type":"ResourceNotFoundException"}'];
    return [200, {}, JSON.stringify({ SecretString: secret, Parameter: { Value: secret } })];
  }

  const server = createServer(
    ignoringAbandoned(async (request, response) => {
      const [status, headers, body] = await answer(request, await text(request));
      response.writeHead(status, headers).end(body);
    }),
  );
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;

  const logs = () => aws.lines.map((line) => JSON.parse(line));
  return Object.assign(aws, {
    url,
    logs,
    /** Each published figure as `{ namespace, name, value, dimensions }`. */
    metrics: () =>
      logs().flatMap((line) =>
        (line._aws?.CloudWatchMetrics ?? []).flatMap(
          ({ Namespace, Dimensions: [names], Metrics }) =>
            Metrics.map(({ Name }) => ({
              namespace: Namespace,
              name: Name,
              value: line[Name],
              dimensions: Object.fromEntries(names.map((name) => [name, line[name]])),
            })),
        ),
      ),
    async invoke(name, event) {
      const [, headers, body] = await invoke(name, JSON.stringify(event));
      if (headers['x-amz-function-error']) throw new Error(JSON.parse(body).errorMessage);
      return JSON.parse(body);
    },
    /** Ends the warm functions, so that the next calls see changed variables. */
    restart() {
      for (const pool of pools.values()) pool.stop();
      pools.clear();
    },
    stop() {
      server.close().closeAllConnections();
      for (const pool of pools.values()) pool.stop();
    },
  });
}

export const SCHEDULED = {
  version: '0',
  id: '00000000-0000-0000-0000-000000000000',
  'detail-type': 'Scheduled Event',
  source: 'aws.events',
  account: '123456789012',
  time: '2026-03-02T09:00:00Z',
  region: 'us-east-1',
  resources: ['arn:aws:events:us-east-1:123456789012:rule/pacer'],
  detail: {},
};
