import * as z from 'zod';
import { sum } from '../base/lists.js';
import { listOfReadable, readJson, type Service } from '../http/service.js';
import { type AgentResources, domainSchema, parseAgentResources } from './agent-resources.js';
import type { Cluster } from './cluster.js';
import type { Master } from './master.js';
import type { Amounts } from './placement.js';
import { canDeactivateAgents, type Traits } from './traits.js';

export type MaintenanceWindow = { start: number; end?: number };

export type AgentCapacity = AgentResources & { maintenance?: MaintenanceWindow };

/** What a role may still take, of each resource that has a limit. It is below 0 when over. */
export type Quota = { role: string; left: Partial<Amounts> };

/** The cluster's resources at one moment. */
export type Capacity = Pick<Traits, 'defaultRole' | 'sparesGpus' | 'fixesGroups'> & {
  agents: AgentCapacity[];
  quotas: Quota[];
  /** The master's region. It is read only if the agents are in several. */
  region?: string;
  /** The ids of the agents that have not come back since a failover. Their tasks may still run. */
  returning: string[];
  /** Whether the master is known to be Mesos 1.10 or later. */
  canDeactivate: boolean;
  /** Names the master that answered. Behind a proxy it stays the same when the leader changes. */
  leader: string;
  /** The leader has led at least since its oldest agent came to it. This shows through a proxy. */
  ledSince?: number;
};

const amountsSchema = z.object({
  cpus: z.number().optional(),
  mem: z.number().optional(),
  disk: z.number().optional(),
  gpus: z.number().optional(),
});
const rolesSchema = z.object({
  roles: listOfReadable(
    z.object({
      name: z.string(),
      resources: amountsSchema.optional(),
      quota: z
        .object({ limit: amountsSchema.optional(), consumed: amountsSchema.optional() })
        .optional(),
    }),
  ),
});
const scalarsSchema = listOfReadable(
  z.object({
    name: amountsSchema.keyof(),
    scalar: z.object({ value: z.number() }),
    allocation_info: z.object({ role: z.string() }).optional(),
  }),
).catch([]);
const guaranteesSchema = z.object({
  infos: listOfReadable(z.object({ role: z.string(), guarantee: scalarsSchema })).default([]),
});
const milliseconds = z
  .object({ nanoseconds: z.coerce.number() })
  .transform(({ nanoseconds }) => nanoseconds / 1e6);
const scheduleSchema = z.object({
  windows: listOfReadable(
    z.object({
      machine_ids: z.array(
        z.object({ hostname: z.string().optional(), ip: z.string().optional() }),
      ),
      unavailability: z.object({ start: milliseconds, duration: milliseconds.optional() }),
    }),
  ).default([]),
});

const versionSchema = z.object({ version: z.string() });

type Listed = Record<string, unknown>;

/**
 * Only the list of agents is required. Whatever else can't be read is left out, which can only make
 * the room look larger.
 */
export async function readCapacity(
  cluster: Cluster,
  deadline: number,
  readTraits = (): Promise<Traits> => cluster.marathon().traits(deadline),
): Promise<Capacity> {
  const master = await cluster.master(deadline);
  const { slaves, returning, call, from } = await master.listAgents(deadline);
  const agents = slaves.flatMap((json) => parseAgentResources(json) ?? []);
  if (slaves.length === 0) throw new Error('the Mesos master lists no agents');
  if (agents.length < slaves.length || agents.every(({ total }) => total.cpus + total.mem === 0)) {
    throw new Error("the Mesos master does not show its agents' resources");
  }

  const optional = <Value>(read: Promise<Value>): Promise<Value | undefined> =>
    read.catch(() => undefined);
  const [quotas, windows, region, version, traits] = await Promise.all([
    optional(readQuotas(call, slaves, deadline)),
    optional(readMaintenance(call, deadline)),
    optional(readRegion(master, agents, deadline)),
    optional(readVersion(call, slaves, deadline)),
    readTraits(),
  ]);
  const honored = traits.honorsMaintenance ? windows : undefined;
  const arrivals = agents.flatMap(({ registeredAt }) => registeredAt ?? []);
  return {
    ...traits,
    agents: agents.map((agent) => ({ ...agent, maintenance: honored?.get(machineKey(agent)) })),
    quotas: quotas ?? [],
    region,
    returning,
    canDeactivate: canDeactivateAgents(version),
    leader: from,
    ledSince: arrivals.length > 0 ? Math.min(...arrivals) : undefined,
  };
}

/** It only matters from Mesos 1.9, which is the first to say whether an agent is deactivated. */
async function readVersion(
  call: Service,
  agents: Listed[],
  deadline: number,
): Promise<string | undefined> {
  if (!agents.some((agent) => 'deactivated' in agent)) return undefined;
  return readJson(await call({ path: '/version', deadline }), versionSchema).version;
}

async function readQuotas(call: Service, agents: Listed[], deadline: number): Promise<Quota[]> {
  const { roles } = readJson(await call({ path: '/master/roles', deadline }), rolesSchema);
  if (roles.some(({ quota }) => quota?.limit)) {
    return roles.map(({ name, quota }) => quotaOf(name, quota?.limit, quota?.consumed));
  }

  // Before Mesos 1.9 a guarantee is also the limit, and a role's resources include its offers.
  const { infos } = readJson(await call({ path: '/master/quota', deadline }), guaranteesSchema);
  if (infos.length === 0) return [];
  const offers = agents.flatMap((agent) => scalarsSchema.parse(agent.offered_resources_full));
  return infos.map(({ role, guarantee }) => {
    const offered = offers.filter(
      ({ allocation_info }) => (allocation_info?.role ?? role) === role,
    );
    const limits = guarantee.map(({ name, scalar }) => [
      name,
      scalar.value + sum(offered.map((item) => (item.name === name ? item.scalar.value : 0))),
    ]);
    const allocated = roles.find(({ name }) => name === role)?.resources;
    return quotaOf(role, Object.fromEntries(limits), allocated);
  });
}

function quotaOf(role: string, limit: Partial<Amounts> = {}, used: Partial<Amounts> = {}): Quota {
  const left = Object.entries(limit).map(([name, amount]) => [
    name,
    amount - (used[name as keyof Amounts] ?? 0),
  ]);
  return { role, left: Object.fromEntries(left) };
}

/** Mesos takes a machine for an agent's only if both the host name and the address match. */
const machineKey = ({ hostname = '', ip = '' }: { hostname?: string; ip?: string }): string =>
  `${hostname.toLowerCase()} ${ip}`;

async function readMaintenance(
  call: Service,
  deadline: number,
): Promise<Map<string, MaintenanceWindow>> {
  const answer = await call({ path: '/master/maintenance/schedule', deadline });
  return new Map(
    readJson(answer, scheduleSchema).windows.flatMap(({ machine_ids, unavailability }) => {
      const { start, duration } = unavailability;
      const window = { start, end: duration === undefined ? undefined : start + duration };
      return machine_ids.map((machine) => [machineKey(machine), window] as const);
    }),
  );
}

/** The master's state is expensive, so it is read only where the region can matter. */
async function readRegion(
  master: Master,
  agents: readonly AgentResources[],
  deadline: number,
): Promise<string | undefined> {
  if (new Set(agents.map(({ fields }) => fields.get('@region'))).size < 2) return undefined;
  const { state } = await master.leader(deadline);
  return domainSchema.parse(state.domain)?.fault_domain.region.name;
}
