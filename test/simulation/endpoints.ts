import { NetworkError } from '../../lib/http/request.js';

import { HANG, json, sourcesFor } from './sources.js';

export const VARIABLES = {
  MARATHON_URL: 'marathon-0,marathon-1',
  MESOS_URL: 'master-0,master-1',
  PACER_PROMETHEUS_URL: 'prometheus',
  PACER_HAPROXY_URL: 'haproxy',
};

const LATENCY = 100;

/** The network as one pass meets it. What it is shown, and what it writes, goes to its `witness`. */
export function endpointsFor(world, witness, meanwhile, clock = world.clock) {
  const { chance, model } = world;
  const asSent = ({ status, body }) =>
    typeof body === 'string' ? { status, text: body } : json(body, status);

  /** What the witness is to note if a reading's reply arrives. */
  function noteOf(route) {
    const apps = [...world.apps.values()];
    if (route === '/v2/apps') return witness.listing(apps);
    if (route === '/v2/info') return witness.sawVersion;
    if (route === '/v2/queue') {
      const forOffers = apps.filter(
        (app) => app.waiting > 0 && model.runOf(app.listed).backOffUntil <= model.now(),
      );
      return witness.listingQueue(apps, forOffers);
    }
    const app = world.apps.get(route.slice('/v2/apps'.length));
    return app && witness.look(app);
  }

  function marathon({ method = 'GET', path, body }) {
    const [route, query] = path.split('?');
    const force = new URLSearchParams(query).get('force') === 'true';
    const { instances, ids: named } = body ? JSON.parse(body) : {};
    const id = named ? witness.appOfTask(named[0]) : route.slice('/v2/apps'.length);

    if (method === 'PUT') witness.ordered(id, instances, force);
    if (method === 'POST') witness.named(id, named, force);
    if (method === 'DELETE') witness.cancelled(route.split('/').at(-1), force);
    if (chance.fault(0.01)) return { status: chance.pick([502, 503]), text: '<html>' };
    if (!['PUT', 'POST'].includes(method) || model.leaderless) {
      const answer = model.marathon(method, path, body);
      return { ...asSent(answer), received: answer.status === 200 ? noteOf(route) : undefined };
    }

    if (chance.fault(0.04)) {
      return json({ message: chance.pick(['Not Authorized', '--max_running_deployments']) }, 403);
    }
    if (chance.fault(0.02)) return json({ message: 'locked', deployments: [] }, 409);
    const before = model.app(id)?.instances;
    const noteLanding = witness.landing(id, named);
    const answer = model.marathon(method, path, body);
    if (answer.status !== 200) return asSent(answer);
    // A scale-in that leaves instances waiting may never end by itself.
    const mayBeReleased = model.app(id)?.instances > before || witness.waiting.includes(id);
    noteLanding();
    if (chance.fault(0.08)) return chance.pick([HANG, { status: 503, text: '' }]);
    return {
      ...asSent(answer),
      received: () => witness.owns(answer.body.deploymentId, mayBeReleased),
    };
  }

  function master({ origin, path }) {
    if (!model.leaderless && !origin.endsWith(`-${world.leader}`)) {
      return { status: 307, text: '', location: `//master-${world.leader}${path}` };
    }
    const answer = model.master(path);
    const showsRoom = answer.status === 200 && path.includes('/slaves');
    return { ...asSent(answer), received: showsRoom ? witness.listingRoom() : undefined };
  }

  const { agent, task, ...external } = sourcesFor(world, witness, clock);
  const SERVERS = { marathon, master, ...external };
  const onAgent = (request, host) =>
    (request.origin.endsWith(':5051') ? agent : task)(request, host);

  async function exchange(request) {
    const { origin, method = 'GET', timeout, deadline } = request;
    // No order depends on pods. A refusal draws nothing from the seed, and must fail no pass.
    if (request.path === '/v2/pods/::status') return json({ message: 'Not Authorized' }, 403);
    if (request.path === '/v2/info') witness.askedVersion();
    if (method === 'GET') witness.asked(request.path.split('?')[0].slice('/v2/apps'.length));
    else await witness.beforeWrite();
    await witness.whileAlive();
    const giveUpAt = Math.min(deadline, clock.now() + timeout);
    const silence = () =>
      new NetworkError(giveUpAt < deadline ? 'timeout' : 'cut-short', 'no answer');
    if (clock.now() >= deadline) throw silence();

    const host = origin.slice('http://'.length).split(':')[0];
    const isMarathon = host.startsWith('marathon');
    if (isMarathon) meanwhile(request);
    world.update();
    const reply =
      isMarathon && chance.fault(0.005)
        ? undefined
        : (SERVERS[host.split('-')[0]] ?? onAgent)(request, host);
    if (!reply) throw new NetworkError('unreachable', 'connection refused');

    const arrivesAt =
      reply === HANG
        ? Infinity
        : clock.now() + (isMarathon && chance.fault(0.03) ? chance.whole(1, 25) * 1000 : LATENCY);
    await clock.sleep(Math.min(arrivesAt, giveUpAt) - clock.now());
    if (arrivesAt > giveUpAt) throw silence();
    if (reply.status >= 500) witness.failedToRead(request.path);
    reply.received?.();
    return reply;
  }

  return (request) =>
    exchange(request)
      .catch((error) => {
        witness.failedToRead(request.path);
        throw error;
      })
      .finally(() => {
        if (!witness.calledScale) witness.measuredAt = clock.now();
      });
}
