import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { decompress } from '../../lib/lambda/compression.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
import { SCHEDULED, TABLE } from '../support/lambda/aws.js';
import { DROPS, startGateway } from '../support/lambda/gateway.js';
import { runtimeClientPool } from '../support/lambda/runtime-api.js';
import { describeWith } from '../support/needs.js';
import { reply, serve, tempDir } from '../support/servers.js';
import { packageStack, resourcesOf, startFunctions } from '../support/stack.js';
import { certificateFor } from '../support/tls.js';

const PASSES = 10;
const SECRET = 'pacer/login';
const DRY_RUN = { question: 'dryRun', input: { apps: ['/api'] } };

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

/** Packages the stack, and unzips each function into `into`. */
async function unzipFunctions(into) {
  const { dir, template } = await packageStack({ MARATHON_URL: 'http://127.0.0.1:1' });
  const functions = {};
  for (const { FunctionName, Handler, Timeout } of resourcesOf(template, 'AWS::Lambda::Function')) {
    const name = FunctionName.split('-').at(-1);
    const root = join(into, name);
    execFileSync('unzip', ['-q', join(dir, `${name}.zip`), '-d', root]);
    functions[name] = { root, handler: Handler, timeout: Timeout * 1000 };
  }
  return functions;
}

/** A cluster on which every pass needs every peer, with each peer behind a gateway. */
async function deploy(functions) {
  const cluster = await startCluster();
  // The passes come seconds apart, so they share the step of one interval.
  await cluster.addApp('/web', { ...HTTP_APP, PACER_UP_STEP: '900%' }, { instances: 5, http: 0.9 });
  // This many tasks are read through `probe`.
  await cluster.addApp('/wide', { ...HTTP_APP, PACER_MAX: '400' }, { instances: 300 });
  await cluster.addApp('/worker', { PACER_MAX: '20', PACER_SQS: '10', PACER_SQS_QUEUE: 'jobs' });
  await cluster.addApp('/api', {
    PACER_MAX: '20',
    PACER_PROMETHEUS: '10',
    PACER_PROMETHEUS_QUERY: 'sum(requests)',
  });
  const sqs = await serve(() => ({
    QueueUrl: 'https://127.0.0.1:1/1/jobs',
    Attributes: { ApproximateNumberOfMessages: '90', ApproximateNumberOfMessagesNotVisible: '10' },
  }));
  const prometheus = await serve(() => ({
    status: 'success',
    data: { resultType: 'vector', result: [{ metric: {}, value: [Date.now() / 1000, '100'] }] },
  }));
  const webhook = await serve(() => 'ok');

  const env = { PACER_CREDENTIALS: SECRET, NODE_EXTRA_CA_CERTS: join(tempDir(), 'ca.pem') };
  const aws = await startFunctions(env);
  aws.startPool = (name, ...rest) => runtimeClientPool(functions[name], ...rest);

  const certificate = certificateFor('IP:127.0.0.1');
  writeFileSync(env.NODE_EXTRA_CA_CERTS, certificate.cert);
  const peers = {
    AWS_ENDPOINT_URL_LAMBDA: aws,
    AWS_ENDPOINT_URL_DYNAMODB: aws,
    AWS_ENDPOINT_URL_SECRETS_MANAGER: aws,
    AWS_ENDPOINT_URL_SQS: sqs,
    MARATHON_URL: cluster.marathon,
    MESOS_URL: cluster.master,
    PACER_PROMETHEUS_URL: prometheus,
    PACER_WEBHOOK_URL: webhook,
  };
  // Otherwise a slow machine would let the client's own idle timer close connections first.
  for (const { server } of [sqs, prometheus, webhook, cluster.marathon, cluster.master]) {
    server.keepAliveTimeout = 600_000;
  }
  const gateways = {};
  for (const [variable, { url }] of Object.entries(peers)) {
    gateways[variable] = await startGateway(url, certificate);
    env[variable] = gateways[variable].url;
  }
  gateways.agent = await startGateway(cluster.agents[0].url, certificate);
  cluster.model.agents[0].address = new URL(gateways.agent.url).host;

  /** After this, the functions must read the secret again. */
  function changePassword(password) {
    aws.secrets[SECRET] = { marathon: { username: 'pacer', password } };
    cluster.intercept = ({ headers }) =>
      headers.authorization === `Basic ${btoa(`pacer:${password}`)}` ? undefined : reply(401);
  }
  return { cluster, aws, gateways, webhook, changePassword };
}

describeWith(['aws-lambda-ric', 'unzip', 'openssl'], "under Lambda's runtime client", () => {
  const unzipped = tempDir(afterAll);
  let functions;

  it.each(Object.keys(DROPS))(
    'the zips lose none of ten passes when, while they are frozen, their connections are %s',
    async (drop) => {
      functions ??= await unzipFunctions(unzipped);
      const { cluster, aws, gateways, webhook, changePassword } = await deploy(functions);
      const count = (field) => mapValues(gateways, (gateway) => gateway[field]);

      for (let pass = 1; pass <= PASSES; pass++) {
        changePassword(`password-${pass}`);
        const report = await aws.invoke('collect', SCHEDULED);
        await aws.invoke('monitor', SCHEDULED);
        const inspected = await aws.invoke('inspect', DRY_RUN);

        expect(count('lost'), `pass ${pass}`).toEqual(mapValues(gateways, () => 0));
        expect(
          report.apps.map(({ id, outcome, signals }) => [id, outcome, signals[0].value]),
          `pass ${pass}`,
        ).toEqual([
          ['/api', 'held', 100],
          ['/web', 'scaled', expect.closeTo(0.9)],
          ['/wide', 'held', expect.closeTo(0.8)],
          ['/worker', 'held', 100],
        ]);
        expect(decompress(inspected).answer.apps).toMatchObject([{ id: '/api', outcome: 'held' }]);
        for (const gateway of Object.values(gateways)) gateway.dropAll(DROPS[drop]);
      }

      expect([cluster.writes().length, webhook.requests.length]).toEqual([PASSES, PASSES]);
      const figures = (name) => aws.metrics().flatMap((m) => (m.name === name ? [m.value] : []));
      expect(figures('PassesFinished')).toEqual(Array(PASSES).fill(1));
      expect(figures('LeaderElected')).toEqual(Array(PASSES).fill(1));
      expect(aws.logs().filter(({ level }) => level && level !== 'INFO')).toEqual([]);

      // The functions stayed warm, and each peer was in use throughout.
      const coldStarts = aws.logs().filter((line) => line.message === 'pass' && line.cold_start);
      expect(coldStarts).toHaveLength(1);
      expect(aws.runs.filter(({ name }) => name === 'probe')).toHaveLength(2 * PASSES);
      for (const [peer, { opened }] of Object.entries(gateways)) {
        expect(opened, peer).toBeGreaterThanOrEqual(PASSES);
      }
      // Within a pass, connections are still shared.
      const { opened, dropped } = gateways.AWS_ENDPOINT_URL_DYNAMODB;
      expect(dropped).toBeGreaterThanOrEqual(PASSES);
      expect(opened).toBeLessThan(
        aws.calls.filter(({ resource }) => resource === TABLE).length / 2,
      );
    },
    180_000,
  );
});
