// Pods have no history, so a report shows what they reserve now, apart from its totals.

import { decimal } from '../../base/format.js';
import { sum } from '../../base/lists.js';
import { plural } from '../../base/text.js';
import type { PodReservation } from '../../cluster/pods.js';
import type { FigureTable } from './figures.js';

export function describePods(pods: readonly PodReservation[]): string {
  const cpus = decimal(sum(pods.map(({ cpus }) => cpus)));
  const gib = decimal(sum(pods.map(({ mem }) => mem)) / 1024);
  return `Not scalable, and in no total: ${plural(pods.length, 'pod')}, now reserving ${cpus} CPUs and ${gib} GiB.`;
}

export const podsTable = (pods: readonly PodReservation[]): FigureTable => ({
  head: ['Pod', 'Instances', 'CPUs', 'GiB'],
  rows: pods.map(({ id, instances, cpus, mem }) => [
    id,
    String(instances),
    decimal(cpus),
    decimal(mem / 1024),
  ]),
});
