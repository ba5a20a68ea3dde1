import { SECOND } from '../../base/clock.js';
import { type CapacityPlan, planCapacity } from '../../pool/capacity.js';
import { agentUseOf } from '../../pool/figure.js';
import { type Picture, readPicture } from '../../pool/picture.js';
import type { AgentUse } from '../../store/capacity.js';
import { loadSettings } from '../../store/settings.js';
import { type Context, Table } from '../../store/table.js';

const TIME_TO_READ = 30 * SECOND;

export type CapacityLook = CapacityPlan & {
  /** How many would be needed if every stateless app might be moved, if that is fewer. */
  neededIfMovable?: number;
  /** What each agent has and what its tasks reserve. */
  use: Omit<AgentUse, 'pins' | 'turn'>[];
};

/** Packs the present tasks on paper. It writes nothing. */
export async function lookAtCapacity(
  context: Context,
  survive = context.config.survive,
  deadline = context.clock.now() + TIME_TO_READ,
): Promise<CapacityLook> {
  const stored = await loadSettings(new Table(context.store, context.clock, deadline));
  const picture = await readPicture(context, stored, deadline);
  const plan = planCapacity(picture, { survive });
  const fewer = neededIfMovable(picture, survive) ?? Infinity;
  return {
    ...plan,
    neededIfMovable: fewer < plan.needed ? fewer : undefined,
    use: agentUseOf(picture, plan).map(({ pins, turn, ...use }) => use),
  };
}

/** Before any app is live, every task pins its agent, and the plain figure would promise nothing. */
function neededIfMovable(picture: Picture, survive: string): number | undefined {
  if (!picture.apps.some(({ app, whyNotMove }) => whyNotMove && !app.stateful)) return undefined;
  const apps = picture.apps.map((one) =>
    one.app.stateful ? one : { ...one, whyNotMove: undefined },
  );
  return planCapacity({ ...picture, apps }, { survive }).needed;
}
