// Whether the pool could do its work. It only reads.

import { messageOf } from '../../base/errors.js';
import { plural } from '../../base/text.js';
import { readCapacity } from '../../cluster/capacity.js';
import type { Connection } from '../../cluster/cluster.js';
import type { Group } from '../../pool/groups.js';
import { type Machine, matchMachines } from '../../pool/machines.js';
import type { Check } from './check.js';

/** `stops` is what the pool can't do meanwhile. */
type Obstacle = { stops: 'growing' | 'shrinking'; detail: string; fix: string };

const MOST_NAMED = 3;

export const describeSize = ({ name, desired, min, max }: Group): string =>
  `${name} wants ${plural(desired, 'machine')}, of ${min} to ${max}`;

/** What stops work that the pool is set to do is a fault. What would stop a later mode is a warning. */
export async function checkPool(
  { config, cluster, clock }: Connection,
  groups: readonly Group[],
  deadline: number,
): Promise<Check[]> {
  const name = 'pool';
  const capacity = await readCapacity(cluster, deadline).catch(messageOf);
  if (typeof capacity === 'string') return [{ name, level: 'fault', detail: capacity }];
  const mode = config.shadow ? 'shadow' : config.agentScaling;
  const machines = matchMachines(groups, capacity.agents, clock.now());
  const obstacles = [...groups.flatMap(groupObstacles), ...machineObstacles(machines)];
  if (!capacity.canDeactivate) {
    const detail = 'Mesos is older than 1.10, or does not tell its version, so no agent is drained';
    obstacles.push({ stops: 'shrinking', detail, fix: 'Upgrade the masters.' });
  }
  if (obstacles.length > 0) {
    return obstacles.map(({ stops, detail, fix }) => {
      const isFault = mode === 'all' || (mode === 'grow' && stops === 'growing');
      return { name, level: isFault ? 'fault' : 'warning', detail, fix };
    });
  }
  const joined = machines.filter(({ agent }) => agent).length;
  const others = capacity.agents.length - joined;
  const outside = others > 0 ? `, and it would never end the other ${others}` : '';
  const detail = `${mode}: one machine each for ${plural(joined, 'agent')}${outside}`;
  return [{ name, level: 'ok', detail }];
}

function groupObstacles({
  name,
  min,
  max,
  zones,
  suspended,
  isWeighted,
  activities: [latest],
}: Group): Obstacle[] {
  const run = (verb: string, process: string): string =>
    `Run aws autoscaling ${verb}-processes with this group and --scaling-processes ${process}.`;
  const found: (Obstacle | false)[] = [
    isWeighted && {
      stops: 'growing',
      detail: `${name} counts weights or other units, and not machines`,
      fix: 'Give it instance types of one size, without weights.',
    },
    min === max && {
      stops: 'growing',
      detail: `${name} has ${max} as its minimum and its maximum`,
      fix: 'Set them to the bounds that the pool may use.',
    },
    suspended.includes('Launch') && {
      stops: 'growing',
      detail: `${name} has Launch suspended`,
      fix: run('resume', 'Launch'),
    },
    latest?.status === 'failed' && {
      stops: 'growing',
      detail: `the latest activity of ${name} failed: ${latest.text}`,
      fix: "Look at the group's activities.",
    },
    suspended.includes('Terminate') && {
      stops: 'shrinking',
      detail: `${name} has Terminate suspended`,
      fix: run('resume', 'Terminate'),
    },
    zones.length > 1 &&
      !suspended.includes('AZRebalance') && {
        stops: 'shrinking',
        detail: `${name} is not shrunk while AZRebalance may end its busy machines`,
        fix: run('suspend', 'AZRebalance'),
      },
  ];
  return found.filter((obstacle) => obstacle !== false);
}

function machineObstacles(machines: readonly Machine[]): Obstacle[] {
  const obstacle = (
    standing: Machine['standing'],
    stops: Obstacle['stops'],
    what: string,
    fix: string,
  ): Obstacle[] => {
    const ids = machines.filter((machine) => machine.standing === standing).map(({ id }) => id);
    const named = `${ids.slice(0, MOST_NAMED).join(', ')}${ids.length > MOST_NAMED ? ', ...' : ''}`;
    return ids.length > 0
      ? [{ stops, detail: `${what} ${plural(ids.length, 'machine')} (${named})`, fix }]
      : [];
  };
  return [
    ...obstacle(
      'late',
      'growing',
      'no agent has the private IP of',
      'Every machine must run an agent of this cluster, whose --ip is that address.',
    ),
    ...obstacle(
      'unclear',
      'shrinking',
      'several agents or machines share the private IP of',
      'Run one agent on each machine, and give the groups subnets that do not overlap.',
    ),
  ];
}
