import * as z from 'zod';
import { SECOND } from '../base/clock.js';
import { sum } from '../base/lists.js';
import { listOfReadable } from '../http/service.js';

/** What the master knows about an agent that keeps its idle resources from being offered. */
export type Availability = {
  /** False if the agent is inactive, deactivated or draining. */
  takesTasks: boolean;
  /** Resources that are reserved for a role and that no task uses. */
  idleReserved: { cpus: number; mem: number };
};

export type AgentStatus = {
  takesTasks: boolean;
  /** Someone has stopped its offers. Mesos does not say who. */
  deactivated: boolean;
  /** Someone has sent DRAIN_AGENT, which Pacer never does. It is then deactivated too. */
  drainedByMesos: boolean;
  /** It is absent for a deactivated agent, which Mesos shows as inactive either way. */
  connected?: boolean;
  /** When it came to the present leader, so a failover makes every agent look new. */
  registeredAt?: number;
};

const amountsSchema = z.object({ cpus: z.number().default(0), mem: z.number().default(0) });
const resourceSchema = z.object({
  name: z.string(),
  scalar: z.object({ value: z.number() }),
  role: z.string().default('*'),
  reservations: z.array(z.unknown()).default([]),
});
const statusSchema = z.object({
  active: z.boolean().catch(true),
  deactivated: z.boolean().catch(false),
  drain_info: z.unknown().optional(),
  registered_time: z.number().optional().catch(undefined),
});
const agentSchema = z.object({
  reserved_resources: z.record(z.string(), amountsSchema).catch({}),
  used_resources_full: listOfReadable(resourceSchema).catch([]),
});

export function statusOf(json: object): AgentStatus {
  const { active, drain_info, registered_time, ...status } = statusSchema.parse(json);
  const deactivated = status.deactivated || Boolean(drain_info);
  return {
    takesTasks: active && !deactivated,
    deactivated,
    drainedByMesos: Boolean(drain_info),
    connected: deactivated ? undefined : active,
    registeredAt: registered_time && Math.round(registered_time * SECOND),
  };
}

/** Where the master does not say which resources are in use, every reserved one counts as idle. */
export function availabilityOf(json: object): Availability {
  const agent = agentSchema.parse(json);
  const usedReserved = agent.used_resources_full.filter(
    ({ role, reservations }) => role !== '*' || reservations.length > 0,
  );
  function idle(kind: 'cpus' | 'mem'): number {
    const reserved = Object.values(agent.reserved_resources).map((amounts) => amounts[kind]);
    const used = usedReserved.filter(({ name }) => name === kind).map(({ scalar }) => scalar.value);
    return Math.max(0, sum(reserved) - sum(used));
  }
  return {
    takesTasks: statusOf(json).takesTasks,
    idleReserved: { cpus: idle('cpus'), mem: idle('mem') },
  };
}
