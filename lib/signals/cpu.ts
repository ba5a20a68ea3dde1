import { SECOND } from '../base/clock.js';
import { amount, BadValue, oneOf, shareSetting, tidy } from '../base/values.js';
import { hasValue, type Missing, type Sample } from './reading.js';
import type { AgentSignal, TaskStatistics } from './signal.js';
import { type CounterPair, type CounterSnapshot, hashOf, type SnapshotAges } from './snapshots.js';

type Burst = number | 'unlimited';

/** Mesos adds this much to a task's limit for its executor. */
const EXECUTOR_CPUS = 0.1;
/** Counters and clocks are not read at quite the same instant. */
const MEASUREMENT_MARGIN = 1.1;

/** A task's CPU time since the last pass, as a share of the app's `cpus`. */
export const cpu: AgentSignal<{ cpu?: number; cpu_burst: Burst; cpu_cores?: number }> = {
  name: 'cpu',
  source: 'agent',
  unit: 'share',
  followsLoad: true,
  usesSnapshots: true,
  settings: {
    cpu: shareSetting(1, 1000),
    cpu_burst: {
      parse: (text) => (/^[a-z]/i.test(text) ? oneOf('unlimited')(text) : amount(text)),
      default: '1',
    },
    cpu_cores: {
      parse(text) {
        const cores = amount(text);
        if (cores < 1)
          throw new BadValue('write how many cores one task can keep busy, at least 1');
        return cores;
      },
    },
  },

  coresOf: ({ cpus }) => cpus,

  findMisfit(_settings, app) {
    if (app.cpus > 0) return undefined;
    return { key: 'cpu', why: "is a share of the app's cpus, which is 0: give the app cpus" };
  },

  defaultsFor({ cpuLimit, cpus }) {
    if (cpuLimit === undefined) return undefined;
    if (cpuLimit === 'unlimited') return { cpu_burst: cpuLimit };
    return { cpu_burst: String(tidy(Math.max(EXECUTOR_CPUS, cpuLimit - cpus))) };
  },

  measure({ app, settings, warm }, { statisticsOf, snapshots, ages }) {
    const counters: CounterPair[] = [];
    const samples = warm.map((task) => {
      const key = hashOf(task.id);
      const previous = snapshots.get(key);
      const current = cpuSnapshotOf(statisticsOf(task));
      if ('missing' in current) {
        counters.push({ previous });
        return current;
      }
      counters.push({ previous, current });
      const { sample, keep } = cpuUse(previous, current, app.cpus, ages);
      snapshots.set(key, keep);
      return sample;
    });
    const isHealthy = (index: number): boolean => warm[index]?.healthy === true;
    return {
      samples: replaceImpossible(samples, app.cpus, settings.cpu_burst, isHealthy),
      counters,
    };
  },
};

export function cpuSnapshotOf(task: TaskStatistics): CounterSnapshot | Missing {
  if ('missing' in task) return task;
  const { userSeconds, systemSeconds, timestamp } = task.statistics;
  if (userSeconds === undefined || systemSeconds === undefined) {
    return { missing: 'its agent reports no CPU time' };
  }
  return { total: userSeconds + systemSeconds, agentTime: timestamp, takenAt: task.readAt };
}

/** A cache in front of an agent may serve statistics this old. */
const MAX_CACHE_AGE = 30 * SECOND;

const NO_USABLE_SNAPSHOT: Missing = {
  missing: 'CPU use needs two snapshots, and this is the first',
  kind: 'first-sample',
};
const TOO_SOON: Missing = {
  missing: 'the last CPU snapshot is only moments old',
  kind: 'too-soon',
};

/** Returns a task's CPU use as a share of `cpus`, and the snapshot to keep for the next pass. */
export function cpuUse(
  previous: CounterSnapshot | undefined,
  current: CounterSnapshot,
  cpus: number,
  ages: SnapshotAges,
): { sample: Sample; keep: CounterSnapshot } {
  const age = previous ? current.takenAt - previous.takenAt : Infinity;
  if (!previous || age > ages.max || age < 0) return { sample: NO_USABLE_SNAPSHOT, keep: current };
  if (age < ages.min) return { sample: TOO_SOON, keep: previous };

  const seconds =
    current.agentTime !== undefined && previous.agentTime !== undefined
      ? current.agentTime - previous.agentTime
      : age / SECOND;
  const used = current.total - previous.total;
  const value = used / seconds / cpus;
  // If the agent's clock stepped back, the value would be many times too high.
  const steppedBack = seconds * SECOND <= ages.min / 2 || seconds * SECOND < age - MAX_CACHE_AGE;
  if (steppedBack || !Number.isFinite(value)) {
    return { sample: { missing: "the agent's clock stood still or stepped back" }, keep: current };
  }
  return { sample: used < 0 ? { missing: 'the CPU counter fell' } : { value }, keep: current };
}

/**
 * Mesos sometimes reports more CPU time than a task can have used. Such a value is dropped, unless
 * most of the app's healthy tasks show one too. Unhealthy tasks don't count, since a balancer sends
 * them nothing. If the app has only one task, its value is believed once the next pass repeats it.
 */
export function replaceImpossible(
  samples: readonly Sample[],
  cpus: number,
  burst: Burst,
  isHealthy: (index: number) => boolean = () => true,
): Sample[] {
  const bound = burst === 'unlimited' ? Infinity : MEASUREMENT_MARGIN * (1 + burst / cpus);
  const isAbove = (sample: Sample): boolean => hasValue(sample) && sample.value > bound;
  const healthy = samples.filter((_, index) => isHealthy(index));
  const voters = healthy.length > 0 ? healthy : samples;
  const impossible = `above ${Math.round(bound * 100)}% of cpus, which cpu_burst rules out`;
  const replacement: Sample =
    voters.filter(isAbove).length > voters.length / 2
      ? { value: bound, ...(voters.length === 1 && { unconfirmed: impossible }) }
      : { missing: impossible };
  return samples.map((sample) => (isAbove(sample) ? replacement : sample));
}
