import type { AgentCapacity, Capacity } from '../cluster/capacity.js';
import type { Amounts, Placement } from '../cluster/placement.js';
import { type Counts, increase, type Placed, type Rule, ruleOf } from './constraints.js';
import type { Patterns } from './patterns.js';
import { type Accepts, isPortFree } from './resources.js';

/** Why an agent takes no task of an app, whatever is free on it and whatever its attributes. */
export type Obstacle = 'closed' | 'maintenance' | 'region' | 'gpus' | 'role';

/** The cluster as one app finds it. */
export type ClusterView = {
  capacity: Capacity;
  now: number;
  patterns: Patterns;
  agent(id: string): AgentCapacity | undefined;
  /** The agent of each task that this pass has booked for the app, and not yet ordered. */
  booked: readonly AgentCapacity[];
  /** The ids of the tasks that this pass plans to stop. */
  released: ReadonlySet<string>;
};

/** Marathon ignores the reservations of roles that the app does not accept. */
export function acceptsOf({ role, acceptedRoles }: Placement, { defaultRole }: Capacity): Accepts {
  const own = role ?? defaultRole;
  const roles = acceptedRoles ?? (own === undefined ? undefined : ['*', own]);
  if (!roles) return () => true;
  const hasNamedRole = roles.some((name) => name !== '*');
  return (pool) => (pool.role === undefined ? hasNamedRole : roles.includes(pool.role));
}

/** What one app asks of an agent. */
export class Demand {
  readonly needs: Amounts;
  readonly accepts: Accepts;
  readonly rules: Rule[] = [];
  readonly doubt?: string;
  private readonly avoidsGpus: boolean;
  private readonly region?: string;

  constructor(
    readonly placement: Placement,
    private readonly cluster: ClusterView,
  ) {
    const { capacity, patterns } = cluster;
    const { needs, constraints, gpuBehavior, tasks } = placement;
    this.needs = needs;
    this.accepts = acceptsOf(placement, capacity);
    this.doubt = placement.doubt;
    for (const constraint of constraints) {
      const rule = ruleOf(constraint, { patterns, fixesGroups: capacity.fixesGroups }, () =>
        this.placedBy(constraint.field),
      );
      if (typeof rule === 'string') this.doubt ??= rule;
      else this.rules.push(rule);
    }

    const homes = tasks.flatMap((task) => (task.current && cluster.agent(task.agentId)) || []);
    const isRestricted = gpuBehavior ? gpuBehavior === 'restricted' : capacity.sparesGpus;
    // Marathon's flag is not visible, but a task on an agent with GPUs shows that it may be off.
    this.avoidsGpus =
      isRestricted && needs.gpus === 0 && !homes.some(({ total }) => total.gpus > 0);
    const mayLeave = constraints.some(({ field }) => field === '@region' || field === '@zone');
    this.region = mayLeave ? undefined : capacity.region;
    for (const home of homes) this.doubt ??= this.doubtFrom(home);
  }

  obstacleOn(agent: AgentCapacity): Obstacle | undefined {
    const { now } = this.cluster;
    const { takesTasks, maintenance } = agent;
    if (!takesTasks) return 'closed';
    if (maintenance && maintenance.start <= now && now < (maintenance.end ?? Infinity)) {
      return 'maintenance';
    }
    if (this.isRemote(agent)) return 'region';
    if (!this.hasRoleOn(agent)) return 'role';
    // Marathon looks at the offer, which has no GPUs while all are in use.
    return this.avoidsGpus && agent.free.gpus > 0 ? 'gpus' : undefined;
  }

  /** The first constraint that rules the agent out. */
  ruleAgainst(agent: AgentCapacity): Rule | undefined {
    return this.rules.find((rule) => !rule.admits(agent));
  }

  /** A fixed port allows one task on an agent, and must be free there. */
  mostByPorts(agent: AgentCapacity): number {
    const { fixedPorts } = this.placement;
    if (fixedPorts.length === 0) return Infinity;
    return fixedPorts.every((port) => isPortFree(agent, this.accepts, port)) ? 1 : 0;
  }

  private isRemote({ fields }: AgentCapacity): boolean {
    return this.region !== undefined && (fields.get('@region') ?? this.region) !== this.region;
  }

  private hasRoleOn({ pools }: AgentCapacity): boolean {
    return pools.some((pool) => pool.total.cpus + pool.total.mem > 0 && this.accepts(pool));
  }

  /** If the app runs where we think that it can't, we have misunderstood something. */
  private doubtFrom(home: AgentCapacity): string | undefined {
    const ruledOut = (by: string): string => `it runs on ${home.hostname}, which ${by} rule out`;
    if (!this.hasRoleOn(home)) return ruledOut('its roles seem to');
    if (this.isRemote(home)) return ruledOut("the master's region seems to");
    const rule = this.ruleAgainst(home);
    return rule && ruledOut(`its constraint ${rule.text} seems to`);
  }

  /**
   * Marathon may or may not count a task that is unreachable or being killed when an offer comes.
   */
  private placedBy(field: string): Placed {
    const { booked, released } = this.cluster;
    const counts: Counts = new Map();
    let unsure = 0;
    for (const task of this.placement.tasks) {
      if (!task.current || released.has(task.id)) continue;
      const value = this.cluster.agent(task.agentId)?.fields.get(field);
      if (value === undefined || task.beingKilled || task.state === 'TASK_UNREACHABLE') unsure++;
      else increase(counts, value);
    }
    for (const { fields } of booked) increase(counts, fields.get(field) ?? '');
    return { counts, unsure, instances: this.placement.instances };
  }
}
