import { type App, isReadable, type ListedApp } from '../cluster/app.js';
import { isPacerLabel } from '../settings/entry.js';

type Shape = Pick<App, 'cpus' | 'mem' | 'ports' | 'stateful' | 'hostVolume' | 'lastScalingAt'>;

/** What settings are checked against. An app whose JSON is invalid has no shape. */
export type AppOutline = Pick<App, 'id' | 'instances' | 'labels'> & (Shape | object);

/** Other labels are left out, since some hold credentials, as marathon-lb's do. */
const isNeeded = (label: string): boolean =>
  isPacerLabel(label) || label === 'MARATHON_SINGLE_INSTANCE_APP';

export function outlineOf(app: ListedApp): AppOutline {
  const { id, instances } = app;
  const labels = Object.fromEntries(Object.entries(app.labels).filter(([name]) => isNeeded(name)));
  if (!isReadable(app)) return { id, instances, labels };
  const { cpus, mem, ports, stateful, hostVolume, lastScalingAt } = app;
  return { id, instances, labels, cpus, mem, ports, stateful, hostVolume, lastScalingAt };
}
