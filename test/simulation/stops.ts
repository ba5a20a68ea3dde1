// Judges the scale-ins of apps with `scale_in=idle`.
import { isDeepStrictEqual } from 'node:util';
import { concurrencyOf } from './signals.js';

/** The default `idle_cpu`, and a little more. */
const MOST_IDLE_CPU = 0.0501;
const OLDEST_LOOK = 15_000;

const isProbed = (app) => app.shownBy === 'probe';

/** By CPU, that takes this pass's row and any earlier one. */
function wasSeenIdle(witness, app, taskId) {
  if (isProbed(app)) return witness.values.get(taskId) === 0;
  const row = witness.rows.get(taskId);
  return witness.court.witnesses.some(({ rows }) => {
    const earlier = rows.get(taskId);
    const used = row?.cpus_user_time_secs - earlier?.cpus_user_time_secs;
    const seconds = row?.timestamp - earlier?.timestamp;
    return used >= 0 && seconds > 0 && used / seconds / app.cpus <= MOST_IDLE_CPU;
  });
}

/** Judges the request, whatever Marathon makes of it. */
export function judgeNamed(witness, app, taskIds, force) {
  const { court } = witness;
  const require = (holds, rule) => court.require(holds, rule, `${app.id} stops ${taskIds}`);
  const look = witness.looks.get(app.id);
  court.counts.stoppedByName += taskIds.length;
  require(app.stopsIdle, 'tasks are named only with scale_in=idle');
  require(!force, 'a stop by name is never forced');
  require(taskIds.every((id) => wasSeenIdle(witness, app, id)), 'no task seen busy is stopped');
  require(taskIds.every((id) => look?.taskIds.includes(id)), 'no task that is gone is named');
  require(court.clock.now() - witness.measuredAt <= OLDEST_LOOK, 'no stop on an old look');
  if (!app.isQueue) return;
  // A task that takes several messages may have any of them, however few there are.
  const places = concurrencyOf(app) > 1 ? 0 : app.taskIds.length - taskIds.length;
  require(places >= witness.inFlight.get(app.id), 'no task that may hold a message is stopped');
}

/**
 * Judges what an order did. `named` is empty for one by count. Marathon has no compare-and-set, so
 * Pacer answers for other victims only if the app was still as Pacer had last seen it.
 */
export function judgeStopped(witness, app, named, killed, justBefore) {
  const { court } = witness;
  for (const id of named) {
    court.require(!court.stoppedTasks.has(id), 'no task is stopped twice', id);
    court.stoppedTasks.add(id);
  }
  const look = witness.looks.get(app.id);
  const isAsSeen = ['version', 'taskIds', 'waiting'].every((field) =>
    isDeepStrictEqual(look?.[field], justBefore[field]),
  );
  // Marathon was about to kill the surplus anyway, and a higher count only spares some.
  const isSurplus = justBefore.counted + justBefore.waiting > justBefore.instances;
  if (isSurplus && witness.orders.get(app.id) > justBefore.instances) return;
  const busy = killed.map(({ task }) => task.id).filter((id) => !wasSeenIdle(witness, app, id));
  if (isAsSeen) court.require(busy.length === 0, 'no task seen busy is stopped', `${busy}`);
}
