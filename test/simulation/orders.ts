// Judges an order as it is sent, and again if it lands.
import { isDeepStrictEqual } from 'node:util';
import { definitionOf } from '../model/changes.js';
import { counts, isRunning } from '../model/instances.js';
import { judgeKills, judgeScaleIn } from './scale-ins.js';
import { judgeStopped } from './stops.js';
import { MINUTE } from './world.js';

export function judgeOrder(witness, id, count, force) {
  const { court } = witness;
  const app = witness.listed.get(id);
  court.require(app && !app.shadow, 'only managed apps are ordered', id);
  if (!app) return;
  const look = witness.looks.get(id);
  const require = (holds, rule) => court.require(holds, rule, `${id} ${app.instances} -> ${count}`);
  court.counts.orders++;
  court.counts.forced += Number(force);

  require(!witness.orders.has(id), 'nothing is ordered twice');
  witness.orders.set(id, count);
  // Room may hold an app below `min`. Waiting instances, busy tasks or a `max` that expired
  // may hold it above `max`.
  const isScaleOut = count > app.instances;
  const comesDownSlowly =
    !isScaleOut && (witness.waiting.includes(id) || app.expiredMax || app.stopsIdle);
  require((count >= app.min || (isScaleOut && witness.room)) &&
    (count <= app.max || comesDownSlowly), 'an order stays within min..max');
  require(look?.version === app.version, 'an order is for the app as it was measured');
  require(court.storedOrder(id).at === witness.startedAt + witness.ahead ||
    court.wasDamaged(1, `app#${id}|order`, 'clock') ||
    court.clock.now() > witness.startedAt + MINUTE, 'the intent is stored first');
  require(court.clock.now() < witness.startedAt + MINUTE, 'no order comes late');
  require(!app.paused, 'a paused app is left alone');
  if (app.instances === 0)
    require(app.canWake || court.asleep.has(id), 'a suspended app is left alone');
  if (app.group) {
    const isLive = (other) => other.instances > 0 || witness.orders.has(other.id);
    const twins = [...witness.listed.values()].filter(
      (other) => other !== app && other.group === app.group,
    );
    require(!twins.some(isLive), 'a blue/green pair is held');
  }
  if (force)
    require(court.deploymentsOfPacer.has(
      look?.deployment,
    ), "no one else's deployment is cancelled");
  if (!isScaleOut) return judgeScaleIn(witness, app, count, force);

  // Up to Marathon 1.7, a task that is slow to stop still counts, and another would die for it.
  if (app.stopsIdle) require(count >= look?.taskIds.length, 'no count below the running workers');
  // A queue entry for an app that has all its tasks is a leftover.
  require(!witness.waiting.includes(id) ||
    app.taskIds.length >= app.instances, 'no scale-out while instances wait for offers');
  const running = [...court.world.apps.values()].filter(
    (other) =>
      other.id !== id &&
      other.deployment &&
      court.storedOrder(other.id).deployment?.id === other.deployment,
  );
  if (force || app.deployment || witness.leaseIsVoid() || court.maxDeployments === Infinity) return;
  require(running.length < court.maxDeployments, 'deployments stay within their limit');
}

/** Called just before Marathon gets an order. Gives what to call if Marathon accepts it. */
export function watchLanding(witness, id, named, glance) {
  const { court } = witness;
  const { model, apps } = court.world;
  const app = witness.listed.get(id);
  const before = { ...model.app(id) };
  // A group that is changed in mid-pass may be missed.
  const wasEnforced = model.enforcedGroups.size > 0 && court.world.enforcedAt < witness.startedAt;
  const running = apps.get(id)?.tasks.filter((task) => counts(task) && isRunning(task)) ?? [];
  return () => {
    const after = model.app(id) ?? {};
    for (const deployment of after.deployments ?? []) court.deploymentsBegun.add(deployment.id);
    const killed = running.filter((task) => !counts(task) || !task.agent.instances.has(task));
    if (after.instances < before.instances) judgeKills(witness, id, before, killed);
    if (app?.stopsIdle && glance) judgeStopped(witness, app, named, killed, glance);
    court.require(
      (!wasEnforced || model.enforcedGroups.size > 0) &&
        isDeepStrictEqual(
          definitionOf({ ...before, instances: after.instances }),
          definitionOf(after),
        ),
      'an order changes nothing but the count',
      id,
    );
    court.require(
      !court.versionsOrderedOn.has(app?.version) || witness.leaseIsVoid(),
      'nothing is ordered twice',
      `${id} on ${app?.version}`,
    );
    // Naming a task that has just died changes nothing, so that order may be given again.
    if (after.version !== before.version) court.versionsOrderedOn.add(app?.version);
    if (after.instances === 0 && app?.ceiling) court.asleep.add(id);
  };
}
