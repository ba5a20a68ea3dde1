import { INCIDENT_GUARDS } from './incident-guards.js';
import { WORKER_GUARDS } from './worker-guards.js';

/** Each guard is its file under lib/, the code that is taken out, and what stands in its place. */
const GUARDS = {
  max: ['decision/rules/bounds.ts', 'proposal.count <= max', 'true'],
  min: ['decision/rules/bounds.ts', 'Math.max(min, floor, fallback)', 'Math.max(floor, fallback)'],
  'coverage of 70%': ['decision/rules/coverage.ts', 'MIN_COVERAGE = 0.7', 'MIN_COVERAGE = 0'],
  'unmeasured tasks count at target': [
    'decision/load.ts',
    '- reading.measured) * netTarget(reading)',
    '- reading.measured) * 0',
  ],
  'a whole window is watched': [
    'decision/rules/down-window.ts',
    'watched < settings.down_window',
    'false',
  ],
  "the window's peak": ['decision/rules/down-window.ts', 'Math.min(instances, peak)', '0'],
  'a gap restarts the window': [
    'decision/rules/down-window.ts',
    'IN_INTERVALS = 3',
    'IN_INTERVALS = 300',
  ],
  "another's scaling restarts it": [
    'decision/rules/down-window.ts',
    'return untouched &&',
    'return',
  ],
  pause: ['decision/rules/pause.ts', 'paused === true ||', ''],
  suspension: ['decision/rules/pause.ts', 'instances > 0 || previous.asleep', 'true'],
  'blue/green': ['decision/rules/blue-green.ts', 'if (peer.running)', 'if (false)'],
  'a full cluster': [
    'decision/rules/safe-to-act.ts',
    'if (queued?.forOffers && !isWithinSpare)',
    'if (false)',
  ],
  'unlaunched instances': [
    'decision/rules/safe-to-act.ts',
    '(hasUnlaunched(conditions) || queued)',
    'false',
  ],
  "no force over another's deployment": [
    'decision/rules/safe-to-act.ts',
    'deployments.some((id) => id !== own?.id)',
    '(own = { scaleOut: true }) && false',
    'const { instances',
    'let { instances',
  ],
  'release after 15 minutes': ['decision/rules/release.ts', '15 * MINUTE', '1500 * MINUTE'],
  'release with force': ['cluster/marathon.ts', '(id)}?force=true`', '(id)}`'],
  'ownership by deployment id': [
    'store/orders.ts',
    'deployment && running[id]?.includes(deployment.id)',
    'deployment && (deployment.id = running[id][0])',
  ],
  'the second look': [
    'scale/order.ts',
    'fresh.version !== app.version || fresh.instances !== app.instances',
    'false',
  ],
  'the stored intent': [
    'scale/order.ts',
    'await writeOrder(table, app.id, storedItem, { ...order, ifLanded, pendingUntil: answerBy, })',
    'storedItem ?? {}',
  ],
  'no retry of a lost PUT': ['http/failover.ts', '&& neverSent(error)', ''],
  'the lease': ['store/lease.ts', 'now < held.until', 'false'],
  'one scale call a pass': ['store/lease.ts', '&& held.until > 0 && !held.scaling', ''],
  'a dry run orders nothing': ['scale/execute.ts', 'request.dryRun ||', ''],
  'a dry run stores nothing': ['collect/observe.ts', '!options.dryRun &&', ''],
  'unprocessed batch items': ['store/table.ts', 'rest.length > 0;', 'false;'],
  'an error status is no value': ['collect/probe.ts', 'status >= 300', 'false'],
  'the bogus-CPU filter': ['signals/cpu.ts', 'sample.value > bound', 'false'],
  'a falling counter is no value': ['signals/cpu.ts', 'used < 0 ?', 'false ?'],
  'a clock that stepped back': ['signals/cpu.ts', 'steppedBack || ', ''],
  'a percentage is no value': ['signals/http.ts', 'value > LARGEST_VALUE', 'false'],
  'an empty result is no value': [
    'signals/prometheus.ts',
    "{ missing: 'the query matches no series' }",
    '{ value: 0 }',
  ],
  'an unreachable task is not launched': [
    'cluster/parse-app.ts',
    'LAUNCHED.has(stateOf(task))',
    'true',
  ],
  'one colour wakes': ['decision/rules/blue-green.ts', 'if (!peer)', 'if (!peer?.running)'],
  'limits are sent back': ['cluster/marathon.ts', '...app.droppedUnlessSent', ''],
  'a task without a health result serves': [
    'cluster/parse-app.ts',
    '{ servingSince: checkedBy, healthy: true, unchecked: true }',
    '{ healthy: false }',
  ],
  'a pulling task does not wait for offers': [
    'cluster/instances.ts',
    'Math.min(inQueue, missing, Math.max(0, missing - listed, notStaging))',
    'inQueue',
  ],
  'unreachable tasks are no capacity': [
    'decision/policies/target.ts',
    'unreachable * perInstance',
    '0',
  ],
  'a scale-in is not released': ['decision/rules/release.ts', '(own.scaleOut || own.waits) &&', ''],
  'a scale-in that waits is released': ['decision/rules/release.ts', '|| own.waits', ''],
  'no release before the launch, up to 1.7': [
    'scale/release.ts',
    'launching.includes(id) &&',
    'false &&',
  ],
  'growth over its own scale-in': [
    'decision/rules/safe-to-act.ts',
    '|| conditions.now - own.at >= PATIENCE_WITH_SCALE_IN',
    '',
  ],
  'a queued instance beyond the count': ['scale/order.ts', 'missesQueued &&', 'false &&'],
  'scale-out': ['decision/policies/target.ts', 'grown > instances &&', 'false &&'],
};

/** The guards that only a fleet shows to be needed. */
const FLEET_GUARDS = {
  'the room check': [
    'decision/rules/allotment.ts',
    'ceiling && allowed.count > ceiling.count',
    'false',
  ],
  'room is booked': ['decision/fleet/share.ts', 'room.take(placement, count);', ''],
  'only low apps give way': [
    'decision/fleet/giving-way.ts',
    'isLow(claimant) && !isHeld',
    '!isHeld',
  ],
  'no way for an app in shadow': [
    'decision/fleet/share.ts',
    'lack > 0 && !claimant.app.settings.shadow',
    'lack > 0',
  ],
  'giving way stops at min': ['decision/fleet/giving-way.ts', '- claimant.fewest', ''],
  'giving way by down_step': [
    'decision/rules/allotment.ts',
    'Math.min(limited.count, proposal.count)',
    'count',
  ],
  'no low app grows meanwhile': ['decision/fleet/share.ts', 'to !== undefined &&', 'false &&'],
  'the wait after giving way': [
    'decision/rules/allotment.ts',
    'GIVING_WAY = 5 * MINUTE',
    'GIVING_WAY = 0',
  ],
  'only spare tasks go while instances wait': [
    'decision/rules/waiting.ts',
    'if (needed === 0)',
    'if (true)',
  ],
  'the limit on deployments': ['scale/slots.ts', '- this.running.size', ''],
  'launched scale-outs free their slots': ['decision/fleet/slots.ts', '=> isLaunched', '=> false'],
  'readiness checks keep their slot': [
    'decision/fleet/slots.ts',
    '=> !hasReadinessChecks',
    '=> true',
  ],
  'the outage guard': ['decision/fleet/outage.ts', 'outage && wanted < instances', 'false'],
  'slow queries give up their place': [
    'signals/queries.ts',
    'SLOW_AFTER = SECOND / 2',
    'SLOW_AFTER = 60 * SECOND',
  ],
  'a pattern holds a stateful app': [
    'collect/managed-apps.ts',
    'if (isHeldAsStateful(resolved, app))',
    'if (false)',
  ],
  'managed=false': ['settings/resolve.ts', 'if (findOptOut(written))', 'if (false)'],
  shadow: ['scale/execute.ts', 'request.dryRun || app.settings.shadow', 'request.dryRun'],
  'a stored value expires': ['settings/stored.ts', 'until === undefined || now < until', 'true'],
  "a schedule's floor": [
    'decision/rules/bounds.ts',
    'Math.max(min, floor, fallback)',
    'Math.max(min, fallback)',
  ],
  'damaged settings hold their apps': [
    'store/settings.ts',
    '?? new DamagedSettings(item)',
    '?? {}',
  ],
  'a damaged lease is replaced': [
    'store/item.ts',
    'if (error instanceof NewerFormat) throw error;',
    'throw error;',
  ],
  'a lease from the future is void': ['store/lease.ts', '&& held.from - now < interval', ''],
  'an order from the future is dated anew': [
    'store/orders.ts',
    'order.at > now + 2 * MINUTE',
    'false',
  ],
  "a gone app's record is removed": [
    'store/records.ts',
    'GONE_AFTER = 30 * MINUTE',
    'GONE_AFTER = 30 * DAY',
  ],
};

/** Every guard, with the kind of run that shows it to be needed. */
export const ALL_GUARDS = Object.entries({
  small: GUARDS,
  fleet: FLEET_GUARDS,
  workers: WORKER_GUARDS,
  incidents: INCIDENT_GUARDS,
}).flatMap(([kind, guards]) =>
  Object.entries(guards).map(([name, [file, ...edits]]) => ({ kind, name, file, edits })),
);

/** Matches a guard's code however the formatter has broken its lines. */
export const patternOf = (code) =>
  new RegExp(
    code
      .match(/\w+|\S/g)
      .map((token) => token.replace(/\W/, '\\$&'))
      .join('\\s*'),
  );
