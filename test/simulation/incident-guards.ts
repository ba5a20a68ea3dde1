/** The guards that incidents show to be needed, in the form of guards.ts. */
export const INCIDENT_GUARDS = {
  'the hold on a collapse': [
    'decision/rules/collapse.ts',
    '!collapse || wanted >= instances',
    'true',
  ],
  'a hold ends': [
    'decision/rules/collapse.ts',
    'heldAt + settings.collapse_hold',
    'heldAt + DAY',
    'SAME_FALL_FOR = HOUR',
    'SAME_FALL_FOR = DAY',
  ],
  'going back': ['decision/rules/going-back.ts', 'earlier && isOverrun', 'false'],
  'one thread is found': ['decision/rules/one-core.ts', 'if (!isInDoubt)', 'if (true)'],
  'many threads are left alone': ['decision/rules/one-core.ts', 'MORE_WORK = 1.1', 'MORE_WORK = 0'],
  'trouble at max is kept': [
    'decision/rules/overload.ts',
    'KEPT_FOR = 10 * MINUTE',
    'KEPT_FOR = 0',
  ],
  'a long overload is trouble': [
    'decision/rules/overload.ts',
    'PATIENCE = 15 * MINUTE',
    'PATIENCE = 25 * MINUTE',
  ],
  'a lone value needs a second pass': ['signals/cpu.ts', 'voters.length === 1', 'false'],
  'a record beats the guess at sleep': [
    'decision/rules/pause.ts',
    'previous.instances === undefined',
    'true',
  ],
  'a ceiling hides the load': [
    'decision/usual-load.ts',
    'isAtCeiling(app: Watched): boolean {',
    'isAtCeiling() { return false;',
    '< 2 * mostInstances(app)',
    '< Infinity',
  ],
  'no way is given in an outage': ['decision/fleet/giving-way.ts', 'outage || shadow', 'shadow'],
  'a step is for an interval': ['decision/rules/steps.ts', 'isCurrent &&', 'false &&'],
  'a timed min beats a ceiling': ['decision/rules/bounds.ts', 'timedUpTo > scheduled', 'false'],
};
