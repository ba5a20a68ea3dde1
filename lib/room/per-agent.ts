import type { Capacity } from '../cluster/capacity.js';
import type { PlacedTask, Placement } from '../cluster/placement.js';
import { Demand } from './demand.js';
import { Patterns } from './patterns.js';

/** Where an app with one task on each agent runs, and where it should. */
export type Coverage = {
  /** The hosts that have one of its tasks, or would take one if they had room. */
  hosts: number;
  /** How many of those have none. */
  vacant: number;
  /** Its unreachable tasks on machines that the master no longer lists. */
  gone: PlacedTask[];
};

/** Gives why not, if the app's constraints are not understood. UNIQUE counts hosts, not agents. */
export function coverageOf(
  placement: Placement,
  capacity: Capacity,
  now: number,
): Coverage | string {
  const { agents } = capacity;
  const byId = new Map(agents.map((agent) => [agent.id, agent]));
  const demand = new Demand(placement, {
    capacity,
    now,
    patterns: new Patterns(agents),
    agent: (id) => byId.get(id),
    booked: [],
    released: new Set(),
  });
  if (demand.doubt) return demand.doubt;

  const listed = new Set(agents.map(({ hostname }) => hostname));
  const hostOf = ({ agentId, host }: PlacedTask): string => byId.get(agentId)?.hostname ?? host;
  const isGone = (task: PlacedTask): boolean =>
    task.state === 'TASK_UNREACHABLE' && !listed.has(hostOf(task));
  const taken = new Set(placement.tasks.filter((task) => !isGone(task)).map(hostOf));
  const vacant = new Set(
    agents
      .filter((agent) => !demand.obstacleOn(agent) && !demand.ruleAgainst(agent))
      .map(({ hostname }) => hostname)
      .filter((host) => !taken.has(host)),
  );
  return {
    hosts: taken.size + vacant.size,
    vacant: vacant.size,
    gone: placement.tasks.filter(isGone),
  };
}
