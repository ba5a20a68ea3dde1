import * as z from 'zod';
import { roundResource } from '../base/format.js';
import { sum } from '../base/lists.js';
import { listOfReadable } from '../http/service.js';
import { type AgentStatus, statusOf } from './availability.js';
import type { Amounts } from './placement.js';

/** The first and the last port. */
export type PortRange = readonly [number, number];

/** An agent's resources of one role. */
export type Pool = {
  /** `*` if unreserved, and absent if the master does not let Pacer see the role. */
  role?: string;
  total: Amounts;
  free: Amounts;
  ports: PortRange[];
};

/**
 * What would be lost with an agent even if it ran no task. A static reservation is not, since it
 * comes with the machine's configuration. One that Pacer may not see could be either.
 */
export type Holding = 'volume' | 'reservation' | 'hidden-reservation';

export type AgentResources = AgentStatus & {
  id: string;
  hostname: string;
  ip?: string;
  holds?: Holding;
  /** Whether any framework uses any of its resources. It is true if the master does not say. */
  inUse: boolean;
  /** The values that constraints see: the attributes, `hostname`, `@region` and so on. */
  fields: Map<string, string>;
  total: Amounts;
  /**
   * What is free over all roles. It bounds the pools where the master does not say who uses what.
   */
  free: Amounts;
  /** Reserved pools come first. */
  pools: Pool[];
  usedPorts: PortRange[];
};

const RESERVATION_LABELS = new Set(['marathon_framework_id', 'marathon_task_id']);

const scalar = z.number().catch(0);
const summarySchema = z.object({
  cpus: scalar,
  mem: scalar,
  disk: scalar,
  gpus: scalar,
  ports: z.string().optional().catch(undefined),
});
const reservationSchema = z.object({
  type: z.string().optional(),
  role: z.string().optional(),
  labels: z.object({ labels: z.array(z.object({ key: z.string() })).optional() }).optional(),
});
const itemSchema = z.object({
  name: z.string(),
  scalar: z.object({ value: z.number() }).optional(),
  ranges: z.object({ range: z.array(z.object({ begin: z.number(), end: z.number() })) }).optional(),
  role: z.string().optional(),
  reservation: reservationSchema.optional(),
  reservations: z.array(reservationSchema).optional(),
  disk: z.object({ persistence: z.unknown().optional() }).optional(),
  revocable: z.unknown().optional(),
});
const itemsSchema = listOfReadable(itemSchema);
const named = z.object({ name: z.string() });

export const domainSchema = z
  .object({ fault_domain: z.object({ region: named, zone: named.optional() }) })
  .optional()
  .catch(undefined);

const agentSchema = z.object({
  id: z.string(),
  pid: z.string(),
  hostname: z.string().catch(''),
  attributes: z.record(z.string(), z.unknown()).catch({}),
  domain: domainSchema,
  resources: summarySchema,
  used_resources: summarySchema.optional().catch(undefined),
  unreserved_resources: summarySchema.optional().catch(undefined),
  reserved_resources: z.record(z.string(), summarySchema).catch({}),
  used_resources_full: itemsSchema.catch([]),
  reserved_resources_full: z.record(z.string(), itemsSchema).catch({}),
});

/** The summary also lists revocable and custom resources, each under a name of its own. */
const unusedSchema = z.object({ used_resources: z.record(z.string(), z.literal([0, '[]', '{}'])) });

type Summary = z.infer<typeof summarySchema>;
type Item = z.infer<typeof itemSchema>;
type Scalar = Exclude<keyof Amounts, 'ports'>;

const NOTHING: Summary = { cpus: 0, mem: 0, disk: 0, gpus: 0 };

/** Gives undefined if the master does not show the agent's resources. */
export function parseAgentResources(json: object): AgentResources | undefined {
  const agent = agentSchema.safeParse(json).data;
  if (!agent) return undefined;
  const used = agent.used_resources_full.filter(({ revocable }) => !revocable);
  const usedPorts = without(rangesIn(agent.used_resources?.ports), portsOf(used)).concat(
    portsOf(used),
  );

  function poolOf(role: string | undefined, summary: Summary, ranges: PortRange[]): Pool {
    const held = (agent?.reserved_resources_full[role ?? ''] ?? []).filter(isHeld);
    const inUse = used.filter((item) => roleOf(item) === role && !isHeld(item));
    const ports = without(ranges, portsOf(held));
    const total = amounts((name) => summary[name] - amountIn(held, name), ports);
    const free = amounts((name) => total[name] - amountIn(inUse, name), without(ports, usedPorts));
    return { role, total, free, ports };
  }

  const shown = Object.entries(agent.reserved_resources);
  if (agent.unreserved_resources) shown.push(['*', agent.unreserved_resources]);
  const pools = shown.map(([role, summary]) => poolOf(role, summary, rangesIn(summary.ports)));
  const allPorts = rangesIn(agent.resources.ports);
  const restPorts = without(
    allPorts,
    shown.flatMap(([, { ports }]) => rangesIn(ports)),
  );
  const rest = amounts(
    (name) => agent.resources[name] - sum(shown.map(([, summary]) => summary[name])),
    restPorts,
  );
  // What no summary accounts for is unreserved on an old master,
  // and a hidden role's on a newer one.
  const restSummary = { ...rest, ports: undefined };
  if (!agent.unreserved_resources) pools.push(poolOf('*', restSummary, restPorts));
  else if (Object.values(rest).some((amount) => amount > 0)) {
    pools.unshift(poolOf(undefined, restSummary, restPorts));
  }

  const inUse = agent.used_resources ?? NOTHING;
  return {
    id: agent.id,
    hostname: agent.hostname,
    ip: /@(.*):\d+$/.exec(agent.pid)?.[1],
    ...statusOf(json),
    holds: holdingOf(agent),
    inUse: !unusedSchema.safeParse(json).success,
    fields: fieldsOf(agent),
    total: amounts((name) => agent.resources[name], allPorts),
    free: amounts((name) => agent.resources[name] - inUse[name], without(allPorts, usedPorts)),
    pools,
    usedPorts,
  };
}

function holdingOf(agent: z.infer<typeof agentSchema>): Holding | undefined {
  const items = Object.values(agent.reserved_resources_full).flat();
  if (items.some(({ disk }) => disk?.persistence)) return 'volume';
  if (items.some(isDynamic)) return 'reservation';
  // Whatever is neither unreserved nor listed belongs to a role that the master does not show.
  const { resources, unreserved_resources: unreserved = NOTHING } = agent;
  const unlisted = amounts(
    (name) => resources[name] - unreserved[name] - amountIn(items, name),
    without(rangesIn(resources.ports), [...rangesIn(unreserved.ports), ...portsOf(items)]),
  );
  return Object.values(unlisted).some((amount) => amount > 0) ? 'hidden-reservation' : undefined;
}

/** Before Mesos 1.4 only a dynamic reservation has `reservation`, and none has a type. */
const isDynamic = ({ reservation, reservations = [] }: Item): boolean =>
  reservation !== undefined || reservations.some(({ type }) => type !== 'STATIC');

function fieldsOf({
  attributes,
  hostname,
  domain,
}: z.infer<typeof agentSchema>): Map<string, string> {
  const fields = new Map<string, string>();
  for (const [name, value] of Object.entries(attributes)) fields.set(name, attributeText(value));
  fields.set('hostname', hostname).set('@hostname', hostname);
  const { region, zone } = domain?.fault_domain ?? {};
  if (region) fields.set('@region', region.name);
  if (zone) fields.set('@zone', zone.name);
  return fields;
}

/** Marathon writes numbers with at most three decimals, and ranges and sets without spaces. */
function attributeText(value: unknown): string {
  if (typeof value === 'number') return String(roundResource(value));
  const text = String(value);
  if (/^\[.*\]$/.test(text)) return text.replaceAll(' ', '');
  return /^\{.*\}$/.test(text) ? `{${text.slice(1, -1).split(/, ?/).sort().join(',')}}` : text;
}

function amounts(amountOf: (name: Scalar) => number, ports: readonly PortRange[]): Amounts {
  const of = (name: Scalar): number => Math.max(0, roundResource(amountOf(name)));
  return {
    cpus: of('cpus'),
    mem: of('mem'),
    disk: of('disk'),
    gpus: of('gpus'),
    ports: sum(ports.map(([first, last]) => last - first + 1)),
  };
}

const roleOf = (item: Item): string => item.reservations?.at(-1)?.role ?? item.role ?? '*';

/** A volume, or what Marathon has reserved for a task with one, is of no use to any other task. */
function isHeld({ disk, reservation, reservations }: Item): boolean {
  const labels = (reservations?.at(-1) ?? reservation)?.labels?.labels ?? [];
  return Boolean(disk?.persistence) || labels.some(({ key }) => RESERVATION_LABELS.has(key));
}

const amountIn = (items: readonly Item[], name: Scalar): number =>
  sum(items.map((item) => (item.name === name ? (item.scalar?.value ?? 0) : 0)));

const portsOf = (items: readonly Item[]): PortRange[] =>
  items
    .filter(({ name }) => name === 'ports')
    .flatMap(({ ranges }) => ranges?.range ?? [])
    .map(({ begin, end }) => [begin, end]);

/** Reads text such as `[31000-31005, 31007-32000]`. */
const rangesIn = (text = ''): PortRange[] =>
  [...text.matchAll(/(\d{1,10})-(\d{1,10})/g)].map(([, first, last]) => [
    Number(first),
    Number(last),
  ]);

function without(ranges: readonly PortRange[], taken: readonly PortRange[]): PortRange[] {
  const inOrder = taken.toSorted(([a], [b]) => a - b);
  const left: PortRange[] = [];
  for (const [first, last] of ranges) {
    let next = first;
    for (const [from, to] of inOrder) {
      if (to < next || from > last) continue;
      if (from > next) left.push([next, from - 1]);
      next = to + 1;
    }
    if (next <= last) left.push([next, last]);
  }
  return left;
}
