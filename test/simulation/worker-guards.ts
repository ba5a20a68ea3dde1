/** The guards of `scale_in=idle`, `sqs_wait`, `up_window`, `fallback` and ceilings, in the form of guards.ts. */
export const WORKER_GUARDS = {
  'workers are stopped by name': [
    'collect/observe.ts',
    "one.settings.scale_in === 'idle'",
    'false',
  ],
  'only idle tasks are named': ['room/choose-idle.ts', 'isHealthy.has(id) &&', ''],
  'a task without a value is not idle': [
    'collect/idle-tasks.ts',
    'hasValue(sample) && sample.value',
    '(hasValue(sample) ? sample.value : 0)',
  ],
  'messages in flight': [
    'collect/idle-tasks.ts',
    'queue.inFlight > otherTasks * queue.concurrency',
    'false',
  ],
  'a stop is not forced': [
    'cluster/marathon.ts',
    "delete?scale=true'",
    "delete?scale=true&force=true'",
  ],
  'no stop while tasks are surplus': [
    'decision/rules/safe-to-act.ts',
    'return hasSurplus ?',
    'return false ?',
  ],
  'no count below the running workers': [
    'decision/rules/safe-to-act.ts',
    'conditions.idle && count < conditions.launched',
    'false',
  ],
  'no stop on an old look': [
    'scale/stop-tasks.ts',
    'clock.now() - idle.seenAt > MAX_AGE_OF_LOOK',
    'false',
  ],
  'enforceRole is kept': ['scale/stop-tasks.ts', 'return group &&', 'return false &&'],
  'unreachable workers keep no min': [
    'decision/rules/idle.ts',
    'Math.max(0, launched - kept)',
    'Infinity',
  ],
  up_window: ['decision/rules/up-window.ts', 'waited < settings.up_window', 'false'],
  fallback: ['decision/rules/fallback.ts', 'now - sourceLostSince >= PATIENCE', 'false'],
  "a schedule's ceiling": ['decision/rules/bounds.ts', 'ceiling < max &&', 'false &&'],
  'a backlog is worked off': [
    'decision/policies/wait-goal.ts',
    'isNearEnough ? ordered : ceil(wish)',
    'ordered',
  ],
};
