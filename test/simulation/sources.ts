import { concurrencyOf, JOB_TIME, PER_INSTANCE, UWSGI_WORKERS } from './signals.js';

export const HANG = Symbol('hang');

export const json = (body, status = 200) => ({ status, text: JSON.stringify(body) });

const vector = (...values) =>
  json({
    data: { resultType: 'vector', result: values.map((value) => ({ value: [0, String(value)] })) },
  });

const workersOf = (utilization) => ({
  workers: Array.from({ length: UWSGI_WORKERS }, (_, index) => ({
    status: index < Math.round(utilization * UWSGI_WORKERS) ? 'busy' : 'idle',
  })),
});

/** The servers that show the apps' load. An app's `trouble` is that of all its tasks and queries. */
export function sourcesFor(world, witness, clock) {
  const { chance, troubleOf } = world;
  const agents = new Map(world.agents.map((agent) => [agent.id, agent]));

  function rowOf(task, skew) {
    const app = world.apps.get(task.app.id);
    const timestamp = world.clock.now() / 1000 + skew;
    const lie = troubleOf(task) === 'lies' ? (task.lie * Math.round(timestamp)) % 999_983 : 0;
    const memoryShare = app?.signal === 'memory' ? 0.05 + world.utilization(app) / 2 : 0.1;
    return {
      executor_id: task.task.id,
      statistics: {
        timestamp,
        cpus_user_time_secs: app && troubleOf(app) ? 'garbage' : task.cpuSeconds + lie,
        cpus_system_time_secs: 0,
        mem_rss_bytes: Math.round(memoryShare * task.app.mem * 2 ** 20),
      },
    };
  }

  function agent(_request, host) {
    const self = agents.get(host);
    const trouble = troubleOf(self);
    if (trouble === 'hangs' || trouble === 'cut off') return HANG;
    if (trouble === 'dead') return undefined;
    if (trouble === 'garbage') return { status: 200, text: '[{"executor_id":' };
    const rows =
      (trouble === 'frozen' && self.rows) ||
      [...self.instances]
        .filter((task) => task.hasRun && troubleOf(task) !== 'refuses')
        .map((task) => rowOf(task, self.skew));
    if (!witness.dryRun) self.rows = rows;
    return { ...json(rows), received: () => witness.sawRows(rows) };
  }

  function task({ origin, timeout, deadline }, host) {
    const self = [...agents.get(host).instances].find(({ task }) =>
      origin.endsWith(`:${task.ports[0]}`),
    );
    const app = world.apps.get(self?.app.id);
    const trouble =
      app && !self.agent.unreachable ? (troubleOf(app) ?? troubleOf(self)) : 'refuses';
    if (trouble === 'refuses') return undefined;
    if (trouble === 'errs') return json({ utilization: 0 }, 500);
    if (trouble === 'lies') {
      return json({ utilization: [-3, 80, 'NaN', null][(self.lie ?? 0) % 4] });
    }
    const exact = { hangs: 1, sick: 0 }[trouble] ?? world.utilizations(app)(self);
    const isUwsgi = app.signal === 'uwsgi';
    const utilization = isUwsgi ? Math.round(exact * UWSGI_WORKERS) / UWSGI_WORKERS : exact;
    // A hang that the deadline cuts short shows nothing.
    if (trouble !== 'hangs' || clock.now() + timeout < deadline) {
      witness.sawValue(self.task.id, utilization);
    }
    if (trouble === 'hangs') return HANG;
    return json(isUwsgi ? workersOf(utilization) : { utilization });
  }

  function prometheus({ path }) {
    const app = world.apps.get(new URLSearchParams(path.split('?')[1]).get('query'));
    if (app && troubleOf(app)) return troubleOf(app) === 'hangs' ? HANG : vector('NaN');
    if (!app || chance.fault(0.08)) {
      return chance.pick([vector(), vector('NaN'), vector(-1), vector(0, 0), json({}, 503), HANG]);
    }
    if (app.shownBy === 'mean' && !app.tasks.some(world.isServing)) return vector();
    const value = app.shownBy === 'mean' ? world.utilization(app) : app.load;
    return { ...vector(value), received: () => witness.sawValue(app.id, value) };
  }

  function lengthOf(app) {
    const messages = Math.ceil(app.load * PER_INSTANCE);
    const busy = app.tasks.filter(world.isServing).filter(world.utilizations(app)).length;
    const inFlight = Math.min(messages, busy);
    return { waiting: messages - inFlight, inFlight };
  }

  function backlogOf(app) {
    const serving = app.tasks.filter(world.isServing).length;
    const busy = app.backlog > 0 ? serving : Math.min(serving, app.load);
    const places = concurrencyOf(app);
    return {
      waiting: Math.ceil((app.backlog / JOB_TIME) * places),
      inFlight: Math.ceil(busy * places),
    };
  }

  function sqs({ path }) {
    const app = world.apps.get(path);
    if (!app || troubleOf(app)) return HANG;
    if (chance.fault(0.05)) return chance.pick([json({}, 503), HANG]);
    const queue = app.shownBy === 'backlog' ? backlogOf(app) : lengthOf(app);
    const value = queue.waiting + queue.inFlight;
    return {
      ...json({ value, queue }),
      received() {
        witness.sawValue(app.id, app.shownBy === 'backlog' ? app.backlog : value / PER_INSTANCE);
        witness.inFlight.set(app.id, queue.inFlight);
      },
    };
  }

  function haproxy() {
    if (chance.fault(0.05)) return chance.pick([{ status: 200, text: '<html>' }, undefined, HANG]);
    const apps = [...world.apps.values()].filter(
      (app) => app.signal === 'haproxy' && !troubleOf(app),
    );
    const rows = apps.map(
      ({ id, requests }) =>
        `${id.slice(1).replaceAll('/', '_')}_80,BACKEND,${Math.round(requests)},UP`,
    );
    return {
      status: 200,
      text: ['# pxname,svname,stot,status', ...rows, ''].join('\n'),
      received: () => apps.map(({ id, load }) => witness.sawValue(id, load)),
    };
  }

  return { agent, task, prometheus, sqs, haproxy };
}
