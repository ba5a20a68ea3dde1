import { MINUTE } from '../base/clock.js';
import { steadyAt } from '../cluster/standing.js';
import type { Decision } from '../decision/decide.js';
import { decide } from '../decision/decide.js';
import { ceil } from '../decision/load.js';
import type { LoadTrail } from '../decision/load-trail.js';
import { type Seasons, seasonsToFile } from '../decision/policies/seasonal.js';
import type { AppState } from '../decision/state.js';
import type { DecisionInput } from '../decision/types.js';
import type { AppSettings } from '../settings/keys.js';
import type { Reading, TaskReading } from '../signals/reading.js';

/** A load for each minute from `start`. */
export type Trace = { start: number; loads: number[] };

export type Model = {
  /** The load that one instance serves at 100%. */
  capacity: number;
  /** Minutes from an order until its instances serve. */
  startup: number;
  /** Minutes at the start that are run but not scored. */
  skip: number;
  min: number;
  max: number;
};

/** All that a policy sees of one minute. It answers with the count to order. */
export type Policy = (
  minute: number,
  utilization: number,
  ready: number,
  ordered: number,
) => number;

export type Scores = {
  unservedShare: number;
  overloadedMinutes: number;
  instanceMinutes: number;
  actions: number;
};

export type Run = Scores & { ordered: number[]; ready: number[] };

const FIRST_UTILIZATION = 0.7;

/** Load that is not served is lost, not queued. A scale-in removes starting instances first. */
export function simulate(
  { loads }: Trace,
  { capacity, startup, skip, min, max }: Model,
  policy: Policy,
): Run {
  const bounded = (count: number): number => Math.min(max, Math.max(min, count));
  const first = bounded(ceil((loads[0] ?? 0) / capacity / FIRST_UTILIZATION));
  const run: Run = {
    unservedShare: 0,
    overloadedMinutes: 0,
    instanceMinutes: 0,
    actions: 0,
    ordered: [],
    ready: [],
  };
  const orderedAt = (minute: number): number =>
    minute < 0 ? first : (run.ordered[minute] as number);
  let total = 0;
  let unserved = 0;

  for (let minute = 0; minute < loads.length; minute++) {
    const load = loads[minute] as number;
    const before = orderedAt(minute - 1);
    let ready = before;
    for (let ago = 2; ago <= startup; ago++) ready = Math.min(ready, orderedAt(minute - ago));
    const count = bounded(policy(minute, Math.min(1, load / (ready * capacity)), ready, before));
    run.ordered.push(count);
    run.ready.push(ready);
    if (minute < skip) continue;

    total += load;
    unserved += Math.max(0, load - ready * capacity);
    if (load > ready * capacity) run.overloadedMinutes++;
    run.instanceMinutes += count;
    if (count !== before) run.actions++;
  }
  run.unservedShare = total > 0 ? unserved / total : 0;
  return run;
}

export const scoresOf = ({
  unservedShare,
  overloadedMinutes,
  instanceMinutes,
  actions,
}: Scores): Scores => ({
  unservedShare,
  overloadedMinutes,
  instanceMinutes,
  actions,
});

const NOTHING_RESERVED = { cpus: 0, mem: 0 };

/** What a modelled app shows a pass. A ready instance is a warm, healthy task. */
export type ModelledPass = Pick<DecisionInput, 'settings' | 'instances' | 'now' | 'interval'> & {
  ready: number;
  reading: Reading;
};

/** Production's own decision, for one app whose every order succeeds. It keeps the app's state. */
export function decider(): (pass: ModelledPass) => Decision {
  let state: AppState = {};
  let seasons: Seasons | undefined;
  let trail: LoadTrail | undefined;
  return ({ settings, instances, ready, reading, now, interval }) => {
    // Nobody suspends a modelled app.
    if (instances === 0) state = { ...state, asleep: true };
    const decision = decide(
      {
        settings,
        ...steadyAt(instances),
        reserved: NOTHING_RESERVED,
        serving: ready,
        healthy: instances,
        unhealthy: 0,
        readings: [reading],
        now,
        interval,
        seasons,
        trail,
      },
      state,
    );
    state = decision.stateIfOrdered;
    trail = decision.trail;
    const filed = seasonsToFile(state, seasons);
    if (filed) seasons = { ...seasons, ...filed };
    return decision;
  };
}

/** The reading of ready instances that are each this busy, from 0 to 1. They idle at `offset`. */
export const evenReading = (
  { name, target, offset }: Pick<TaskReading, 'name' | 'target' | 'offset'>,
  utilization: number,
  ready: number,
  instances: number,
): TaskReading => ({
  scope: 'task',
  unit: 'share',
  followsLoad: true,
  name,
  target,
  offset,
  value: offset + (1 - offset) * utilization,
  tasks: instances,
  measured: ready,
  load: ready * (1 - offset) * utilization,
  unhealthyShortfall: 0,
  unmeasuredHealthy: 0,
  assumed: 0,
});

/** The decision as a policy, on one `cpu` signal. */
export function pacerPolicy(
  settings: AppSettings,
  start: number,
  onDecision?: (minute: number, from: number, decision: Decision) => void,
): Policy {
  const signal = { name: 'cpu', target: settings.cpu ?? 0, offset: settings.offset };
  const decideOn = decider();
  return (minute, utilization, ready, instances) => {
    const reading = evenReading(signal, utilization, ready, instances);
    const now = start + minute * MINUTE;
    const decision = decideOn({ settings, instances, ready, reading, now, interval: MINUTE });
    onDecision?.(minute, instances, decision);
    return decision.count;
  };
}

/** The smallest fixed count that leaves no more than this share unserved, chosen in hindsight. */
export function cheapestFixed(
  trace: Trace,
  model: Model,
  unservedShare: number,
): Scores & { count: number } {
  const fixed = (count: number): Scores =>
    scoresOf(simulate(trace, { ...model, min: count, max: count }, () => count));
  let [low, high] = [
    1,
    Math.ceil(trace.loads.reduce((a, b) => Math.max(a, b), 0) / model.capacity) + 1,
  ];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (fixed(middle).unservedShare <= unservedShare) high = middle;
    else low = middle + 1;
  }
  return { count: low, ...fixed(low) };
}
