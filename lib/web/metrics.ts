import { SECOND } from '../base/clock.js';
import { roundResource } from '../base/format.js';
import { MIB } from '../base/limits.js';
import { hasData } from '../decision/trouble.js';
import { type Labels, renderPrometheus, type Series } from '../monitor/exposition.js';
import { askLeader } from '../monitor/monitor.js';
import {
  type Fleet,
  type FleetApp,
  oncePerPass,
  openWithoutSettings,
} from '../operate/look/fleet.js';
import { readDrains } from '../operate/look/status.js';
import type { OperatorSession } from '../operate/session.js';
import { loadFigure } from '../store/capacity.js';
import { failureSinceLastPass } from '../store/cluster-state.js';
import { loadPool, type PoolReport } from '../store/pool.js';
import type { Context } from '../store/table.js';

const HELP = {
  last_pass_timestamp_seconds: 'When the last pass over all apps began.',
  pass_failing: 'Is 1 if the latest pass failed.',
  outage: 'Is 1 while counts are held because many apps lost their load.',
  webhook_failing: 'Is 1 if the last pass that posted to the webhooks lost a message.',
  mesos_leader_elected: 'Is 1 if a leading Mesos master can be reached.',
  mesos_check_failing: 'Is 1 if Mesos cannot be asked for its leader, as when a login is refused.',
  drains_stalled: 'Drains of agents that have made no progress for 30 minutes.',
  pool_last_run_timestamp_seconds: "When the pool's last run began.",
  pool_agents: "The group's machines that are agents.",
  pool_coming: "The group's machines that are on their way.",
  pool_action: "Is 1 for each kind of action in the pool's last run, with its outcome.",
  pool_reason: "Is 1 for each reason why the pool's last run did no more.",
  pool_trouble: 'Is 1 for each trouble that the pool has.',
  apps_scaled: 'Apps that the last pass scaled.',
  apps_refused: 'Apps whose order Marathon turned down or did not answer in the last pass.',
  apps_with_data: 'Apps that were measured, and lack no signal.',
  app_info: "Is 1, and names the app's team.",
  app_reserved_cpus: "CPUs that the app's launched tasks reserve.",
  app_reserved_memory_bytes: "Memory that the app's launched tasks reserve.",
  app_baseline_instances: 'The count that the app had before Pacer.',
  app_baseline_cpus: 'CPUs that the app would reserve at its baseline.',
  app_baseline_memory_bytes: 'Memory that the app would reserve at its baseline.',
  app_instances: 'The count that the last pass left.',
  app_needed_instances: 'What the present load needs, before min and max.',
  app_max_instances: "The app's max setting.",
  app_signal_value: "A signal's value, where 1 is 100%.",
  app_signal_target: "A signal's target, in the unit of its value.",
  app_reason: 'Is 1 for each reason of the last decision.',
  app_trouble: 'Is 1 for each trouble that the app has.',
  agents_needed: 'Agents that the present tasks need, with room for the loss in PACER_SURVIVE.',
  short_cpus: 'CPUs that are missing for the instances that are wanted.',
  short_memory_bytes: 'Memory that is missing for the instances that are wanted.',
};

/** What is unknown has no series. */
const gauge = (
  name: keyof typeof HELP,
  value: number | null | undefined,
  labels: Labels = {},
): Series[] =>
  typeof value === 'number'
    ? [{ name: `pacer_${name}`, help: HELP[name], counter: false, labels, value }]
    : [];

function reservedSeries({ id: app, team, baseline, reservation, reserving }: FleetApp): Series[] {
  const labels = { app, team };
  const amounts = (kind: 'reserved' | 'baseline', count?: number): Series[] =>
    reservation && count !== undefined
      ? [
          ...gauge(`app_${kind}_cpus`, roundResource(count * reservation.cpus), labels),
          ...gauge(`app_${kind}_memory_bytes`, Math.round(count * reservation.mem * MIB), labels),
        ]
      : [];
  return [
    ...gauge('app_info', 1, labels),
    ...gauge('app_baseline_instances', baseline, labels),
    ...amounts('reserved', reserving?.launched),
    ...amounts('baseline', reserving?.atBaseline),
  ];
}

function appSeries({ id: app, signals, reasons, troubles, ...counts }: FleetApp): Series[] {
  const codes = new Set(reasons.map(({ code }) => code));
  return [
    gauge('app_instances', counts.instances, { app }),
    gauge('app_needed_instances', counts.needed, { app }),
    gauge('app_max_instances', counts.max, { app }),
    ...signals.map(({ name, value }) => gauge('app_signal_value', value, { app, signal: name })),
    ...signals.map(({ name, target }) => gauge('app_signal_target', target, { app, signal: name })),
    ...[...codes].map((code) => gauge('app_reason', 1, { app, code })),
    ...troubles.map((trouble) => gauge('app_trouble', 1, { app, trouble })),
  ].flat();
}

function renderFleet({ lastPassAt, room, apps }: Fleet): string {
  const { cpus, mem } = room?.isCurrent ? room.shortage : { cpus: 0, mem: 0 };
  const series = [
    ...gauge('last_pass_timestamp_seconds', lastPassAt ? Date.parse(lastPassAt) / SECOND : 0),
    ...gauge('short_cpus', cpus),
    ...gauge('short_memory_bytes', mem * MIB),
    ...gauge('apps_scaled', apps.filter(({ outcome }) => outcome === 'scaled').length),
    ...gauge('apps_with_data', apps.filter(hasData).length),
    ...apps.flatMap(appSeries),
    ...apps.flatMap(reservedSeries),
  ];
  return renderPrometheus(series);
}

const stateSeries = ({ state, now }: OperatorSession): Series[] => [
  ...gauge('pass_failing', failureSinceLastPass(state) ? 1 : 0),
  ...gauge('outage', state.outage && now < state.outage.until ? 1 : 0),
  ...gauge('webhook_failing', state.delivery?.failed ? 1 : 0),
  ...gauge('apps_refused', state.lastPass?.refusedOrders),
];

function poolSeries({ at, groups, actions, reasons, troubles }: PoolReport): Series[] {
  const codesOf = (notes: PoolReport['reasons']): string[] => [
    ...new Set(notes.map(({ code }) => code)),
  ];
  const kinds = new Map(actions.map(({ kind, outcome }) => [kind + outcome, { kind, outcome }]));
  return [
    gauge('pool_last_run_timestamp_seconds', at / SECOND),
    ...groups.map(({ name, agents }) => gauge('pool_agents', agents, { group: name })),
    ...groups.map(({ name, coming }) => gauge('pool_coming', coming, { group: name })),
    ...[...kinds.values()].map((labels) => gauge('pool_action', 1, labels)),
    ...codesOf(reasons).map((code) => gauge('pool_reason', 1, { code })),
    ...codesOf(troubles).map((trouble) => gauge('pool_trouble', 1, { trouble })),
  ].flat();
}

/** A scrape never waits for Mesos: it gets the last answer, and asks anew once an interval. */
function leaderWatch(context: Context): () => Series[] {
  let series: Series[] = [];
  let askedAt = -Infinity;
  async function ask(): Promise<void> {
    try {
      const isElected = typeof (await askLeader(context)) !== 'string';
      series = [
        ...gauge('mesos_leader_elected', Number(isElected)),
        ...gauge('mesos_check_failing', 0),
      ];
    } catch {
      series = gauge('mesos_check_failing', 1);
    }
  }
  return () => {
    if (Math.abs(context.clock.now() - askedAt) >= context.config.interval) {
      askedAt = context.clock.now();
      void ask();
    }
    return series;
  };
}

/** The apps' series change only with a pass. The others must also move while no pass works. */
export function metricsReader(
  context: Context,
  readFleet: () => Promise<Fleet>,
  watchesMesos = false,
): () => Promise<string> {
  const fleetText = oncePerPass(async () => renderFleet(await readFleet()));
  const leaderSeries = watchesMesos ? leaderWatch(context) : () => [];
  return async () => {
    const session = await openWithoutSettings(context);
    const stalled = (await readDrains(session)).filter((drain) => drain.stalled).length;
    const pool = await loadPool(session.table);
    // It is stored a moment after its pass, so it is not kept with the apps' series.
    const needed = gauge('agents_needed', (await loadFigure(session.table))?.figure?.needed);
    const current = renderPrometheus([
      ...needed,
      ...stateSeries(session),
      ...gauge('drains_stalled', stalled),
      ...(pool ? poolSeries(pool.report) : []),
      ...leaderSeries(),
    ]);
    return `${await fleetText(session)}\n${current}\n`;
  };
}
