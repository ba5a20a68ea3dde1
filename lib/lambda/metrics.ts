/** Middleware that publishes CloudWatch metrics. */

import { Metrics } from '@aws-lambda-powertools/metrics';
import type { MiddlewareObj } from '@middy/core';
import type { Context } from 'aws-lambda';
import { SECOND } from '../base/clock.js';
import { keepCapacity } from '../collect/capacity.js';
import type { Pass } from '../collect/collect.js';
import type { PassOptions } from '../collect/observe.js';
import type { AppReport } from '../decision/report.js';
import { hasData, type Trouble, troublesOf } from '../decision/trouble.js';
import { agentFigures, type Figures } from '../monitor/figures.js';
import type { ClusterSample } from '../monitor/monitor.js';
import { shareOfTarget } from '../signals/reading.js';
import { unitOfSignal } from '../signals/registry.js';
import { connection, serviceName, store } from './runtime.js';

/** Lambda's context for one invocation of `collect`, with a count for the metrics. */
export type Invocation = Context & { probeFailures?: number };

export const publishPassMetrics: MiddlewareObj<PassOptions, Pass, Error, Invocation> = {
  after({ event: options, response: pass, context: invocation }) {
    if (!pass || pass.report.dryRun || pass.report.skipped) return;
    const { report } = pass;
    const failures = {
      ScaleFailures: report.error ? 1 : 0,
      ProbeFailures: invocation.probeFailures ?? 0,
    };
    // The alarms take the other figures for the whole cluster's, so they need a complete pass.
    if (report.error || options.apps) {
      // A 0 from a pass that gave no orders would end the alarm for refused ones.
      publish({ ...failures, OrdersRefused: pass.refusedOrders || undefined });
      return;
    }
    publish({ ...failures, ...passFigures(pass) });
    if (connection().config.metrics.includes('apps')) {
      for (const app of report.apps) publish(appFigures(app), { app: app.id });
    }
  },
};

export const publishAgentsNeeded: MiddlewareObj<PassOptions, Pass> = {
  async after({ event: options, response: pass }) {
    if (!pass || options.apps) return;
    const figure = await keepCapacity({ ...connection(), store: store() }, pass.report);
    publish({ AgentsNeeded: figure?.needed });
  },
};

export const publishClusterMetrics: MiddlewareObj<unknown, ClusterSample> = {
  after({ response: sample }) {
    if (!sample) return;
    publish(sample.figures);
    if (!connection().config.metrics.includes('agents')) return;
    for (const agent of sample.agents) {
      if (!agent.error) publish(agentFigures(agent), { agent: agent.hostname });
    }
  },
};

export const publishDelivery = (failure: string | undefined): void =>
  publish({ WebhookFailures: failure ? 1 : 0 });

function passFigures({
  report,
  measured,
  refusedOrders,
  room,
  outageUntil,
  stalledDrains,
}: Pass): Figures {
  const troubles = report.apps.flatMap(troublesOf);
  const appsWith = (trouble: Trouble): number => troubles.filter((one) => one === trouble).length;
  return {
    PassesFinished: 1,
    OrdersRefused: refusedOrders,
    Outage: outageUntil === undefined ? 0 : 1,
    PassSeconds: report.durationMs / SECOND,
    AppsManaged: report.apps.length,
    AppsScaled: report.apps.filter(({ outcome }) => outcome === 'scaled').length,
    AppsPaused: measured.filter(({ settings }) => settings.paused).length,
    AppsFailed: appsWith('failed'),
    AppsWithWrongSettings: appsWith('wrong-settings'),
    AppsWithData: report.apps.filter(hasData).length,
    AppsWithoutData: appsWith('no-data'),
    AppsOverTargetAtMax: appsWith('over-target-at-max'),
    AppsOverloaded: appsWith('overloaded'),
    AppsCollapsed: appsWith('collapsed'),
    AppsWaitingForOffers: appsWith('cluster-full'),
    AppsLimitedByConstraint: appsWith('constraint'),
    AppsWaitingForSlot: appsWith('waiting-for-slot'),
    DrainsStalled: stalledDrains,
    CpusShort: room?.shortage.cpus ?? 0,
    MemoryShortMegabytes: room?.shortage.mem ?? 0,
    AppsUnableToLeave: appsWith('cannot-leave'),
    AppsHeldByBlueGreen: appsWith('blue-green'),
  };
}

function appFigures({ from, to, signals }: AppReport): Figures {
  const shares = signals.flatMap(
    (signal) => shareOfTarget({ ...signal, unit: unitOfSignal(signal) }, from) ?? [],
  );
  return {
    Instances: to,
    OfTargetPercent: shares.length > 0 ? 100 * Math.max(...shares) : undefined,
  };
}

/** Writes one line in embedded metric format. An unknown figure is left out, never sent as 0. */
export function publish(figures: Figures, dimensions: Record<string, string> = {}): void {
  const metrics = new Metrics({ namespace: 'Pacer', serviceName });
  for (const [name, value] of Object.entries(dimensions)) metrics.addDimension(name, value);
  for (const [name, value] of Object.entries(figures)) {
    if (value !== undefined) metrics.addMetric(name, unitOf(name), value);
  }
  if (metrics.hasStoredMetrics()) metrics.publishStoredMetrics();
}

const UNITS = ['Seconds', 'Percent', 'Megabytes'] as const;

/** A metric's name ends in its unit, unless it is a count. */
const unitOf = (name: string): (typeof UNITS)[number] | 'Count' =>
  UNITS.find((unit) => name.endsWith(unit)) ?? 'Count';
