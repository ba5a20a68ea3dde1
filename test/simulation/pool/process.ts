import { Cluster } from '../../../lib/cluster/cluster.js';
import { inProcess } from '../../../lib/collect/context.js';
import { NetworkError } from '../../../lib/http/request.js';
import { DynamoStore } from '../../../lib/store/dynamo.js';
import { modelDynamo } from '../model-dynamo.js';
import { json } from '../sources.js';
import { never } from '../virtual-clock.js';

const LATENCY = 100;
/** Calls are far rarer than writes, and the writes of a drain rarer than those of any pass. */
const CRASHES = { call: 0.06, step: 0.015, write: 0.001 };

const asSent = ({ status, body }) =>
  typeof body === 'string' ? { status, text: body } : json(body, status);

/**
 * One of Pacer's processes: a pass, a run of the pool, or a command. It may crash before and after
 * each write and each call, and then never does anything again.
 */
export function startProcess({ site, court, judge, config, meanwhile }) {
  const { chance, clock, model, cloud } = site;
  let hasCrashed = false;
  const whileAlive = () => (hasCrashed ? never() : undefined);

  async function mayCrashAround(name, risk, act) {
    function mayCrash(when) {
      if (!hasCrashed && chance.fault(risk)) {
        hasCrashed = true;
        court.counts.crashes++;
        judge.count(`crashes ${when} ${name}`);
      }
      return whileAlive();
    }
    await mayCrash('before');
    try {
      return await act();
    } finally {
      await mayCrash('after');
    }
  }

  function marathon({ method = 'GET', path, body }) {
    const answer = () => model.marathon(method, path, body);
    return asSent(judge.marathon(method, path.split('?')[0], body, answer));
  }

  function master({ origin, path, body }) {
    if (!model.leaderless && !origin.endsWith(`-${site.leader}`)) {
      return { status: 307, text: '', location: `//master-${site.leader}${path}` };
    }
    const answer = () => model.master(path, body);
    return asSent(body ? judge.master(JSON.parse(body), answer) : answer());
  }

  function prometheus({ path }) {
    const app = site.app(new URLSearchParams(path.split('?')[1]).get('query'));
    const result = [{ value: [0, String(site.loadOf(app))] }];
    return json({ data: { resultType: 'vector', result } });
  }

  async function exchange(request) {
    const { origin, method = 'GET', timeout, deadline } = request;
    await whileAlive();
    const server = { marathon, master, prometheus }[/\/\/([a-z]+)/.exec(origin)?.[1]];
    // No app here is scaled by what its agents report.
    if (!server) return json([]);
    const giveUpAt = Math.min(deadline, clock.now() + timeout);
    if (clock.now() >= giveUpAt) throw new NetworkError('cut-short', 'no answer');
    if (server === marathon) meanwhile();
    site.update();

    const fault =
      chance.fault(method === 'GET' ? 0.004 : 0.12) &&
      chance.pick(['refused', 'overloaded', 'lost request', 'lost reply', 'lost reply', 'slow']);
    if (fault === 'refused') throw new NetworkError('unreachable', 'connection refused');
    if (fault === 'overloaded') return { status: 503, text: '' };
    const reply = fault === 'lost request' ? undefined : server(request);
    const delay = fault === 'slow' ? chance.whole(1, 15) * 1000 : LATENCY;
    const arrivesAt = reply && fault !== 'lost reply' ? clock.now() + delay : Infinity;
    await clock.sleep(Math.min(arrivesAt, giveUpAt) - clock.now());
    if (arrivesAt > giveUpAt) throw new NetworkError('timeout', 'no answer');
    return reply;
  }

  function send(request) {
    const { method = 'GET', path, body } = request;
    if (method === 'GET') return exchange(request);
    const name = path === '/api/v1' ? JSON.parse(body).type : method;
    return mayCrashAround(name, CRASHES.call, () => exchange(request));
  }

  const ignore = () => {};
  const witness = {
    whileAlive,
    beforeWrite: whileAlive,
    asksFor: ignore,
    stores: ignore,
    releasedLease: ignore,
  };
  const dynamo = modelDynamo(court.items, { clock, chance, stored: new Map() }, witness);
  const write = (call) => (input, deadline) => {
    const isStep = /^(drains|pool$|app#)/.test(input.Item?.pk.S);
    return mayCrashAround('a write', isStep ? CRASHES.step : CRASHES.write, () =>
      call(input, deadline),
    );
  };
  const store = new DynamoStore('table', {
    ...dynamo,
    putItem: write(dynamo.putItem),
    batchWriteItem: write(dynamo.batchWriteItem),
  });

  const change =
    (name) =>
    (...args) =>
      mayCrashAround(name, CRASHES.call, () => {
        site.update();
        judge[name](...args);
        return cloud[name](...args);
      });
  const groups = {
    async describe(names) {
      await whileAlive();
      return cloud.describe(names);
    },
    setDesired: change('setDesired'),
    terminate: change('terminate'),
  };
  const cluster = new Cluster(config, send, clock);
  return { context: inProcess({ config, clock, send, cluster }, store), groups };
}
