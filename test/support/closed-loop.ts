import { steadyAt } from '../../lib/cluster/standing.js';
import { decide } from '../../lib/decision/decide.js';
import { reportApp } from '../../lib/decision/report.js';
import { appStateSchema } from '../../lib/decision/state.js';
import { troublesOf } from '../../lib/decision/trouble.js';
import { STARTING, summarize, summarizeExternal } from '../../lib/signals/reading.js';
import { MINUTE, settingsOf } from './deciding.js';

export const MIDNIGHT = Date.parse('2026-03-02T00:00:00Z');

/** Normally distributed numbers that are the same for the same seed. */
function normals(seed) {
  let value = seed * 7919 + 1;
  const uniform = () => {
    value = (value * 48_271) % 2_147_483_647;
    return value / 2_147_483_647;
  };
  return () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
}

/**
 * An app whose count follows Pacer's decisions, a minute at a time. `demand(minute)` is the work in
 * cores. A task can use `threads` cores of its `cpus`, and the rest of the work goes unserved.
 * `around(minute)` adds to what a pass sees, and `external` names a signal that counts the demand.
 */
export function closedLoop({
  demand,
  minutes,
  instances: first,
  cpus: fixedCpus = 1,
  threads: fixedThreads = fixedCpus,
  cpusAt = (_minute) => fixedCpus,
  threadsAt = (_minute) => fixedThreads,
  startup = 3,
  noise = 0,
  seed = 1,
  settings: typed = {},
  external = undefined,
  around = (_minute) => ({}),
  throughStore = false,
}) {
  const settings = settingsOf({ max: 200, ...typed });
  const normal = normals(seed);
  const passes = [];
  const orderedAt = (minute) => passes[minute]?.count ?? first;
  let [state, trail] = [{}, undefined];

  for (let minute = 0; minute < minutes; minute++) {
    const instances = orderedAt(minute - 1);
    const earlier = Array.from({ length: startup }, (_, ago) => orderedAt(minute - 1 - ago));
    const serving = Math.min(...earlier);
    const [cpus, threads] = [cpusAt(minute), threadsAt(minute)];
    const work = Math.max(0, demand(minute, serving) * (1 + noise * normal()));
    const value = Math.min(threads, work / serving) / cpus;
    const tasks = Array.from({ length: instances }, (_, index) =>
      index < serving
        ? { sample: { value }, warm: true, healthy: true }
        : { sample: STARTING, warm: false, healthy: false },
    );
    const reading = external
      ? { ...summarizeExternal(external.name, 0.8, [{ value: work }]), ...external }
      : { ...summarize('cpu', settings.cpu, settings.offset, tasks), cores: cpus };
    const input = {
      settings,
      ...steadyAt(instances),
      healthy: instances,
      unhealthy: 0,
      serving,
      reserved: { cpus, mem: 256 },
      readings: [reading],
      now: MIDNIGHT + minute * MINUTE,
      interval: MINUTE,
      trail,
      ...around(minute),
    };
    const { count, reasons, stateIfOrdered, ...decision } = decide(input, state);
    trail = decision.trail;
    state = throughStore
      ? appStateSchema.parse(JSON.parse(JSON.stringify(appStateSchema.encode(stateIfOrdered))))
      : stateIfOrdered;
    const report = () => reportApp({ id: '/app', instances }, 'held', reasons);
    const codes = reasons.map(({ code }) => code);
    passes.push({
      count,
      codes,
      overloaded: work > serving * threads,
      troubles: troublesOf({ outcome: 'held', reasons }),
      text: () =>
        report()
          .reasons.map(({ text }) => text)
          .join('; '),
    });
  }
  const minutesWith = (test) => passes.flatMap((pass, minute) => (test(pass) ? [minute] : []));
  return {
    passes,
    last: passes.at(-1).count,
    overloaded: minutesWith(({ overloaded }) => overloaded).length,
    instanceMinutes: passes.reduce((sum, { count }) => sum + count, 0),
    marked: (trouble) => minutesWith(({ troubles }) => troubles.includes(trouble)),
    withReason: (code) => minutesWith(({ codes }) => codes.includes(code)),
  };
}
