// The agents' room, and which agent takes an instance. After Marathon's mesos/ResourceMatcher.scala
// and tasks/PortsMatcher.scala, and Mesos's master/allocator/mesos/hierarchical.cpp.
import { constraintTest } from './constraints.js';

export const SCALARS = ['cpus', 'mem', 'disk', 'gpus'];
const SHORTAGES = {
  cpus: 'InsufficientCpus',
  mem: 'InsufficientMemory',
  disk: 'InsufficientDisk',
  gpus: 'InsufficientGpus',
};

/** Mesos keeps three decimals. common/values.cpp */
export const rounded = (value) => Math.round(value * 1000) / 1000;

/**
 * The scalars and `ports` are what is unreserved; `reserved` has the same for each role. `others`
 * is the unreserved room that other frameworks take whenever it is free.
 */
export const makeAgent = (id, fields) => ({
  id,
  hostname: id,
  address: `${fields.id ?? id}:5051`,
  cpus: 64,
  mem: 262_144,
  disk: 1_000_000,
  gpus: 0,
  ports: [31_000, 32_000],
  reserved: {},
  others: {},
  attributes: {},
  /** Whether it is connected. `deactivated` and `draining` are what operators have done. */
  active: true,
  deactivated: false,
  /** Other frameworks' tasks and pods' instances, and dynamic reservations. `others` has their room. */
  otherTasks: new Set(),
  reservations: new Set(),
  ...fields,
  /** What Marathon's tasks hold: amounts by role, and the role of each port. */
  held: {},
  heldPorts: new Map(),
  portCursor: 0,
  instances: new Set(),
  /** The rooms of tasks with a persistent volume, which outlast the tasks. */
  residents: new Set(),
});

export const isReturning = (model, agent) => model.now() < agent.returnsAt;

export const takesTasks = (model, agent) =>
  agent.active &&
  !(agent.deactivated || agent.draining || agent.unreachable || isReturning(model, agent));

export const hasVolume = (app) => app.container?.volumes?.some(({ persistent }) => persistent);

export const poolOf = (agent, role) => (role === '*' ? agent : agent.reserved[role]);

export function freeOf(agent, role, name) {
  const others = role === '*' ? (agent.others[name] ?? 0) : 0;
  const total = poolOf(agent, role)?.[name] ?? 0;
  return Math.max(0, rounded(total - (agent.held[role]?.[name] ?? 0) - others));
}

export const roleOf = (model, app) => app.role ?? model.role;

/** Mesos offers a role only its own reservations, its ancestors', and what is unreserved. */
function rolesOn(agent, role, accepted = ['*', role]) {
  const offered = Object.keys(agent.reserved).filter((own) => `${role}/`.startsWith(`${own}/`));
  return [...offered, '*'].filter((own) => accepted.includes(own));
}

/** The host ports that a task asks for, with 0 for any. */
function portsWanted(app) {
  const mappings = app.container?.portMappings ?? app.container?.docker?.portMappings;
  if (mappings?.length) return mappings.flatMap(({ hostPort }) => hostPort ?? []);
  return (app.portDefinitions ?? []).map(({ port }) => (app.requirePorts ? port : 0));
}

function findPorts(agent, roles, wanted) {
  const found = new Map();
  const isFree = (port) => !agent.heldPorts.has(port) && !found.has(port);
  const take = (fixed, role) => {
    const [first, last] = poolOf(agent, role).ports ?? [1, 0];
    if (fixed) return fixed >= first && fixed <= last && isFree(fixed) && found.set(fixed, role);
    const size = last - first + 1;
    // Marathon picks at random. Going round the range also keeps a port from coming back at once.
    for (let step = 0; step < size; step++) {
      const port = first + ((agent.portCursor + step) % size);
      if (isFree(port) && !wanted.includes(port)) return found.set(port, role);
    }
    return false;
  };
  return wanted.every((fixed) => roles.some((role) => take(fixed, role))) ? found : undefined;
}

/** What a role and the roles below it use. */
export function consumedBy(model, role, name) {
  const sum = [...model.allocated]
    .filter(([own]) => `${own}/`.startsWith(`${role}/`))
    .reduce((total, [, amounts]) => total + amounts[name], 0);
  return rounded(sum);
}

const isOverQuota = (model, app) =>
  Object.entries(model.quota).some(
    ([role, limits]) =>
      `${roleOf(model, app)}/`.startsWith(`${role}/`) &&
      Object.entries(limits).some(
        ([name, limit]) => rounded(consumedBy(model, role, name) + (app[name] ?? 0)) > limit,
      ),
  );

/** mesos/Availability.scala */
const isInMaintenance = ({ maintenance }, now) =>
  maintenance &&
  now >= maintenance.start &&
  now < maintenance.start + (maintenance.duration ?? Infinity);

/** Gives the `agent` for one more instance, or how many offers were `declined` for each reason. */
export function matchOffers(model, app, placed) {
  const declined = {};
  if (isOverQuota(model, app)) return { declined };
  const { reasons } = model.traits;
  const constraints = app.constraints ?? [];
  const meetsConstraints = constraintTest(app, placed, model.traits);
  const mayLeaveRegion = constraints.some(([field]) => field === '@region' || field === '@zone');
  const wanted = portsWanted(app);

  function objection(agent, roles) {
    if (roles.length === 0) return 'UnfulfilledRole';
    const isRemote = agent.region && model.region && agent.region !== model.region;
    if (!meetsConstraints(agent) || (isRemote && !mayLeaveRegion)) return 'UnfulfilledConstraint';
    if (reasons.includes('AgentMaintenance') && isInMaintenance(agent, model.now())) {
      return 'AgentMaintenance';
    }
    const short = SCALARS.find(
      (name) =>
        rounded(roles.reduce((sum, role) => sum + freeOf(agent, role, name), 0)) < (app[name] ?? 0),
    );
    if (short) return SHORTAGES[short];
    if (!findPorts(agent, roles, wanted)) return 'InsufficientPorts';
    const wastesGpus =
      agent.gpus > 0 && !app.gpus && app.labels?.GPU_SCHEDULING_BEHAVIOR !== 'unrestricted';
    return wastesGpus && reasons.includes('DeclinedScarceResources') && 'DeclinedScarceResources';
  }

  // Offers come in no fixed order, so the agents take turns.
  for (let step = 0; step < model.agents.length; step++) {
    const index = (model.nextOffer + step) % model.agents.length;
    const agent = model.agents[index];
    if (!takesTasks(model, agent)) continue;
    const roles = rolesOn(agent, roleOf(model, app), app.acceptedResourceRoles ?? undefined);
    const reason = objection(agent, roles);
    if (!reason) return { agent, index, roles, ports: findPorts(agent, roles, wanted) };
    declined[reason] = (declined[reason] ?? 0) + 1;
  }
  return { declined };
}

function book(model, { agent, shares, role }, sign) {
  if (!model.allocated.has(role)) model.allocated.set(role, { cpus: 0, mem: 0, disk: 0, gpus: 0 });
  for (const [pool, name, amount] of shares) {
    agent.held[pool] ??= {};
    agent.held[pool][name] = rounded((agent.held[pool][name] ?? 0) + sign * amount);
    model.allocated.get(role)[name] += sign * amount;
  }
}

/** Takes the room of a match. One task may draw on several roles. */
export function allocate(model, app, { agent, index, roles, ports }) {
  const shares = SCALARS.flatMap((name) => {
    let left = app[name] ?? 0;
    return roles.map((role) => {
      const amount = Math.min(left, freeOf(agent, role, name));
      left = rounded(left - amount);
      return [role, name, amount];
    });
  });
  const room = { agent, shares, ports, role: roleOf(model, app) };
  book(model, room, 1);
  if (hasVolume(app)) agent.residents.add(room);
  for (const [port, role] of ports) agent.heldPorts.set(port, role);
  agent.portCursor += ports.size;
  model.nextOffer = index + 1;
  return room;
}

export function giveBack(model, room) {
  book(model, room, -1);
  room.agent.residents.delete(room);
  for (const port of room.ports.keys()) room.agent.heldPorts.delete(port);
}
