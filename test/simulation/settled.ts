import { leastCapacity, TARGET, UWSGI_WORKERS } from './signals.js';
import { settingsInForce } from './stored.js';
import { wasSentToSleep } from './timing.js';

/** The five minutes that begin a hold, the default `collapse_hold`, and the steps down after it. */
export const MINUTES_TO_COME_DOWN = 85;

/** Whether the true load fell to about half so lately that a hold may remain. A backlog gets none. */
const mayBeHeld = ({ canWake, load, loads }) =>
  !canWake && load <= 0.55 * Math.max(...loads.slice(-MINUTES_TO_COME_DOWN));

/** After the calm, each app has its need, as far as there is room and no one else's deployment waits for some. */
export function requireEveryAppAtItsNeed(court) {
  const { apps, stored, clock, model } = court.world;
  const mostHeadroom = court.isFleet ? Infinity : 3;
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
    // What forecasts keeps headroom until it has forgotten its misses.
    const headroom = policy !== 'target' || signal === 'wait' ? mostHeadroom : 0;
    const need = Math.ceil((load + rounding + 0.01) / (0.9 * TARGET)) + headroom;
    const busy = app.stopsIdle ? Math.ceil(load / TARGET) : 0;
    const most = Math.min(Math.max(max, expiredMax, busy), Math.max(min, need));
    const latest = court.latestReports.get(id)?.at(-1);
    // Room may have come free since the last pass. Other checks judge whether its report was true.
    const lackedRoom = latest?.reasons.some(({ code }) => code === 'cluster-full');
    const mayLack =
      court.isFleet && (app.priority === 'low' || lackedRoom || !model.hasRoomFor(app.listed));
    // An app that waited for room until late may still be on its way down, a step a pass.
    const comesDown = court.isFleet && latest?.to < latest?.from;
    court.require(
      (mayLack || instances >= least - 1e-9) && (instances <= most || comesDown || mayBeHeld(app)),
      'every app reaches its need',
      `${id} has ${instances} for a load of ${load}`,
    );
  }
}

/** Under a steady load, no app's count goes down and then up again. */
export function requireNoSeeSaw(court, since) {
  const shrunk = new Set();
  for (const { orders, listed } of court.witnesses.filter(({ startedAt }) => startedAt >= since)) {
    for (const [id, count] of orders) {
      const { instances, policy } = listed.get(id);
      if (count < instances) shrunk.add(id);
      else {
        court.require(
          !shrunk.has(id) || policy !== 'target',
          'nothing see-saws',
          `${id} grows again`,
        );
      }
    }
  }
}
