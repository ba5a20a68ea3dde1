const forEach = (cases, check) => cases.map((one) => `${check} (${one})`);
const POLICIES = ['target', 'predictive', 'seasonal'];

/**
 * Every check that the court makes, under the kind of run that is there to try it. The checks hold
 * in all kinds. A soak fails if one of them never applied, since it would then have shown nothing.
 */
export const CHECKS = {
  small: [
    'one pass at a time',
    'no write in a dry run',
    'a pass throws only over Marathon or the store',
    'a pass fails only for a cause outside Pacer',
    'every app has its reasons',
    'no impossible value is believed',
    'stored items stay bounded',
    'only managed apps are ordered',
    'nothing is ordered twice',
    'no order comes late',
    'the intent is stored first',
    'an order stays within min..max',
    'an order is for the app as it was measured',
    'an order changes nothing but the count',
    'a paused app is left alone',
    'a suspended app is left alone',
    'a blue/green pair is held',
    'no scale-out while instances wait for offers',
    'an overloaded app with room grows within five minutes',
    'no scale-in past an unlaunched instance',
    'no scale-in on missing data',
    'no scale-in before its window',
    ...forEach(['rows', 'probe', 'total'], 'no scale-in below a need of its window'),
    'no scale-in into overload',
    'no order kills a task that the app needs',
    "no one else's deployment is cancelled",
    "Pacer's deployment is released",
    'no rollback',
    'no scale-in is released',
    'no release empties the queue',
    'every app grows to its need',
  ],
  workers: [
    'tasks are named only with scale_in=idle',
    'a stop by name is never forced',
    'no task seen busy is stopped',
    'no task that is gone is named',
    'no task that may hold a message is stopped',
    'no task is stopped twice',
    'no stop on an old look',
    'no count below the running workers',
  ],
  fleet: [
    "one app's faults change no other app's decision",
    'nothing is ordered that cannot fit',
    'room is blamed only if it is short',
    'only low apps give way',
    'way is given only to a higher app that lacks room',
    'way is given by down_step',
    'a low app shrinks only for its load, or to give way',
    'no low app takes back the room that was given',
    'deployments stay within their limit',
    'no scale-out before its up_window',
    'a deployment from the future can grow old',
    "a gone app's record is removed",
    ...forEach(POLICIES, 'every app comes down to its need'),
    ...forEach(POLICIES, 'nothing see-saws'),
  ],
  incidents: ['no scale-in during an outage'],
  scenarios: [
    'only room holds an order below min',
    'slots are blamed only if they are full',
    'a launched scale-out gives up its slot',
    'readiness checks are left to run',
    'an app without its source grows to its fallback',
  ],
};

export const ALL_CHECKS = new Set(Object.values(CHECKS).flat());
