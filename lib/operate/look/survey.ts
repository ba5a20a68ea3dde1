// The first look at a cluster: what every app reserves, uses and needs at this moment.

import { SECOND } from '../../base/clock.js';
import { describeCaught } from '../../base/errors.js';
import { roundResource } from '../../base/format.js';
import { LIMITS } from '../../base/limits.js';
import { byText, sum } from '../../base/lists.js';
import { timetable } from '../../base/timetable.js';
import { type App, isReadable, type ListedApp } from '../../cluster/app.js';
import type { LaunchQueue } from '../../cluster/marathon.js';
import { type Pod, reservationOf } from '../../cluster/pods.js';
import type { CollectContext } from '../../collect/context.js';
import { type ManagedApp, noSuchApp, warmTasks } from '../../collect/managed-apps.js';
import { type MeasuredApp, measure } from '../../collect/measure.js';
import { observationOf } from '../../collect/observe.js';
import { decide } from '../../decision/decide.js';
import { figureOf } from '../../pool/figure.js';
import { type Entry, InvalidSettings } from '../../settings/entry.js';
import { applyAppDefaults, checkFit, isHeldAsStateful } from '../../settings/fit.js';
import type { AppSettings } from '../../settings/keys.js';
import { matches } from '../../settings/pattern.js';
import { findOptOut, type Resolved, resolveSettings } from '../../settings/resolve.js';
import type { StoredSettings } from '../../settings/stored.js';
import { hasNoValue } from '../../signals/reading.js';
import { SIGNALS, uses } from '../../signals/registry.js';
import type { StoredFigure } from '../../store/capacity.js';
import { loadSettings } from '../../store/settings.js';
import { loadSnapshots } from '../../store/snapshots.js';
import { StoreError } from '../../store/store.js';
import { Table } from '../../store/table.js';
import { lookAtCapacity } from './capacity.js';
import { type Hazard, hazardsInDefinition, hazardsInReadings } from './survey-hazards.js';
import { type NextStep, nextStep } from './survey-next.js';

/** `scope` is an app's id or a pattern. */
export type SurveyOptions = { scope?: string; overrides: readonly Entry[] };

/** Amounts are for all of the app's instances, and memory is in MiB. What is unknown is null. */
export type SurveyedApp = {
  id: string;
  pod?: true;
  managed: boolean;
  /** False if Pacer would leave it alone, as it does a stateful app or one that has opted out. */
  scalable: boolean;
  instances: number;
  needed: number | null;
  reservedCpus: number | null;
  usedCpus: number | null;
  /** What the needed instances would reserve. */
  neededCpus: number | null;
  reservedMem: number | null;
  usedMem: number | null;
  hazards: Hazard[];
};

type Amount = 'reservedCpus' | 'usedCpus' | 'neededCpus' | 'reservedMem' | 'usedMem';

export type Survey = {
  at: string;
  apps: SurveyedApp[];
  /** Marathon did not list its pods, so any that it has are missing. */
  podsUnknown?: true;
  totals: Record<Amount, number | null>;
  /** How many agents are needed, or why that is not known. A survey of some apps lacks it. */
  capacity?: Omit<StoredFigure, 'at'>;
  next: NextStep;
};

/** The settings that an app is judged by. With a `fault`, they are only good for measuring it. */
type Judged = { resolved: Resolved; managed: boolean; scalable: boolean; fault?: Hazard };

const TIME_FOR_PODS = 5 * SECOND;
const TIME_FOR_CAPACITY = 10 * SECOND;

const NO_MAX: Entry = {
  key: 'max',
  text: String(LIMITS.instances),
  source: 'default',
  fromPattern: true,
};

/** Measures every app, managed or not. It writes nothing. */
export async function survey(
  context: CollectContext,
  { scope, overrides }: SurveyOptions,
): Promise<Survey> {
  const { cluster, clock, config, store } = context;
  const { startedAt: now, readBy, storeBy } = timetable(clock.now(), config.interval);
  const table = new Table(store, clock, storeBy);
  const marathon = cluster.marathon();
  const [listed, allPods, queue, stored, snapshots] = await Promise.all([
    marathon.listApps(readBy),
    marathon.listPods(Math.min(readBy, now + TIME_FOR_PODS)).catch(() => undefined),
    marathon.launchQueue(readBy).catch(() => undefined),
    loadSettings(table),
    // Without the last pass's snapshots, measuring takes two of its own.
    loadSnapshots(table).catch(() => new Map()),
  ]);
  const isInScope = ({ id }: { id: string }): boolean => !scope || matches(scope, id);
  const pods = (allPods ?? []).filter(isInScope);
  if (scope && pods.length === 0 && !listed.some(isInScope)) {
    throw new Error(
      noSuchApp(
        scope,
        listed.map(({ id }) => id),
      ),
    );
  }

  const judged = listed
    .filter(isInScope)
    .sort((a, b) => byText(a.id, b.id))
    .map((app) => ({ app, ...judge(app, stored, overrides, now) }));
  const measured = await measure(
    context,
    judged.flatMap(({ app, resolved }) => (isReadable(app) ? toMeasure(app, resolved, now) : [])),
    { deadline: readBy, dryRun: true, snapshots },
  );
  const byId = new Map(measured.map((one) => [one.app.id, one]));
  const apps = judged.map((one) => {
    if (!isReadable(one.app)) return unreadable(one.app, one);
    return surveyed(byId.get(one.app.id) as MeasuredApp, one, queue, now, config.interval);
  });
  const withPods = [...apps, ...pods.map(surveyedPod)].sort((a, b) => byText(a.id, b.id));
  return {
    at: new Date(now).toISOString(),
    apps: withPods,
    ...(!allPods && { podsUnknown: true }),
    totals: totalsOf(withPods),
    capacity: scope ? undefined : await capacityLine(context),
    next: nextStep(apps, listed.filter(isReadable), scope, overrides),
  };
}

const capacityLine = (context: CollectContext): Promise<Survey['capacity']> =>
  lookAtCapacity(context, undefined, context.clock.now() + TIME_FOR_CAPACITY).then(
    (plan) => ({ figure: figureOf(plan) }),
    (error) => ({ fault: describeCaught(error) }),
  );

function judge(
  app: ListedApp,
  stored: StoredSettings,
  overrides: readonly Entry[],
  now: number,
): Judged {
  // An app with invalid labels counts as managed, since someone meant it to be.
  let managed = true;
  try {
    const written = stored.entriesOf(app, now);
    // This throws for labels that do nothing without a max.
    managed = stored.isManaged(app, now) || resolveSettings(written) !== undefined;
    // The survey's own settings cover every app as a pattern does, so they enrol no stateful one.
    const given = overrides.map((entry): Entry => ({ ...entry, fromPattern: true }));
    const entries = [...(managed ? written : [NO_MAX]), ...given];
    const resolved = resolveSettings(entries.filter(({ key }) => key !== 'managed')) as Resolved;
    if (!isReadable(app)) return { resolved, managed, scalable: false };

    checkFit(resolved, app);
    applyAppDefaults(resolved, app);
    const scalable = !findOptOut(written) && !isHeldAsStateful(resolved, app);
    return { resolved, managed, scalable };
  } catch (error) {
    if (!(error instanceof InvalidSettings || error instanceof StoreError)) throw error;
    const code = error instanceof StoreError ? 'store-error' : 'invalid-settings';
    const resolved = resolveSettings([NO_MAX]) as Resolved;
    return { resolved, managed, scalable: false, fault: { code, text: error.message } };
  }
}

/** CPU and memory are measured for every app, whatever it scales on. */
function toMeasure(app: App, resolved: Resolved, now: number): ManagedApp {
  const settings = { cpu: 1, memory: 1, ...resolved.settings };
  return { ...resolved, app, settings, warm: warmTasks(app, settings, now) };
}

/** Leaves out the readings that were taken only to show what the app uses. */
function onItsOwnSignals(measured: MeasuredApp, settings: AppSettings): MeasuredApp {
  const names = SIGNALS.filter((signal) => uses(settings, signal)).map(({ name }) => name);
  const readings = measured.readings.filter(({ name }) => names.includes(name));
  return { ...measured, settings, readings };
}

function surveyed(
  measured: MeasuredApp,
  { resolved, managed, scalable, fault }: Judged,
  queue: LaunchQueue | undefined,
  now: number,
  interval: number,
): SurveyedApp {
  const { app } = measured;
  const { id, instances, cpus, mem } = app;
  const observed = observationOf(onItsOwnSignals(measured, resolved.settings), queue, now);
  const { measuredNeed } = decide({ ...observed, now, interval }, {});
  // A signal without a value holds the count, which says nothing about the need.
  const isHeldForNoValue =
    instances > 0 && measuredNeed <= instances && observed.readings.some(hasNoValue);
  const needed = fault || isHeldForNoValue ? null : measuredNeed;

  // A running task that was not measured counts as using the mean of the others.
  const used = (signal: string, each: number): number | null => {
    const share = measured.readings.find(({ name }) => name === signal)?.value ?? null;
    if (app.tasks.length === 0) return 0;
    return share === null ? null : roundResource(share * each * app.tasks.length);
  };
  return {
    id,
    managed,
    scalable,
    instances,
    needed,
    reservedCpus: roundResource(instances * cpus),
    usedCpus: used('cpu', cpus),
    neededCpus: needed === null ? null : roundResource(needed * cpus),
    reservedMem: roundResource(instances * mem),
    usedMem: used('memory', mem),
    hazards: [...hazardsInDefinition(app), ...(fault ? [fault] : hazardsInReadings(observed))],
  };
}

function unreadable(app: Exclude<ListedApp, App>, { managed }: Judged): SurveyedApp {
  const text = `Marathon sent this app in an unexpected shape (${app.fault})`;
  return {
    id: app.id,
    managed,
    scalable: false,
    instances: app.instances,
    needed: null,
    reservedCpus: null,
    usedCpus: null,
    neededCpus: null,
    reservedMem: null,
    usedMem: null,
    hazards: [{ code: 'marathon-error', text }],
  };
}

function surveyedPod(pod: Pod): SurveyedApp {
  const { id, instances, cpus, mem } = reservationOf(pod);
  return {
    id,
    pod: true,
    managed: false,
    scalable: false,
    instances,
    needed: null,
    reservedCpus: cpus,
    usedCpus: null,
    neededCpus: null,
    reservedMem: mem,
    usedMem: null,
    hazards: [{ code: 'pod', text: 'it is a pod, which Pacer does not scale or measure' }],
  };
}

/** A total is unknown if no app that has instances gives a figure for it. */
function totalsOf(apps: readonly SurveyedApp[]): Survey['totals'] {
  const running = apps.filter(({ instances }) => instances > 0);
  const total = (amount: Amount, of = (app: SurveyedApp) => app[amount]): number | null =>
    running.length > 0 && running.every((app) => app[amount] === null)
      ? null
      : roundResource(sum(apps.map((app) => of(app) ?? 0)));
  return {
    reservedCpus: total('reservedCpus'),
    usedCpus: total('usedCpus'),
    // An app that Pacer would leave alone, or whose need is unknown, must not pass for a saving.
    neededCpus: total(
      'neededCpus',
      (app) => (app.scalable ? app.neededCpus : null) ?? app.reservedCpus,
    ),
    reservedMem: total('reservedMem'),
    usedMem: total('usedMem'),
  };
}
