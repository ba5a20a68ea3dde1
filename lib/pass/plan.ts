import { decide, type OnStep } from '../decision/decide.js';
import type { Decision, OwnDeployment } from '../decision/types.js';
import { reportApp } from '../report/app-report.js';
import { wordsFor } from '../report/reasons.js';
import type { AppReport } from '../report/types.js';
import { NewerFormat } from '../store/item.js';
import type { AppRecord, Records } from '../store/records.js';
import type { Release } from './release.js';
import type { ObservedApp, Scaling } from './scale.js';

export type Plan = { app: ObservedApp; decision: Decision; own?: OwnDeployment; previous?: AppRecord; steps: Step[] };

/** The count after one rule, and the reasons that the rule added. */
export type Step = { rule: string; count: number; reasons: string[] };

/** True if the last order's reply was lost and the app shows that it landed. */
export const lostOrderLanded = (app: ObservedApp, previous: AppRecord | undefined): boolean =>
  previous?.unsettled?.instances === app.instances;

/** Decides for each app, from its stored state. */
export function planAll(
  { request, config }: Scaling,
  records: Records,
  ownByApp: ReadonlyMap<string, OwnDeployment>,
  releases: ReadonlyMap<string, Release>,
  outageUntil: number | undefined,
): { plans: Plan[]; unreadable: AppReport[] } {
  const plans: Plan[] = [];
  const unreadable: AppReport[] = [];
  for (const observed of request.apps) {
    const previous = records.get(observed.id);
    if (previous instanceof NewerFormat) {
      unreadable.push(reportApp(observed, 'failed', [{ code: 'store-error', detail: previous.message }]));
      continue;
    }
    const release = releases.get(observed.id);
    const app = { ...observed, deployments: observed.deployments.filter((id) => id !== release?.released) };
    const own = ownByApp.get(app.id);
    const state = (lostOrderLanded(app, previous) ? previous?.unsettled : previous?.state) ?? {};
    const steps: Step[] = [];
    const situation = { ...app, own, outageUntil, now: request.times.startedAt, interval: config.interval };
    const decision = decide(situation, state, request.explain ? keepingIn(steps) : undefined);
    if (release) decision.reasons = [...decision.reasons, release.reason];
    plans.push({ app, decision, own, previous, steps });
  }
  return { plans, unreadable };
}

function keepingIn(steps: Step[]): OnStep {
  let told = 0;
  return (rule, { count, reasons }) => {
    steps.push({ rule, count, reasons: reasons.slice(told).map(wordsFor) });
    told = reasons.length;
  };
}
