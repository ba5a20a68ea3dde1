// Judges a scale-in by what its pass, and the passes before it, had been shown.
import { MINUTE } from './world.js';

const WINDOW = 5 * MINUTE;
const LONGEST_GAP = 3 * MINUTE;

/** Instances that wait for offers carry no load. */
const placedOf = (witness, app) =>
  witness.waiting.includes(app.id)
    ? Math.min(app.instances - app.waiting, app.taskIds.length)
    : app.instances;

export function judgeScaleIn(witness, app, count, force) {
  const { court } = witness;
  const { id, instances } = app;
  const look = witness.looks.get(id);
  const detail = `${id} ${instances} -> ${count}`;
  court.counts.scaleIns++;
  // A worker goes to sleep by and by, as its tasks fall idle.
  if (app.max === 0 && (count === 0 || app.stopsIdle)) return;
  court.require(
    witness.waiting.includes(id) ||
      (!force && look?.taskIds.length + look?.unreachable >= instances),
    'no scale-in past an unlaunched instance',
    detail,
  );
  if (count >= app.max) return;
  witness.shrunk.push(id);

  const peak = Math.min(instances, peakNeed(witness, app));
  const checks = Object.entries({
    'no scale-in on missing data': covers(witness, app),
    'no scale-in before its window': hasWatchedWindow(witness, app),
    ...(peak > 0 && { [`no scale-in below a need of its window (${app.shownBy})`]: count >= peak }),
    'no scale-in into overload': count >= Math.min(...app.served),
  });
  if (app.priority === 'low' && checks.some(([, holds]) => !holds)) witness.gaveWay.push(id);
  else for (const [rule, holds] of checks) court.require(holds, rule, detail);
}

/** `killed` are the running tasks that the order took. One launched since the look is no loss. */
export function judgeKills(witness, id, before, killed) {
  const app = witness.listed.get(id);
  if (!app || before.version !== app.version || witness.gaveWay.includes(id)) return;
  const { taskIds, unreachable } = witness.looks.get(id);
  // Marathon evens out a GROUP_BY first, so unreachable tasks may stay and count towards `max`.
  const isGrouped = before.constraints?.some(([, operator]) => operator === 'GROUP_BY');
  const allowed = app.max - (isGrouped ? unreachable : 0);
  const lost = killed.filter(({ task }) => taskIds.includes(task.id)).length;
  if (lost === 0) return;
  const left = taskIds.length - lost;
  const needed = Math.max(app.min, Math.min(...app.served), peakNeed(witness, app, 0));
  witness.court.require(
    left >= Math.min(needed, allowed),
    'no order kills a task that the app needs',
    `${id} keeps ${left} and needs ${needed}`,
  );
}

/** At most: a row is needed for a CPU value, but does not always give one. */
function covers(witness, app) {
  const shown = { rows: witness.rows, probe: witness.values }[app.shownBy];
  if (!shown) return witness.values.has(app.id);
  return app.taskIds.filter((id) => shown.has(id)).length >= 0.7 * placedOf(witness, app) - 1e-9;
}

/** Back through a whole window, passes came often enough, and saw no count that Pacer had not made. */
function hasWatchedWindow(witness, { id, instances }) {
  let later = { at: witness.startedAt, instances };
  const { witnesses } = witness.court;
  for (const other of witnesses.slice(0, witnesses.indexOf(witness)).reverse()) {
    const seen = other.listed.get(id);
    if (!seen) continue;
    if (later.at - other.startedAt > LONGEST_GAP) return false;
    const isContinuous = [seen.instances, other.orders.get(id)].includes(later.instances);
    // A pass that did not finish may have recorded nothing, so what it saw can't count against later ones.
    if (!isContinuous && other.recorded) return false;
    if (!isContinuous) continue;
    if (witness.startedAt - other.startedAt >= WINDOW) return true;
    later = { at: other.startedAt, instances: seen.instances };
  }
  return false;
}

/**
 * The least CPU use that a pass can have worked out for a task, from its row and one of those that
 * the last recorded passes were shown. One that may have had no value counts at target.
 */
function leastCpuUse(witness, app, taskId) {
  const row = witness.rows.get(taskId);
  const { witnesses } = witness.court;
  let least = app.target;
  let recorded = 0;
  for (const other of witnesses.slice(0, witnesses.indexOf(witness)).reverse()) {
    const earlier = other.rows.get(taskId);
    const used = row?.cpus_user_time_secs - earlier?.cpus_user_time_secs;
    const seconds = row?.timestamp - earlier?.timestamp;
    if (!(used >= 0 && seconds > 0)) continue;
    least = Math.min(least, used / seconds / app.cpus);
    if (other.recorded && ++recorded === 2) break;
  }
  return least;
}

function valuesShown(witness, app) {
  if (app.shownBy === 'rows') {
    const ids = app.taskIds.filter((id) => witness.rows.has(id));
    return ids.map((id) => leastCpuUse(witness, app, id));
  }
  const sources = app.shownBy === 'probe' ? app.taskIds : [app.id];
  return sources.flatMap((source) => witness.values.get(source) ?? []);
}

/** The least that the recorded passes of the window can have needed. */
function peakNeed(witness, { id, shownBy }, window = WINDOW) {
  if (!['rows', 'probe', 'total'].includes(shownBy)) return 0;
  const recent = witness.court.witnesses.filter(
    (other) =>
      other === witness || (other.recorded && witness.startedAt - other.startedAt < window),
  );
  const needs = recent.map((other) => {
    const seen = other.listed.get(id);
    if (!seen) return 0;
    const placed = placedOf(other, seen);
    const sources = shownBy === 'total' ? 1 : seen.taskIds.length;
    const shown = valuesShown(other, seen);
    const unknown = Math.max(0, Math.min(sources, placed) - shown.length);
    const load = shown.reduce((sum, value) => sum + value, unknown * seen.target);
    return covers(other, seen) ? Math.min(placed, Math.ceil(load / seen.target - 1e-6)) : placed;
  });
  return Math.max(...needs);
}
