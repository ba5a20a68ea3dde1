// The model's own judgment of room. It rests on what the master showed a pass, and on what the pass ordered.
import { constraintTest } from '../model/constraints.js';
import { counts } from '../model/instances.js';
import { freeOf } from '../model/offers.js';
import { isCurrent } from '../model/scheduler.js';

/** A pass that takes longer may have had no time left for some of its orders. */
const LONG_PASS = 30_000;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const isPlaced = (task) => counts(task) && isCurrent(task);

/** In the model's clusters only CPUs run short. */
export const roomShownBy = ({ agents }) =>
  agents.map((agent) => ({
    agent,
    cpus: agent.unreachable ? 0 : freeOf(agent, '*', 'cpus'),
    placed: [...agent.instances].filter(isPlaced),
  }));

const tasksThatFit = (room, app) => sum(room.map(({ cpus }) => Math.floor(cpus / app.cpus)));

const placedIn = (room, app) =>
  room.flatMap(({ placed }) => placed.filter((task) => task.app.id === app.id));

/** A task that has ended since the master showed it may have left its agent open. */
const isStillPlaced = (task) => task.agent.instances.has(task) && isPlaced(task);

const orderedMore = ({ orders }, app) => Math.max(0, (orders.get(app.id) ?? 0) - app.instances);

/** An instance that was launched between the list and the queue looks as if it waited. */
export const mayHaveWaited = ({ waiting, launchedMeanwhile }, app) =>
  app.waiting > 0 || waiting.includes(app.id) || launchedMeanwhile.has(app.id);

/** The most tasks for which the pass can rightly have set room aside, though it ordered none. */
function mayBeUnordered(witness, app) {
  const wasTried = witness.tried.has(app.id) || witness.took > LONG_PASS;
  return wasTried && !witness.orders.has(app.id) ? Math.max(0, app.max - app.instances) : 0;
}

/** How many more tasks the app has a claim to: those that were ordered, and those that wait. */
function claimOf(witness, app) {
  if (app.shadow) return 0;
  const missing = Math.max(1, app.waiting, app.instances - app.taskIds.length);
  const waiting = mayHaveWaited(witness, app) ? missing : 0;
  return waiting + orderedMore(witness, app) + mayBeUnordered(witness, app);
}

/** Places tasks as Marathon would. Any agent may be the one that loses the `claimed` CPUs. */
function fitsUnderConstraint({ room, court }, app, more, claimed) {
  const placed = placedIn(room, app);
  // Marathon's list does not show that a task is being stopped, so it seems to hold its agent.
  const hidesStops = placed.length < app.taskIds.length;
  if (hidesStops || !placed.every(isStillPlaced)) return false;
  const left = room.map(({ agent, cpus }) => ({ agent, cpus: cpus - claimed }));
  const definition = { constraints: [app.constraint], instances: app.instances + more };
  for (let added = 0; added < more; added++) {
    const allows = constraintTest(definition, placed, court.world.model.traits);
    const open = left.find(({ agent, cpus }) => cpus >= app.cpus && allows(agent));
    if (!open) return false;
    open.cpus -= app.cpus;
    placed.push(open);
  }
  return true;
}

/** Whether `more` tasks fit, wherever the tasks that other apps have a claim to may land. */
function surelyFits(witness, app, more) {
  const claims = [...witness.listed.values()]
    .filter((other) => other !== app)
    .map((other) => ({ cpus: other.cpus, tasks: claimOf(witness, other) }));
  if (app.constraint) {
    const claimed = sum(claims.map(({ cpus, tasks }) => cpus * tasks));
    return fitsUnderConstraint(witness, app, more, claimed);
  }
  const displaced = sum(claims.map(({ cpus, tasks }) => tasks * Math.ceil(cpus / app.cpus)));
  return tasksThatFit(witness.room, app) - displaced >= more;
}

/** Whether the room that the pass was shown can be why the app got no more than it did. */
export function isShortOfRoom(witness, app) {
  if (!witness.room) return false;
  const isOnPaper = app.shadow || app.paused;
  const unordered = isOnPaper ? app.max - app.instances : mayBeUnordered(witness, app);
  return !surelyFits(witness, app, unordered || orderedMore(witness, app) + 1);
}

/** No order may be for more than the room holds. */
export function judgeOrdersFit(witness) {
  const { court, room, listed } = witness;
  const rule = 'nothing is ordered that cannot fit';
  const growing = [...listed.values()].filter((app) => orderedMore(witness, app) > 0);
  // An app that could not be read again is ordered in doubt, and so is any if the room could not be.
  const checked = growing.filter(({ id }) => !witness.unanswered.get(id));
  if (!room || witness.roomInDoubt || checked.length === 0) return;
  for (const app of checked) {
    const more = orderedMore(witness, app);
    const isOpen = (agent) => agent.cpus >= app.cpus && !placedIn([agent], app).some(isStillPlaced);
    const fits =
      app.constraint?.[1] === 'UNIQUE' ? room.filter(isOpen).length : tasksThatFit(room, app);
    court.require(more <= fits, rule, `${app.id} gets ${more} more, and ${fits} fit`);
  }
  const ordered = sum(checked.map((app) => orderedMore(witness, app) * app.cpus));
  const free = sum(room.map(({ cpus }) => cpus));
  court.require(ordered <= free, rule, `${ordered} CPUs are ordered, and ${free} are free`);
}

export const describeRoom = ({ room = [] }, app) =>
  `${app.id} needs ${app.cpus} CPUs a task, and the agents have ${room.map(({ cpus }) => cpus).join(', ')} free`;
