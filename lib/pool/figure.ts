// The one line that says how many agents are needed, and each agent's part in it.

import { roundResource } from '../base/format.js';
import { plural } from '../base/text.js';
import type { AgentUse, Figure } from '../store/capacity.js';
import type { CapacityPlan } from './capacity.js';
import type { Picture } from './picture.js';

export const figureOf = ({
  agents,
  needed,
  survive,
  survives,
  pinned,
  neededIfMovable,
}: CapacityPlan & Pick<Figure, 'neededIfMovable'>): Figure => ({
  agents,
  needed,
  survive,
  survives,
  pinned: pinned.length,
  neededIfMovable,
});

/** The agents that could go come first, in their order. */
export function agentUseOf({ capacity }: Picture, plan: CapacityPlan): AgentUse[] {
  const turns = new Map(plan.removable.map((id, index) => [id, index + 1]));
  const pins = new Map(plan.pinned.map(({ id, by }) => [id, by]));
  const last = capacity.agents.length + 1;
  return capacity.agents
    .map(({ id, hostname, takesTasks, total, free }) => ({
      id,
      hostname,
      takesTasks,
      cpus: total.cpus,
      usedCpus: roundResource(total.cpus - free.cpus),
      mem: total.mem,
      usedMem: roundResource(total.mem - free.mem),
      turn: turns.get(id),
      pins: pins.get(id) ?? [],
    }))
    .sort((a, b) => (a.turn ?? last) - (b.turn ?? last));
}

/** Such as "18 of 30 agents are needed to survive the loss of one rack. 4 are pinned." */
export function describeFigure(figure: Figure): string {
  const { agents, needed, survive, survives, pinned, neededIfMovable } = figure;
  const lost = survive === 'agent' ? 'the largest agent' : `one ${survive.replace(/^@/, '')}`;
  const verb = (count: number): string => (count === 1 ? 'is' : 'are');
  const purpose = survives && survive !== 'none' ? ` to survive the loss of ${lost}` : '';
  return [
    `${needed} of ${plural(agents, 'agent')} ${verb(needed)} needed${purpose}.`,
    !survives && `The cluster would not survive the loss of ${lost}.`,
    pinned > 0 && `${pinned} ${verb(pinned)} pinned.`,
    neededIfMovable !== undefined &&
      `If every stateless app might be moved, ${neededIfMovable} would do.`,
  ]
    .filter(Boolean)
    .join(' ');
}
