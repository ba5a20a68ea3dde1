import { steadyAt } from '../../lib/cluster/standing.js';
import { decide } from '../../lib/decision/decide.js';
import { entriesOfLabels } from '../../lib/settings/entry.js';
import { resolveSettings } from '../../lib/settings/resolve.js';
import { STARTING, summarize } from '../../lib/signals/reading.js';

export const MINUTE = 60_000;
export const NOON = Date.parse('2026-03-02T12:00:00Z');

export const times = (count, value) => Array(count).fill(value);

export const settingsOf = (values) =>
  resolveSettings(
    entriesOfLabels(
      Object.fromEntries(
        Object.entries(values).map(([key, text]) => [`PACER_${key}`, String(text)]),
      ),
    ),
  ).settings;

/** A task is its value, `null` (gave nothing), 'starting', or `{ value, healthy, assumed }`. */
function taskSample(task) {
  if (task === 'starting') return { sample: STARTING, warm: false, healthy: false };
  const {
    value,
    healthy = true,
    assumed,
  } = typeof task === 'object' && task !== null ? task : { value: task };
  return {
    sample: value === null ? { missing: 'no answer' } : { value, assumed },
    warm: true,
    healthy,
  };
}

export function situationOf({
  tasks = [],
  signals = { cpu: tasks },
  settings: typed = {},
  extraReadings = [],
  olderMean,
  ...rest
}) {
  const settings = settingsOf({ max: 50, ...typed });
  const samples = Object.entries(signals).map(([name, list]) => [name, list.map(taskSample)]);
  const first = samples[0]?.[1] ?? [];
  const readings = samples.map(([name, list]) => {
    const reading = summarize(name, settings[name], name === 'memory' ? 0 : settings.offset, list);
    if (name !== 'memory') return reading;
    const cohort = { startedAt: 0, tasks: reading.measured, mean: olderMean ?? reading.value };
    return { ...reading, followsLoad: false, cohorts: reading.measured > 0 ? [cohort] : [] };
  });
  const unhealthy = first.filter(({ warm, healthy }) => warm && !healthy).length;
  const instances = rest.instances ?? first.length;
  return {
    settings,
    ...steadyAt(instances),
    healthy: instances - unhealthy,
    unhealthy,
    serving: first.filter(({ warm, healthy }) => warm && healthy).length,
    readings: [...readings, ...extraReadings],
    now: NOON,
    interval: MINUTE,
    ...rest,
  };
}

const outcomeOf = ({ count, reasons }) => ({ count, codes: reasons.map(({ code }) => code) });

/** One decision, as if passes had long watched the app need next to nothing. */
export function decideOnce(given) {
  const situation = situationOf(given);
  const window = { since: situation.now - 60 * MINUTE, last: situation.now - MINUTE, needs: [] };
  // Of an app at zero, Pacer has to guess whether it sleeps.
  return outcomeOf(decide(situation, { instances: situation.instances || undefined, window }));
}

/** A series of passes that keeps state, with every order accepted. */
export function passes(common = {}) {
  let state = {};
  let now = NOON - MINUTE;
  const next = (given, seconds = 60) => {
    now += seconds * 1000;
    const situation = situationOf({ ...common, ...given, now });
    const decision = decide(situation, state);
    state = JSON.parse(
      JSON.stringify(
        decision.count === situation.instances ? decision.state : decision.stateIfOrdered,
      ),
    );
    return outcomeOf(decision);
  };
  return Object.assign(next, {
    repeat: (count, given) => Array.from({ length: count }, () => next(given)),
  });
}
