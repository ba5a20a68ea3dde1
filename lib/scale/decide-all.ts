import type { Traits } from '../cluster/traits.js';
import { decide, type OnStep } from '../decision/decide.js';
import type { Seasons } from '../decision/policies/seasonal.js';
import { wordsFor } from '../decision/reason-text.js';
import type { Reason } from '../decision/reasons.js';
import { type AppReport, reportApp } from '../decision/report.js';
import { type Allotment, type OutageHold, type OwnDeployment, remark } from '../decision/types.js';
import type { AppDecision } from '../orders/context.js';
import type { Executed } from '../orders/execute.js';
import { landedUnrecorded, reasonToReleaseByHand, trackUnproven } from '../orders/ledger.js';
import type { Release } from '../orders/release.js';
import { lastResume, type Resumes } from '../store/cluster-state.js';
import type { Move } from '../store/drains.js';
import { NewerFormat } from '../store/item.js';
import type { Order } from '../store/orders.js';
import type { Records, Unproven } from '../store/records.js';
import type { Baselines } from './baselines.js';
import { throttledShare } from './record/periods.js';
import type { ObservedApp, ScaleContext, Step } from './request.js';

/** An observed app with its decision, and the stored things that the decision rested on. */
export type DecidedApp = AppDecision & {
  app: ObservedApp;
  outage?: OutageHold;
  seasons?: Seasons;
  /** An earlier order that was not recorded, and turns out to have landed. */
  landed?: Order;
  /** A deployment that is probably Pacer's, though the reply that would prove it was lost. */
  unproven?: Unproven;
  steps: Step[];
  /** Decides again, knowing the app's share of the cluster. */
  within(allotment: Allotment): DecidedApp;
};

export type ExecutedApp = DecidedApp & Executed;

/** What the store and this pass already know, beside the readings. */
export type LoadedState = {
  records: Records;
  baselines: Baselines;
  orders: ReadonlyMap<string, Order>;
  own: ReadonlyMap<string, OwnDeployment>;
  releases: ReadonlyMap<string, Release>;
  seasons: ReadonlyMap<string, Seasons>;
  outage?: OutageHold;
  resumes: Resumes;
  traits?: Traits;
  moves: ReadonlyMap<string, Move>;
};

/**
 * Decides for each app. An app whose record a newer Pacer wrote is `unreadable`, and is left alone.
 */
export function decideAll(
  { request, config }: ScaleContext,
  { seasons: seasonsByApp, ...loaded }: LoadedState,
): { decided: DecidedApp[]; unreadable: AppReport[] } {
  const { records, baselines, orders, own, releases, outage, resumes, traits } = loaded;
  const now = request.times.startedAt;
  const decided: DecidedApp[] = [];
  const unreadable: AppReport[] = [];
  for (const observed of request.apps) {
    const previous = records.get(observed.id);
    if (previous instanceof NewerFormat) {
      const reason: Reason = { code: 'store-error', detail: previous.message };
      unreadable.push(reportApp(observed, 'failed', [reason]));
      continue;
    }
    const release = releases.get(observed.id);
    const deployments = observed.deployments.filter((id) => id !== release?.released);
    const recordedBaseline = baselines.get(observed.id);
    const baseline = observed.settings.baseline ?? recordedBaseline?.count;
    const app = { ...observed, deployments, baseline, recordedBaseline };
    const ownDeployment = own.get(app.id);
    const landed = landedUnrecorded(app, previous, orders.get(app.id));
    const state = landed?.ifLanded?.state ?? previous?.state ?? {};

    const seasons = seasonsByApp.get(app.id);
    const input = {
      ...app,
      ownDeployment,
      traits,
      seasons,
      outage,
      trail: previous?.trail,
      resumedAt: state.collapse && lastResume(resumes, app.id),
      throttled: throttledShare(previous?.throttling, app.usage?.throttling),
      now,
      interval: config.interval,
    };

    const unproven = trackUnproven(app, previous, landed);
    const notes = [release?.reason, reasonToReleaseByHand(unproven, now)];
    const within = (allotment?: Allotment): DecidedApp => {
      const steps: Step[] = [];
      const onStep = request.explain ? recordStepsIn(steps) : undefined;
      const decision = decide({ ...input, allotment }, state, onStep);
      const noted = notes.filter((note) => note !== undefined).reduce(remark, decision);
      const grounds = { ownDeployment, outage, previous, seasons, landed, unproven, allotment };
      // Reports and history show the readings as the rules took them.
      const asRead = { ...app, readings: decision.readings };
      const move = loaded.moves.get(app.id);
      return { ...decision, ...noted, ...grounds, move, app: asRead, steps, within };
    };
    decided.push(within());
  }
  return { decided, unreadable };
}

function recordStepsIn(steps: Step[]): OnStep {
  let earlierReasons = 0;
  return (rule, { count, reasons }) => {
    steps.push({ rule, count, reasons: reasons.slice(earlierReasons).map(wordsFor) });
    earlierReasons = reasons.length;
  };
}
