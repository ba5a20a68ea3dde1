// What operators ask of the cluster. The command answers these itself, or with `--stage` has the
// `inspect` function do so. So every question and answer is plain JSON, and none writes anything.
// Each loads its code when it is asked, so that a command loads only what it needs.

import { SECOND } from '../base/clock.js';
import type { Connection } from '../cluster/cluster.js';
import type { Agent } from '../cluster/master.js';
import type { CollectContext } from '../collect/context.js';
import { marathonAddresses } from '../config/config.js';
import type { Level } from '../monitor/kpis.js';
import { parseOverrides } from '../settings/overrides.js';
import type { WantedCount } from './edit/room-for-counts.js';

/** A connection to the cluster, and a way to read the store for those questions that need it. */
export type Inspecting = Connection & {
  withStore<Result>(use: (context: CollectContext) => Promise<Result>): Promise<Result>;
};

/** `settings` are `key=value` pairs that apply to every app. */
type WithSettings = { settings: string[] };

const TIME_FOR_APPS = 10 * SECOND;

/** A missing Marathon is named before a store is looked for. */
function withMarathon<Result>(
  { config, withStore }: Inspecting,
  use: (context: CollectContext) => Promise<Result>,
): Promise<Result> {
  marathonAddresses(config);
  return withStore(use);
}

const QUESTIONS = {
  async dryRun(inspecting: Inspecting, { apps }: { apps?: string[] }) {
    const { collect } = await import('../collect/collect.js');
    const pass = await withMarathon(inspecting, (context) =>
      collect(context, { dryRun: true, apps }),
    );
    return pass.report;
  },

  async explain(inspecting: Inspecting, { app }: { app: string }) {
    const { explain } = await import('./look/explain.js');
    // A named store can be explained without Marathon.
    const { table, stateDir } = inspecting.config;
    if (!table && !stateDir) marathonAddresses(inspecting.config);
    return inspecting.withStore((context) => explain(context, app));
  },

  async check(inspecting: Inspecting, _: object) {
    marathonAddresses(inspecting.config);
    const { checkCluster } = await import('./check/check-cluster.js');
    return checkCluster(inspecting, inspecting.withStore);
  },

  async survey(inspecting: Inspecting, { scope, settings }: { scope?: string } & WithSettings) {
    const { survey } = await import('./look/survey.js');
    const overrides = parseOverrides(settings);
    return withMarathon(inspecting, (context) => survey(context, { scope, overrides }));
  },

  async drainPlan(inspecting: Inspecting, { agent }: { agent: string }) {
    const { planDrain } = await import('./look/drain-plan.js');
    return withMarathon(inspecting, (context) => planDrain(context, agent));
  },

  async capacity(inspecting: Inspecting, { survive }: { survive?: string }) {
    const { lookAtCapacity } = await import('./look/capacity.js');
    return withMarathon(inspecting, (context) => lookAtCapacity(context, survive));
  },

  async exportAll({ withStore }: Inspecting, { settings }: WithSettings) {
    const { exportSettings } = await import('./edit/export.js');
    const overrides = parseOverrides(settings);
    return withStore((context) => exportSettings(context, { all: true, overrides }));
  },

  /** What an edit of the settings is checked against. */
  async apps({ cluster, clock }: Inspecting, _: object) {
    const { outlineOf } = await import('./outline.js');
    return (await cluster.marathon().listApps(clock.now() + TIME_FOR_APPS)).map(outlineOf);
  },

  async podIds({ cluster, clock }: Inspecting, _: object) {
    return cluster.marathon().podIds(clock.now() + TIME_FOR_APPS);
  },

  async room(connection: Inspecting, { wanted }: { wanted: WantedCount[] }) {
    const { roomForCounts } = await import('./edit/room-for-counts.js');
    return roomForCounts(connection, wanted);
  },

  async kpis(connection: Inspecting, { level }: { level: Level }) {
    const { readMasterKpis } = await import('./look/metrics.js');
    return readMasterKpis(connection, level);
  },

  async agents(connection: Inspecting, { named }: { named?: Agent[] }) {
    const { readAgentMetrics } = await import('./look/metrics.js');
    return readAgentMetrics(connection, named);
  },

  async top(connection: Inspecting, { app }: { app?: string }) {
    const { startSampling } = await import('./look/top.js');
    return (await startSampling(connection, app)).next();
  },
};

export type Question = keyof typeof QUESTIONS;
export type Input<Name extends Question> = Parameters<(typeof QUESTIONS)[Name]>[1];
export type Answer<Name extends Question> = Awaited<ReturnType<(typeof QUESTIONS)[Name]>>;

export type Ask = <Name extends Question>(name: Name, input: Input<Name>) => Promise<Answer<Name>>;

/** Answers questions in this process. */
export const answering =
  (inspecting: Inspecting): Ask =>
  (name, input) =>
    QUESTIONS[name](inspecting, input as never) as Promise<never>;
