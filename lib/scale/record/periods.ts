import { isDeepStrictEqual } from 'node:util';
import { lowLoad } from '../../decision/load.js';
import { isCpu } from '../../decision/rules/one-core.js';
import type { AppState } from '../../decision/state.js';
import { isExternal, isPerTask } from '../../signals/reading.js';
import type { CpuTime } from '../../store/footprint.js';
import type { Period, Throttling } from '../../store/periods.js';
import type { AppRecord } from '../../store/records.js';
import type { ObservedApp } from '../request.js';

type AppPass = { app: ObservedApp; previous?: AppRecord; state: AppState };

const CONDITIONS = [
  'cpus',
  'cores',
  'mem',
  'max',
  'shadow',
  'baseline',
  'suspended',
  'terms',
] as const;

/** Adds this pass to the last period, or starts another if the conditions have changed. */
export function addToPeriods(periods: Period[], result: AppPass, at: number): Period[] {
  const pass = periodOf(result, at);
  const last = periods.at(-1);
  if (!last || CONDITIONS.some((key) => !isDeepStrictEqual(last[key], pass[key])))
    return [...periods, pass];
  const add = (one: number, other: number): number => one + other;
  return periods.with(-1, {
    ...last,
    until: at,
    cpuPeak: combine(last.cpuPeak, pass.cpuPeak, Math.max),
    memoryLoad: combine(last.memoryLoad, pass.memoryLoad, Math.max),
    cfsPeriods: combine(last.cfsPeriods, pass.cfsPeriods, add),
    cfsThrottled: combine(last.cfsThrottled, pass.cfsThrottled, add),
  });
}

const combine = (
  one: number | undefined,
  other: number | undefined,
  both: (one: number, other: number) => number,
): number | undefined =>
  one === undefined || other === undefined ? (one ?? other) : both(one, other);

function periodOf({ app, previous, state }: AppPass, at: number): Period {
  const memory = app.readings
    .filter(isPerTask)
    .find(({ followsLoad, measured }) => !followsLoad && measured > 0);
  return {
    from: at,
    until: at,
    ...app.reserved,
    cores: app.readings.filter(isCpu).find(({ atMostCores }) => atMostCores)?.cores,
    max: app.settings.max,
    shadow: app.settings.shadow || undefined,
    baseline: app.recordedBaseline?.launched,
    suspended: (app.instances === 0 && !state.asleep) || undefined,
    terms: Object.fromEntries(
      app.readings.map((one) => [one.name, isExternal(one) ? one.target : one.offset]),
    ),
    cpuPeak: cpusUsed(previous?.footprint?.cpuTime, app.usage?.cpuTime),
    memoryLoad: memory && Number(lowLoad(memory).toFixed(3)),
    ...riseOf(previous?.throttling, app.usage?.throttling),
  };
}

/** The mean would hide one busy task among idle ones, so the largest counter counts too. */
function cpusUsed(before?: CpuTime, now?: CpuTime): number | undefined {
  if (!now || before?.tasks !== now.tasks) return undefined;
  const seconds = now.at - before.at;
  if (seconds < 1 || now.mean < before.mean) return undefined;
  return Number((Math.max(now.mean - before.mean, now.most - before.most) / seconds).toFixed(3));
}

/** The counters can be compared only while they are those of the same tasks. */
function riseOf(
  before?: Throttling,
  now?: Throttling,
): Pick<Period, 'cfsPeriods' | 'cfsThrottled'> {
  if (!now || before?.tasks !== now.tasks) return {};
  const cfsPeriods = now.cfsPeriods - before.cfsPeriods;
  const cfsThrottled = now.cfsThrottled - before.cfsThrottled;
  return cfsThrottled >= 0 && cfsThrottled <= cfsPeriods ? { cfsPeriods, cfsThrottled } : {};
}

/** Since the last pass, or since the tasks started if they have changed meanwhile. */
export function throttledShare(before?: Throttling, now?: Throttling): number | undefined {
  const { cfsPeriods, cfsThrottled = 0 } = { ...now, ...riseOf(before, now) };
  return cfsPeriods ? cfsThrottled / cfsPeriods : undefined;
}
