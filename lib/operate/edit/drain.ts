// `pacer drain` and `undrain`. They only store a request, which the passes carry out.

import { UsageError } from '../../base/errors.js';
import { type Drain, endDrain, isSealed, loadDraining, requestDrain } from '../../store/drains.js';
import type { Context } from '../../store/table.js';
import { type DrainPlan, findAgent } from '../look/drain-plan.js';
import { type EditResult, editResult } from '../look/status.js';
import { type OperatorSession, openSession } from '../session.js';

export type DrainResult = EditResult & Pick<DrainPlan, 'agent' | 'moves'>;

function refuseSealed(drain: Drain | undefined, { now }: OperatorSession): void {
  if (drain && isSealed(drain, now)) {
    throw new Error(`it is too late: the pool is ending the machine of ${drain.hostname}`);
  }
}

export async function drain(
  context: Context,
  { agent, moves, obstacles, warnings }: DrainPlan,
  dryRun: boolean,
): Promise<DrainResult> {
  const session = await openSession(context);
  const known = (await loadDraining(session.table)).drains.find(({ id }) => id === agent.id);
  refuseSealed(known, session);
  // A drain that is under way may be held for now, and can still be taken over.
  const isUnderWay = known && known.step !== 'undoing' && !known.damaged;
  if (obstacles.length > 0 && !isUnderWay) {
    throw new Error(`${agent.hostname} can't be drained: ${obstacles.join('; ')}`);
  }
  if (!dryRun) refuseSealed(await requestDrain(session.table, agent, 'person'), session);

  const differences = isUnderWay
    ? ["~ the pool's drain becomes yours, so the machine stays"]
    : ['+ drain', ...moves.map(({ app, tasks }) => `  moves ${tasks} of the tasks of ${app}`)];
  const changes =
    isUnderWay && known.by === 'person' ? [] : [{ scope: agent.hostname, differences }];
  return { ...editResult(session, changes, [...obstacles, ...warnings]), dryRun, agent, moves };
}

/** It needs only the store, so it also works while the agent or the master is away. */
export async function undrain(
  context: Context,
  name: string,
  dryRun: boolean,
): Promise<EditResult> {
  const session = await openSession(context);
  const { drains } = await loadDraining(session.table);
  const present = drains.filter(({ goneSince }) => goneSince === undefined);
  const known = findAgent(name, present) ?? findAgent(name, drains);
  if (!known) {
    const others = present.map(({ hostname }) => hostname).join(', ');
    throw new UsageError(`${name.trim()} has no drain${others && `; these have one: ${others}`}`);
  }
  refuseSealed(known, session);
  if (!dryRun) refuseSealed(await endDrain(session.table, known.id, 'person'), session);

  const wasDeactivatedByOthers = known.step !== 'asked' && !known.deactivatedByPacer;
  const isEnding = known.step === 'undoing';
  const warnings = [
    ...(wasDeactivatedByOthers && !isEnding
      ? ['someone else deactivated the agent, so it stays deactivated']
      : []),
    ...(known.damaged ? ['the drain was damaged: see that the agent is active again'] : []),
    ...(known.by === 'pool' ? ['the pool may drain this agent again'] : []),
  ];
  const changes = isEnding ? [] : [{ scope: known.hostname, differences: ['- drain'] }];
  return { ...editResult(session, changes, warnings), dryRun };
}
