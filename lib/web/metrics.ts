import { SECOND } from '../base/clock.js';
import { MIB } from '../base/limits.js';
import { type Labels, renderPrometheus, type Series } from '../monitor/exposition.js';
import type { Fleet, FleetApp } from '../operate/look/fleet.js';

const HELP = {
  last_pass_timestamp_seconds: 'When the last pass over all apps began.',
  app_instances: 'The count that the last pass left.',
  app_needed_instances: 'What the present load needs, before min and max.',
  app_max_instances: "The app's max setting.",
  app_signal_value: "A signal's value, where 1 is 100%.",
  app_signal_target: "A signal's target, in the unit of its value.",
  app_reason: 'Is 1 for each reason of the last decision.',
  app_trouble: 'Is 1 for each trouble that the app has.',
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

export function renderMetrics({ lastPassAt, room, apps }: Fleet): string {
  const { cpus, mem } = room?.isCurrent ? room.shortage : { cpus: 0, mem: 0 };
  const series = [
    ...gauge('last_pass_timestamp_seconds', lastPassAt ? Date.parse(lastPassAt) / SECOND : 0),
    ...gauge('short_cpus', cpus),
    ...gauge('short_memory_bytes', mem * MIB),
    ...apps.flatMap(appSeries),
  ];
  return `${renderPrometheus(series)}\n`;
}
