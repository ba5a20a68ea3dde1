// What a drain of one agent would move, or what stands in its way.

import { SECOND } from '../../base/clock.js';
import { UsageError } from '../../base/errors.js';
import { nearestWord } from '../../base/text.js';
import { whyNotStopByName } from '../../orders/stop-tasks.js';
import { proveDrain } from '../../pool/capacity.js';
import { findPinned, obstacleToAnyDrain } from '../../pool/drain.js';
import { readPicture } from '../../pool/picture.js';
import { loadDrains } from '../../store/drains.js';
import type { Context } from '../../store/table.js';
import { openSession } from '../session.js';

const TIME_FOR_CLUSTER = 25 * SECOND;

type Named = { id: string; hostname: string };

export type DrainPlan = {
  agent: Named;
  moves: { app: string; tasks: number }[];
  obstacles: string[];
  /** What would hold the drain for now. */
  warnings: string[];
};

const plainHostname = (name: string): string => name.trim().toLowerCase().replace(/\.$/, '');

export function findAgent<Agent extends Named>(name: string, agents: Agent[]): Agent | undefined {
  const byId = agents.find(({ id }) => id === name.trim());
  const named = agents.filter(({ hostname }) => plainHostname(hostname) === plainHostname(name));
  if (byId || named.length < 2) return byId ?? named[0];
  const ids = named.map(({ id }) => id).join(', ');
  throw new UsageError(`several agents are called ${name.trim()}: give one of the ids ${ids}`);
}

export async function planDrain(context: Context, name: string): Promise<DrainPlan> {
  const { cluster, clock } = context;
  const { stored, table, state } = await openSession(context);
  const deadline = clock.now() + TIME_FOR_CLUSTER;
  const [picture, drains, cannotName] = await Promise.all([
    readPicture(context, stored, deadline),
    loadDrains(table),
    cluster
      .marathon()
      .traits(deadline)
      .then((traits) => whyNotStopByName(cluster, traits, deadline)),
  ]);
  const { agents } = picture.capacity;
  const agent = findAgent(name, agents);
  if (!agent) {
    const hostnames = agents.map(({ hostname }) => hostname);
    const near =
      hostnames.find((one) => one.startsWith(`${plainHostname(name)}.`)) ??
      nearestWord(plainHostname(name), hostnames);
    const hint = near ? `: did you mean ${near}?` : '';
    throw new UsageError(`the Mesos master lists no agent ${name.trim()}${hint}`);
  }

  const { id, hostname } = agent;
  const earlier = drains.filter(
    (one) => one.id !== id && (one.step === 'asked' || one.step === 'moving') && !one.damaged,
  );
  const obstacle =
    obstacleToAnyDrain(picture.capacity, cannotName) ??
    findPinned(picture, [...earlier.map((one) => one.id), id]).get(id);
  const { moves } = proveDrain(picture, [id]);
  const paused = picture.apps.filter(
    (one) => one.settings?.paused && moves.some(({ app }) => app === one.id),
  );
  return {
    agent: { id, hostname },
    moves: moves.map(({ app, taskIds }) => ({ app, tasks: taskIds.length })),
    obstacles: obstacle ? [obstacle] : [],
    warnings: [
      ...(state.deployedInShadow ? ['in shadow, the passes carry out no drain'] : []),
      ...paused.map((one) => `${one.id} is paused, which holds its move`),
    ],
  };
}
