import { amount, BadValue, type Setting, type Settings } from '../base/values.js';
import type { Statistics } from '../cluster/agent.js';
import type { App, Task } from '../cluster/app.js';
import type { Connection } from '../cluster/cluster.js';
import type { Variable } from '../config/config.js';
import type { AmountKind, Missing, Sample, Unit } from './reading.js';
import type { CounterPair, SnapshotAges, Snapshots } from './snapshots.js';

/** What a signal's module declares. registry.ts lists the modules. */

/** An app, its settings, and those of its tasks that are past their warm-up. */
export type AppToMeasure<Values> = { app: App; settings: Values; warm: Task[] };

/** The parts of an app's definition that settings must fit. A file may not show the ports. */
export type AppShape = Pick<App, 'cpus' | 'mem' | 'labels'> & Partial<Pick<App, 'ports'>>;

/** A setting that can't work for an app, and the words that follow its name in the error. */
export type Misfit = { key: string; why: string };

type AnyValues = Record<string, unknown>;

type Declaration<Values> = {
  /** This is also the name of the setting that holds the target and turns the signal on. */
  name: string;
  unit: Unit;
  settings: Settings<Values>;
  /** Settings that must be given with the target, and that are an error without it. */
  requires?: string[];
  /**
   * Settings that together turn the signal on in place of its target,
   * and the target that they imply. `options` are settings that have no use without them.
   */
  otherTarget?: {
    keys: string[];
    options?: string[];
    targetOf(settings: Values): number | undefined;
  };
  variables?: Variable<unknown>[];
  /** Whether it computes a rate from the counters that the last pass stored. */
  usesSnapshots?: boolean;
  findMisfit?(settings: Values, app: AppShape): Misfit | undefined;
  /** Settings that are valid, but probably not what was meant. */
  findDoubt?(settings: Partial<Values>): Misfit | undefined;
  /** Defaults that follow from the app's definition, as a user would type them. */
  defaultsFor?(app: App): Record<string, string> | undefined;
};

/** What a task's agent reported about it, or why it reported nothing. */
export type TaskStatistics = { statistics: Statistics; readAt: number } | Missing;
export type StatisticsOf = (task: Task) => TaskStatistics;

export type AgentContext = { statisticsOf: StatisticsOf; snapshots: Snapshots; ages: SnapshotAges };

/** Both lists are in the order of the warm tasks. `counters` is what `explain` shows of a rate. */
export type TaskMeasurement = { samples: Sample[]; counters?: CounterPair[] };

/** A signal that is computed for each task from its agent's statistics. */
export type AgentSignal<Values = AnyValues> = Declaration<Values> & {
  source: 'agent';
  /** False if more instances may not lower it, so that it is no measure of the app's load. */
  followsLoad: boolean;
  /** For CPU use, how many cores make a value of 1. */
  coresOf?(app: App): number;
  measure(app: AppToMeasure<Values>, context: AgentContext): TaskMeasurement;
};

/** One request to a task. It is plain data, since the `probe` function may send it. */
export type Probe = { signal: string; origin: string; path: string; field?: string };

/** A signal that each task serves on one of its own ports. */
export type ProbedSignal<Values = AnyValues> = Declaration<Values> & {
  source: 'probe';
  followsLoad: boolean;
  maxReplyBytes: number;
  /** Returns nothing if Marathon gives no address for the task's port. */
  probeFor(app: AppToMeasure<Values>, task: Task): Probe | undefined;
  readReply(body: unknown, probe: Probe): Sample;
};

export type ExternalContext = Connection & {
  deadline: number;
  snapshots: Snapshots;
  ages: SnapshotAges;
};

/** A signal that comes from outside the app's tasks, and so can wake an app from zero. */
export type ExternalSignal<Values = AnyValues> = Declaration<Values> &
  Pick<AmountKind, 'isTraffic'> & {
    source: 'external';
    /** Whether these settings are known to name waiting work. */
    isQueue?(settings: Values): boolean;
    /** Whether the queue is known to have no partitions or message groups, so any worker gets work. */
    feedsAll?(settings: Values): boolean;
    /** Set if it counts the messages that workers hold, which can show that none is busy. */
    countsInFlight?: true;
    /** Returns one sample for each source of each app, in the apps' order. It never rejects. */
    measure(apps: readonly AppToMeasure<Values>[], context: ExternalContext): Promise<Sample[][]>;
    /** Says why it would show no work for this app at zero instances, and so can't wake it. */
    whyCannotWake?(settings: Values, app: App): string | undefined;
    /** Whether these settings are known to name a rate, which unlike a backlog can be replayed. */
    isRate?(settings: Values): boolean;
    /** What `pacer check` advises when `measure` gives no value. */
    checkAdvice: string;
  };

export type Signal = AgentSignal | ProbedSignal | ExternalSignal;

/**
 * The target of an external signal whose value is the mean utilization of the serving instances.
 */
export type ShareTarget = { share: number };

/** The target of an external signal: how much of it one instance should handle. */
export const amountPerInstance: Setting<number> = {
  parse(text) {
    const value = amount(text);
    if (value === 0) throw new BadValue('write how much one instance should handle, above 0');
    return value;
  },
};
