// Judges how a pass shared out the room and the deployment slots. What a report says is only ever a
// claim to be checked against the model.
import { counts } from '../model/instances.js';
import { describeRoom, isShortOfRoom, judgeOrdersFit, mayHaveWaited } from './room.js';
import { floorOf } from './timing.js';
import { MINUTE } from './world.js';

const WAIT_AFTER_GIVING_WAY = 5 * MINUTE;

const isLow = (app) => app.priority === 'low';
const blamesRoom = ({ codes }) => codes.includes('cluster-full') || codes.includes('constraint');

function growthOf(witness) {
  return [...witness.orders]
    .map(([id, count]) => ({ app: witness.listed.get(id), count }))
    .filter(({ app, count }) => count > app?.instances);
}

/** Whether the deployments that Pacer had running, and those that the pass began, reach the limit. */
const maySlotsBeFull = ({ court, ownDeployments, orders }) =>
  new Set([...ownDeployments, ...orders.keys()]).size >= court.maxDeployments;

const isWayNeeded = ({ court, startedAt }) =>
  startedAt - court.wayNeededAt < WAIT_AFTER_GIVING_WAY + MINUTE;

/** Whether the model knows of anything in the cluster that may keep the app from growing. */
export const isHeldUp = (witness, app) =>
  !app.hasRoom ||
  maySlotsBeFull(witness) ||
  (isLow(app) && isWayNeeded(witness)) ||
  isShortOfRoom(witness, app);

export function judgeSharing(witness, reports) {
  const lacking = judgeRoom(witness, reports);
  const higher = lacking.filter((app) => !isLow(app) && !app.shadow);
  if (higher.length > 0) witness.court.wayNeededAt = witness.startedAt;
  judgeGivingWay(witness, reports, higher);
  judgeSlots(witness, reports);
}

/** Gives the apps that lack room, as far as the model agrees. */
function judgeRoom(witness, reports) {
  const { court, listed } = witness;
  judgeOrdersFit(witness);
  for (const { app, count } of growthOf(witness).filter(({ app, count }) => count < app.min)) {
    const detail = `${app.id} -> ${count}`;
    court.require(isShortOfRoom(witness, app), 'only room holds an order below min', detail);
  }
  return [...listed.values()].filter((app) => {
    if (mayHaveWaited(witness, app)) return true;
    if (!reports.has(app.id) || !blamesRoom(reports.get(app.id))) return false;
    const isShort = isShortOfRoom(witness, app);
    court.require(isShort, 'room is blamed only if it is short', describeRoom(witness, app));
    return isShort;
  });
}

function judgeGivingWay(witness, reports, lacking) {
  const { court, listed, orders, startedAt } = witness;
  const yielding = [...reports.values()].filter(({ codes }) => codes.includes('giving-way'));
  for (const { id } of yielding) {
    court.require(isLow(listed.get(id)), 'only low apps give way', id);
    court.require(isWayNeeded(witness), 'way is given only to a higher app that lacks room', id);
  }
  const givers = yielding
    .map(({ id }) => id)
    .filter((id) => orders.get(id) < listed.get(id).instances);
  for (const id of witness.gaveWay) {
    const rule = 'a low app shrinks only for its load, or to give way';
    court.require(givers.includes(id) && lacking.length > 0, rule, id);
  }
  for (const id of givers) {
    const { instances, max } = listed.get(id);
    const step = Math.max(1, Math.floor(instances * 0.3 + 1e-9));
    court.counts.gaveWay++;
    court.require(
      orders.get(id) >= Math.min(max, instances - step),
      'way is given by down_step',
      id,
    );
  }

  const mayHaveForgotten = court.wasDamaged(6, 'records', 'clock');
  for (const app of [...listed.values()].filter(isLow)) {
    const gaveWay = startedAt - court.gaveWayAt.get(app.id) < WAIT_AFTER_GIVING_WAY;
    if (givers.length === 0 && (!gaveWay || mayHaveForgotten)) continue;
    const count = orders.get(app.id) ?? app.instances;
    court.require(
      count <= Math.max(app.instances, floorOf(witness, app)),
      'no low app takes back the room that was given',
      `${app.id} ${app.instances} -> ${count}`,
    );
  }
  for (const id of givers) {
    if (reports.get(id).outcome === 'scaled') court.gaveWayAt.set(id, startedAt);
  }
}

/** No order goes without a slot for a whole pass while a launched scale-out of Pacer's holds one. */
function judgeSlots(witness, reports) {
  const { court } = witness;
  const waits = [...reports.values()].find(
    ({ id, codes }) => codes.includes('deployment-limit') && !witness.orders.has(id),
  );
  if (!waits) return;
  court.require(maySlotsBeFull(witness), 'slots are blamed only if they are full', waits.id);
  if (witness.listings < 10) return;
  for (const seen of witness.listed.values()) {
    const app = court.world.apps.get(seen.id);
    const { deployment } = court.storedOrder(seen.id);
    const holdsSlot =
      seen.deployment &&
      deployment?.scaleOut &&
      [seen.deployment, app?.deployment].every((id) => id === deployment.id);
    if (!holdsSlot || seen.readiness) continue;
    // While a task is stopping, Marathon's list doesn't show whether all new ones are launched.
    if (seen.taskIds.length + seen.waiting > seen.instances) continue;
    const launched = app.tasks.filter(
      (task) => counts(task) && !task.agent.unreachable && seen.taskIds.includes(task.task.id),
    );
    court.require(
      witness.cancellations.has(deployment.id) || launched.length < app.instances,
      'a launched scale-out gives up its slot',
      `${app.id} for ${waits.id}`,
    );
  }
}
