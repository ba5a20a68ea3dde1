import { isHeldUp } from './sharing.js';
import { TARGET, usableShare, WAIT_GOAL } from './signals.js';
import { lacksSource } from './timing.js';
import { MINUTE } from './world.js';

const LONGEST_WAIT = 5 * MINUTE;
const WAIT_FOR_FALLBACK = 5 * MINUTE;
/** Pacer's tolerance of 10%, and a little more. */
const CLEARLY_OVER = 1.12;
/**
 * A forecasting policy has a band of about an instance in place of the tolerance. Its app is
 * overloaded when it lacks more than that, or in any case when its tasks are 90% full.
 */
const clearlyOverBand = ({ instances, target }) =>
  Math.max(CLEARLY_OVER, Math.min(1 + 1.5 / instances, 0.9 / target));
/** By then a task is past its health check's grace period and the default warm-up. */
const SETTLED = 4 * MINUTE;

/** What an app's tasks would truthfully report at this moment, and whether one more would fit. */
export function pressureOn(app, world) {
  const { model, troubleOf } = world;
  const sound = app.tasks.filter(
    (task) =>
      world.isServing(task) &&
      model.now() - task.servesAt >= SETTLED &&
      !troubleOf(task) &&
      !troubleOf(task.agent),
  );
  return {
    soundIds: sound.map(({ task }) => task.id),
    utilization: world.utilization(app) * usableShare(app),
    hasRoom: app.waiting === 0 && model.hasRoomFor(app.listed),
  };
}

/** Whether the pass was shown more load than all the app's reachable instances should carry. */
function isOverloaded(witness, app) {
  const { id, shownBy, instances, taskIds, soundIds, utilization, load } = app;
  const value = witness.values.get(id);
  if (shownBy === 'backlog') {
    return load > CLEARLY_OVER * instances && value > WAIT_GOAL * instances;
  }
  if (shownBy === 'total' || shownBy === 'rate') return value > CLEARLY_OVER * TARGET * instances;
  const isShown = {
    rows: (task) => witness.rows.has(task),
    probe: (task) => witness.values.get(task) > CLEARLY_OVER * TARGET,
    mean: () => value > CLEARLY_OVER * TARGET,
  };
  const shown = soundIds.filter(isShown[shownBy]);
  const over = app.policy === 'target' ? CLEARLY_OVER : clearlyOverBand(app);
  return shown.length * utilization > over * app.target * taskIds.length;
}

function mayGrow(court, app) {
  const { id, instances, max, suspends, paused, shadow, group, deployment } = app;
  const isLocked =
    deployment && (app.readiness || court.storedOrder(id).deployment?.id !== deployment);
  const isSuspended = instances === 0 && (suspends || app.stoppedByOwner);
  return instances < max && !paused && !shadow && !group && !isSuspended && !isLocked;
}

/** Judges a pass that ran to its end. An order counts even if Marathon refuses it. */
export function judgeGrowth(witness) {
  const { court, startedAt } = witness;
  // What a pass under a wrong clock recorded is dropped, so every wait begins anew.
  if (court.wasDamaged(2, 'clock')) court.overloads.clear();
  for (const app of witness.listed.values()) {
    const { id, version } = app;
    const last = court.overloads.get(id);
    court.overloads.delete(id);
    const needsFallback = lacksSource(witness, app) && app.instances < app.fallback;
    const mayWantMore = needsFallback || app.instances < Math.max(app.min, app.load / app.target);
    const isPressed = needsFallback || isOverloaded(witness, app);
    if ((mayWantMore || isPressed) && isHeldUp(witness, app)) {
      court.heldUpAt.set(id, startedAt);
      continue;
    }
    if (!isPressed || !mayGrow(court, app)) continue;
    const rule = needsFallback
      ? 'an app without its source grows to its fallback'
      : 'an overloaded app with room grows within five minutes';
    // A pass that went missing may have been the one to order.
    const goesOn =
      last?.version === version &&
      last.needsFallback === needsFallback &&
      startedAt - last.seenAt < 2 * MINUTE;
    const since = goesOn ? last.since : startedAt;
    const patience = LONGEST_WAIT + (needsFallback ? WAIT_FOR_FALLBACK : app.upWindow);
    const isOrdered = witness.orders.has(id);
    if (!isOrdered) court.overloads.set(id, { version, needsFallback, since, seenAt: startedAt });
    if (!isOrdered && startedAt - since < patience) continue;
    court.require(isOrdered, rule, `${id} has ${app.instances} for a load of ${app.load}`);
  }
}
