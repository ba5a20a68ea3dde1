import { concurrencyOf, leastCapacity, TARGET, UWSGI_WORKERS } from './signals.js';
import { settingsInForce } from './stored.js';
import { wasSentToSleep } from './timing.js';
import { MINUTE } from './world.js';

/** The five minutes that begin a hold, the default `collapse_hold`, and the steps down after it. */
export const MINUTES_TO_COME_DOWN = 85;

/** The longest `up_window`, a start-up, and the steps up. */
const TIME_TO_GROW = 8 * MINUTE;
/** By the end of a run, every load has been steady for much longer than this. */
const STEADY_FOR = 15 * MINUTE;

/** What forecasts keeps headroom for its misses, which the last hours' moves of the load bound. */
function headroomOf({ policy, signal, loads }) {
  if (policy === 'target' && signal !== 'wait') return 0;
  const moves = loads
    .slice(-120)
    .map((load, at, recent) => Math.abs(load - (recent[at - 1] ?? load)));
  return 3 + moves.reduce((sum, move) => sum + move, 0) / 4;
}

/** Whether the true load fell to about half so lately that a hold may remain. A backlog gets none. */
const mayBeHeld = ({ canWake, load, loads }) =>
  !canWake && load <= 0.55 * Math.max(...loads.slice(-MINUTES_TO_COME_DOWN));

/** After the calm, each app has its need, as far as there is room and no one else's deployment waits for some. */
function requireEveryAppAtItsNeed(court) {
  const { apps, stored, clock } = court.world;
  for (const app of apps.values()) {
    const { id, instances, load, policy, signal } = app;
    const {
      min,
      max,
      paused,
      suspends,
      expiredMax = court.expiredMax.get(id) ?? max,
    } = settingsInForce(app, stored, clock.now());
    const isSuspended = app.stoppedByOwner || (suspends && !wasSentToSleep(app));
    if (paused || app.shadow || (instances === 0 && isSuspended)) continue;
    if (court.isFleet && (app.waiting > 0 || app.deployment)) continue;
    const rounding = signal === 'uwsgi' ? instances / UWSGI_WORKERS / 2 : 0;
    const fewest = signal === 'wait' ? leastCapacity(app) : (load - rounding) / (1.1 * TARGET);
    const least = Math.min(max, Math.max(min, fewest));
    const need = Math.ceil((load + rounding + 0.01) / (0.9 * TARGET)) + headroomOf(app);
    const busy = app.stopsIdle ? Math.ceil(load / TARGET) : 0;
    const most = Math.min(Math.max(max, expiredMax, busy), Math.max(min, need));
    const detail = `${id} has ${instances} for a load of ${load}`;
    const wasHeldUp = court.isFleet && clock.now() - court.heldUpAt.get(id) < TIME_TO_GROW;
    if (!wasHeldUp) court.require(instances >= least - 1e-9, 'every app grows to its need', detail);
    // An app that waited for room until late may still be on its way down, a step a pass.
    const { orders, listed } = court.witnesses.at(-1);
    const comesDown = court.isFleet && orders.get(id) < listed.get(id)?.instances;
    // CPU use can't clear a worker that takes several messages, and the calm has some in flight.
    const noneIsIdle = app.stopsIdle && concurrencyOf(app) > 1 && load > 0;
    if (comesDown || noneIsIdle || mayBeHeld(app)) continue;
    court.require(instances <= most, `every app comes down to its need (${policy})`, detail);
  }
}

/** Under a steady load, no app's count goes down and then up again. */
function requireNoSeeSaw(court) {
  const since = court.clock.now() - STEADY_FOR;
  const shrunk = new Set();
  for (const { orders, listed } of court.witnesses.filter(({ startedAt }) => startedAt >= since)) {
    for (const { id, instances, policy } of listed.values()) {
      const count = orders.get(id) ?? instances;
      const detail = `${id} grows again, to ${count}`;
      if (shrunk.has(id)) court.require(count <= instances, `nothing see-saws (${policy})`, detail);
      // An app that gave way takes its room back once no other needs it.
      if (count < instances && !(court.gaveWayAt.get(id) >= since)) shrunk.add(id);
    }
  }
}

export function requireSettled(court) {
  requireEveryAppAtItsNeed(court);
  requireNoSeeSaw(court);
}
