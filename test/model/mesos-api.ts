// The leading master's replies, after Mesos's master/readonly_handler.cpp and common/http.cpp.
import { consumedBy, freeOf, isReturning, poolOf, rounded, SCALARS } from './offers.js';

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
const amounts = (amountOf) => Object.fromEntries(SCALARS.map((name) => [name, amountOf(name)]));

function merged(ranges) {
  const result = [];
  for (const [begin, end] of ranges.toSorted(([a], [b]) => a - b)) {
    if (result.at(-1)?.end === begin - 1) result.at(-1).end = end;
    else result.push({ begin, end });
  }
  return result;
}

/** A part is one role's amounts and port ranges. A summary adds parts up, with the ports as text. */
function summary(parts) {
  const ranges = merged(parts.flatMap((part) => part.ranges));
  const ports = `[${ranges.map(({ begin, end }) => `${begin}-${end}`).join(', ')}]`;
  return {
    ...amounts((name) => rounded(parts.reduce((sum, part) => sum + part[name], 0))),
    ...(ranges.length > 0 && { ports }),
  };
}

function items({ role, ranges, dynamic, labels, volume, ...part }) {
  const reservation = { type: dynamic ? 'DYNAMIC' : 'STATIC', role, ...(labels && { labels }) };
  const owner = { role, ...(role !== '*' && { reservations: [reservation] }) };
  const isVolume = (name) => volume && name === 'disk';
  const scalars = SCALARS.filter((name) => part[name] > 0 || isVolume(name)).map((name) => ({
    name,
    type: 'SCALAR',
    scalar: { value: part[name] },
    ...owner,
    ...(isVolume(name) && { disk: { persistence: { id: 'data' } } }),
  }));
  const ports = { name: 'ports', type: 'RANGES', ranges: { range: merged(ranges) }, ...owner };
  return ranges.length > 0 ? [...scalars, ports] : scalars;
}

const domainOf = ({ region, zone }) =>
  region && {
    domain: { fault_domain: { region: { name: region }, zone: { name: zone ?? region } } },
  };

/** Marathon reserves what a task with a volume takes. core/launcher/impl/InstanceOpFactoryImpl.scala */
const residentPart = (agent, room) => ({
  role: room.role === '*' ? 'marathon' : room.role,
  ...amounts((name) => room.shares.find(([role, own]) => role === '*' && own === name)?.[2] ?? 0),
  volume: true,
  labels: { labels: [{ key: 'marathon_framework_id' }, { key: 'marathon_task_id' }] },
  isUsed: [...agent.instances].some((instance) => instance.room === room),
});

/** What the agent has and what is used of it. A dynamic reservation comes out of what was unreserved. */
function partsOf(agent) {
  const dynamic = [
    ...agent.reservations,
    ...[...agent.residents].map((room) => residentPart(agent, room)),
  ].map((part) => ({ ...part, ...amounts((name) => part[name] ?? 0), ranges: [], dynamic: true }));
  const taken = summary(dynamic);
  const has = (role, name) => (poolOf(agent, role)[name] ?? 0) - (role === '*' ? taken[name] : 0);
  const roles = ['*', ...Object.keys(agent.reserved)];
  const total = roles.map((role) => ({
    role,
    ...amounts((name) => rounded(has(role, name))),
    ranges: poolOf(agent, role).ports ? [poolOf(agent, role).ports] : [],
  }));
  const used = roles.map((role) => ({
    role,
    ...amounts((name) => rounded(has(role, name) - freeOf(agent, role, name))),
    ranges: [...agent.heldPorts].filter(([, own]) => own === role).map(([port]) => [port, port]),
  }));
  return { total: [...total, ...dynamic], used: [...used, ...dynamic.filter((one) => one.isUsed)] };
}

function agentJson(model, agent, withFullLists) {
  const { total, used } = partsOf(agent);
  const [unreserved, ...reserved] = total;
  const shown = {};
  for (const part of reserved.filter(({ hidden }) => !hidden)) {
    shown[part.role] = [...(shown[part.role] ?? []), part];
  }
  const deactivated = Boolean(agent.deactivated || agent.draining);
  const { hasDraining, mesos } = model.traits;
  return {
    id: agent.id,
    hostname: agent.hostname,
    port: Number(agent.address.split(':').at(-1)),
    attributes: agent.attributes,
    ...domainOf(agent),
    pid: `slave(1)@${agent.address}`,
    registered_time: agent.registeredAt / 1000,
    resources: summary(total),
    used_resources: summary(used),
    offered_resources: summary([]),
    reserved_resources: mapValues(shown, summary),
    unreserved_resources: summary([unreserved]),
    active: agent.active && !deactivated,
    ...(hasDraining && { deactivated }),
    ...(hasDraining && agent.draining && { drain_info: { state: 'DRAINING', config: {} } }),
    version: mesos,
    ...(withFullLists && {
      reserved_resources_full: mapValues(shown, (parts) => parts.flatMap(items)),
      unreserved_resources_full: items(unreserved),
      used_resources_full: used.flatMap(items),
      offered_resources_full: [],
    }),
  };
}

/** An unreachable agent leaves the list. master/master.cpp */
const registered = (model) =>
  model.agents.filter((agent) => !agent.unreachable && !isReturning(model, agent));

const agentsJson = (model, withFullLists) => ({
  slaves: registered(model).map((agent) => agentJson(model, agent, withFullLists)),
  recovered_slaves: model.agents
    .filter((agent) => !agent.unreachable && isReturning(model, agent))
    .map(({ id, hostname }) => ({ id, hostname })),
});

/** The tasks of every framework. Room that a test has given to `others` by hand counts as one. */
export function taskCountOf(agent) {
  const isByHand = agent.reservations.size === 0 && Object.values(agent.others).some(Boolean);
  return agent.instances.size + (agent.otherTasks.size || Number(isByHand));
}

function summaryJson(model, agent) {
  const staging = [...agent.instances].filter(({ hasRun }) => !hasRun).length;
  return {
    ...agentJson(model, agent, false),
    TASK_STAGING: staging,
    TASK_STARTING: 0,
    TASK_RUNNING: taskCountOf(agent) - staging,
    TASK_KILLING: 0,
  };
}

function roleJson(model, name) {
  const consumed = amounts((resource) => consumedBy(model, name, resource));
  const limit = model.quota[name] ?? {};
  const role = { name, weight: 1, resources: consumed, frameworks: [model.frameworkId] };
  if (!model.traits.hasDraining) return role;
  return { ...role, allocated: consumed, quota: { role: name, guarantee: {}, limit, consumed } };
}

/** master/http.cpp */
const windowJson = ({ hostname, address, maintenance: { start, duration } }) => ({
  machine_ids: [{ hostname, ip: address.split(':')[0] }],
  unavailability: {
    start: { nanoseconds: start * 1e6 },
    ...(duration && { duration: { nanoseconds: duration * 1e6 } }),
  },
});

const READS = {
  '/slaves': (model) => agentsJson(model, true),
  '/state-summary': (model) => ({
    slaves: registered(model).map((agent) => summaryJson(model, agent)),
  }),
  '/version': (model) => ({ version: model.traits.mesos }),
  '/state': (model) => ({
    version: model.traits.mesos,
    pid: `master@${model.masterAddress}`,
    leader: `master@${model.masterAddress}`,
    ...domainOf(model),
    ...agentsJson(model, false),
  }),
  '/roles': (model) => ({
    roles: [...new Set([...model.allocated.keys(), ...Object.keys(model.quota)])].map((name) =>
      roleJson(model, name),
    ),
  }),
  // Before Mesos 1.9 a guarantee is also the limit. master/quota_handler.cpp
  '/quota': (model) => {
    const infos = Object.entries(model.traits.hasDraining ? {} : model.quota).map(
      ([role, limit]) => ({ role, guarantee: items({ ...limit, role: '*', ranges: [] }) }),
    );
    return infos.length > 0 ? { infos } : {};
  },
  '/maintenance/schedule': (model) => {
    const windows = model.agents.filter(({ maintenance }) => maintenance).map(windowJson);
    return windows.length > 0 ? { windows } : {};
  },
};

export function answerMaster(model, path) {
  const read = READS[path.replace(/^\/master/, '')];
  return read ? { status: 200, body: read(model) } : { status: 404, body: '' };
}

const badRequest = (body) => ({ status: 400, body });

/** POST /api/v1. An agent that is unreachable or has not come back is still known. master/http.cpp */
export function answerOperator(model, text) {
  const { type, ...call } = JSON.parse(text);
  if (!model.traits.hasDraining || !['DEACTIVATE_AGENT', 'REACTIVATE_AGENT'].includes(type)) {
    return badRequest(
      `Failed to convert JSON into Call protobuf: Failed to find enum for '${type}'`,
    );
  }
  const id = call[type.toLowerCase()]?.agent_id?.value;
  if (id === undefined) return badRequest(`Expecting '${type.toLowerCase()}' to be present`);
  if (!model.mayOperate(type)) return { status: 403, body: '' };
  const agent = model.agents.find((one) => one.id === id);
  const reactivates = type === 'REACTIVATE_AGENT';
  if (!agent && !reactivates) return badRequest('Unknown agent');
  if (reactivates) {
    if (!agent?.deactivated && !agent?.draining) return badRequest('Agent is not deactivated');
    if (agent.draining && taskCountOf(agent) > 0) {
      return badRequest('Agent is still in the DRAINING state');
    }
    agent.draining = false;
    model.roomFreed = true;
  }
  agent.deactivated = !reactivates;
  model.update();
  if (reactivates && !registered(model).includes(agent)) {
    return { status: 409, body: 'Agent removed while processing the call' };
  }
  return { status: 200, body: '' };
}
