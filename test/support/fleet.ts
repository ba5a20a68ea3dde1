import { Cluster } from '../../lib/cluster/cluster.js';
import { collect } from '../../lib/collect/collect.js';
import { inProcess } from '../../lib/collect/context.js';
import { readConfig } from '../../lib/config/config.js';
import { NetworkError } from '../../lib/http/request.js';
import { DynamoStore } from '../../lib/store/dynamo.js';
import { isRunning } from '../model/instances.js';
import { Model } from '../model/model.js';
import { virtualClock } from '../simulation/virtual-clock.js';

const MINUTE = 60_000;
const LATENCY = 20;
const CPUS_AN_AGENT = 20;
export const TARGET = 0.5;

/** A table that never fails and takes no time. One pass runs at a time, so every condition holds. */
function tableInMemory() {
  const items = new Map();
  const keyOf = ({ pk, sk }) => `${pk.S}|${sk.S}`;
  const put = ({ Item }) => items.set(keyOf(Item), Item);
  const dynamo = {
    getItem: async ({ Key }) => ({ Item: items.get(keyOf(Key)) }),
    putItem: async (input) => put(input),
    batchGetItem: async ({ RequestItems: { table } }) => ({
      Responses: { table: table.Keys.flatMap((key) => items.get(keyOf(key)) ?? []) },
    }),
    batchWriteItem: async ({ RequestItems: { table } }) => {
      for (const { PutRequest } of table) put(PutRequest);
      return {};
    },
    query: async () => ({ Items: [] }),
  };
  return new DynamoStore('table', dynamo);
}

/**
 * Many apps on the model cluster, under the real pass, without sockets and on a virtual clock. Each
 * task has one CPU and takes three minutes to start. An app's `load` is the CPUs that it would use.
 */
export function modelFleet({
  version,
  cpus,
  marathonLatency = LATENCY,
  env = {},
  store = tableInMemory(),
}) {
  const clock = virtualClock(Date.UTC(2026, 2, 2));
  const model = new Model({
    version,
    clock,
    agents: Array(Math.ceil(cpus / CPUS_AN_AGENT)).fill({ cpus: CPUS_AN_AGENT }),
    onLaunch: (instance) => Object.assign(instance, { cpuSeconds: 0 }),
  });
  const config = readConfig({ MARATHON_URL: 'marathon', MESOS_URL: 'master', ...env });
  const apps = [];
  const traffic = { requests: [], inFlight: 0, mostInFlight: 0 };

  const instancesOf = (app) => model.runOf(app.listed).instances;
  const serving = (app) =>
    instancesOf(app).filter((one) => isRunning(one) && one.servesAt <= clock.now());

  function statistics(host) {
    const { instances } = model.agents.find(({ id }) => id === host);
    const body = [...instances].map(({ task, cpuSeconds }) => ({
      executor_id: task.id,
      statistics: {
        timestamp: countedAt / 1000,
        cpus_user_time_secs: cpuSeconds,
        cpus_system_time_secs: 0,
      },
    }));
    return { status: 200, body };
  }

  let countedAt = clock.now();
  function countCpu() {
    model.update();
    const seconds = (clock.now() - countedAt) / 1000;
    countedAt = clock.now();
    for (const app of apps) {
      const instances = serving(app);
      const each = Math.min(1, app.load / instances.length);
      for (const instance of instances) instance.cpuSeconds += seconds * each;
    }
  }

  async function send({ origin, method = 'GET', path, body, timeout, deadline }) {
    const host = new URL(origin).hostname;
    const isMarathon = host === 'marathon';
    if (clock.now() >= deadline) throw new NetworkError('cut-short', 'no answer');
    traffic.requests.push({ host, method, path, at: clock.now() });
    let answer;
    if (isMarathon) answer = model.marathon(method, path, body);
    else answer = host === 'master' ? model.master(path) : statistics(host);
    const text = typeof answer.body === 'string' ? answer.body : JSON.stringify(answer.body);

    const latency = isMarathon ? marathonLatency : LATENCY;
    const wait = Math.min(latency, timeout, deadline - clock.now());
    traffic.inFlight += Number(isMarathon);
    traffic.mostInFlight = Math.max(traffic.mostInFlight, traffic.inFlight);
    await clock.sleep(wait);
    traffic.inFlight -= Number(isMarathon);
    if (wait < latency) throw new NetworkError('cut-short', 'no answer');
    return { status: answer.status, text: text ?? '' };
  }

  return {
    traffic,
    serving,
    /** The apps start out at their target. */
    addApps(name, count, instances) {
      const added = Array.from({ length: count }, (_, index) => {
        const definition = {
          id: `/${name}-${index}`,
          instances,
          labels: { PACER_MAX: '40', PACER_CPU: String(TARGET) },
          healthChecks: [{ protocol: 'MESOS_HTTP', gracePeriodSeconds: 300, intervalSeconds: 10 }],
        };
        const listed = model.addOldApp(definition, { startup: 3 * MINUTE });
        return { listed, load: instances * TARGET };
      });
      apps.push(...added);
      return added;
    },
    /** Lets the present loads run until the next whole minute. */
    async nextMinute() {
      await finish(clock, clock.sleep(MINUTE - (clock.now() % MINUTE)));
      countCpu();
    },
    async pass() {
      const context = inProcess(
        { config, clock, send, cluster: new Cluster(config, send, clock) },
        store,
      );
      return (await finish(clock, collect(context, { dryRun: false }))).report;
    },
  };
}

async function finish(clock, work) {
  let isOver = false;
  const end = () => {
    isOver = true;
  };
  work.then(end, end);
  await clock.runUntil(() => isOver);
  return work;
}
