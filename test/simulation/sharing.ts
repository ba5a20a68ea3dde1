// Judges how a pass shared out the room and the deployment slots.
import { counts } from '../model/instances.js';
import { freeOf } from '../model/offers.js';
import { isCurrent } from '../model/scheduler.js';
import { floorOf } from './timing.js';
import { MINUTE } from './world.js';

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const isLow = (app) => app.priority === 'low';

/** In the model's clusters only CPUs run short. */
export const roomShownBy = ({ agents }) =>
  agents
    .filter(({ unreachable }) => !unreachable)
    .map((agent) => ({ cpus: freeOf(agent, '*', 'cpus'), tasks: [...agent.instances] }));

const tasksThatFit = (room, app) => sum(room.map(({ cpus }) => Math.floor(cpus / app.cpus)));

/** A task that has ended since the master showed it may have left its agent open. */
const isTakenBy = (app, { tasks }) =>
  tasks.some(
    (task) =>
      task.app.id === app.id && task.agent.instances.has(task) && counts(task) && isCurrent(task),
  );

function growthOf(witness) {
  return [...witness.orders]
    .map(([id, count]) => ({ app: witness.listed.get(id), count }))
    .filter(({ app, count }) => count > app?.instances)
    .map(({ app, count }) => ({ app, count, more: count - app.instances }));
}

export function judgeRoom(witness, reports) {
  const { court, room } = witness;
  const rule = 'nothing is ordered that cannot fit';
  // An app that could not be read again is ordered in doubt.
  const checked = growthOf(witness).filter(({ app }) => !witness.unanswered.get(app.id));
  for (const { app, more } of checked) {
    const open = room.filter((agent) => agent.cpus >= app.cpus && !isTakenBy(app, agent));
    const fits = app.constraint?.[1] === 'UNIQUE' ? open.length : tasksThatFit(room, app);
    court.require(more <= fits, rule, `${app.id} gets ${more} more, and ${fits} fit`);
  }
  const ordered = sum(checked.map(({ app, more }) => more * app.cpus));
  const free = sum(room.map(({ cpus }) => cpus));
  court.require(ordered <= free, rule, `${ordered} CPUs are ordered, and ${free} are free`);

  for (const { app, count } of growthOf(witness)) {
    const isShortOfMin =
      count < app.min && !reports.get(app.id).codes.some((code) => /full|constraint/.test(code));
    court.require(!isShortOfMin, 'an order stays within min..max', `${app.id} -> ${count}`);
  }
}

/** Whether the room shown could be too little for the app, if every other app took all that it may. */
export function mayLackRoom({ room, listed }, app) {
  if (!room || !app) return false;
  const claims = [...listed.values()].map(
    (other) =>
      (Math.max(0, other.max - other.instances) + other.waiting + 1) *
      Math.ceil(other.cpus / app.cpus),
  );
  return tasksThatFit(room, app) < sum(claims);
}

export function judgeGivingWay(witness, reports) {
  const { court, listed, orders, startedAt } = witness;
  const givers = [...orders].filter(
    ([id, count]) =>
      count < listed.get(id)?.instances && reports.get(id).codes.includes('giving-way'),
  );
  for (const id of witness.gaveWay) {
    court.require(
      givers.some(([giver]) => giver === id),
      'a low app shrinks only for its load, or to give way',
      id,
    );
  }
  for (const [id, count] of givers) {
    const app = listed.get(id);
    const { text } = reports.get(id).reasons.findLast(({ code }) => code === 'giving-way');
    const other = listed.get(/\/[\w/-]+/.exec(text)?.[0]);
    court.counts.gaveWay++;
    court.require(isLow(app), 'only low apps give way', id);
    const lacksRoom =
      other &&
      (witness.waiting.includes(other.id) ||
        reports.get(other.id).codes.some((code) => /full|constraint/.test(code)));
    court.require(
      lacksRoom && !isLow(other) && !other.shadow,
      'way is given only to a higher app that lacks room',
      `${id} ${text}`,
    );
    const step = Math.max(1, Math.floor(app.instances * 0.3 + 1e-9));
    court.require(
      count >= Math.min(app.max, app.instances - step),
      'way is given by down_step',
      id,
    );
  }

  const mayHaveForgotten = court.wasDamaged(6, 'records', 'clock');
  for (const { app, count } of growthOf(witness).filter(({ app }) => isLow(app))) {
    const gaveWay = startedAt - court.gaveWayAt.get(app.id) < 5 * MINUTE && !mayHaveForgotten;
    court.require(
      count <= floorOf(witness, app) || !(gaveWay || givers.length > 0),
      'nothing see-saws',
      `${app.id} ${app.instances} -> ${count}`,
    );
  }
  for (const [id] of givers) {
    if (reports.get(id).outcome === 'scaled') court.gaveWayAt.set(id, startedAt);
  }
}

/** No order goes without a slot for a whole pass while a launched scale-out of Pacer's holds one. */
export function judgeSlots(witness, reports) {
  const { court } = witness;
  const waits = [...reports.values()].find(
    ({ id, codes }) => codes.includes('deployment-limit') && !witness.orders.has(id),
  );
  if (!waits || witness.listings < 10) return;
  for (const seen of witness.listed.values()) {
    const app = court.world.apps.get(seen.id);
    const { deployment } = court.storedOrder(seen.id);
    const holdsSlot =
      seen.deployment &&
      deployment?.scaleOut &&
      [seen.deployment, app?.deployment].every((id) => id === deployment.id);
    if (!holdsSlot || seen.readiness || witness.cancellations.has(deployment.id)) continue;
    // While a task is stopping, Marathon's list doesn't show whether all new ones are launched.
    if (seen.taskIds.length + seen.waiting > seen.instances) continue;
    const launched = app.tasks.filter(
      (task) => counts(task) && !task.agent.unreachable && seen.taskIds.includes(task.task.id),
    );
    court.require(
      launched.length < app.instances,
      'a launched scale-out gives up its slot',
      `${app.id} for ${waits.id}`,
    );
  }
}
