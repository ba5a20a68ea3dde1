// What an app's definition says about the data that its tasks keep.

import * as z from 'zod';
import { listOfReadable } from '../http/service.js';
import type { App } from './app.js';

const text = z.string().catch('');
const given = z.unknown().optional();

const containerSchema = z.object({
  volumes: listOfReadable(
    z.object({
      containerPath: text,
      hostPath: text,
      mode: text,
      persistent: given,
      external: given,
    }),
  ).catch([]),
  docker: z
    .object({ parameters: listOfReadable(z.object({ key: text, value: text })) })
    .catch({ parameters: [] }),
});
type Container = z.infer<typeof containerSchema>;

type Definition = {
  residency?: unknown;
  container?: object | null;
  upgradeStrategy?: { maximumOverCapacity?: unknown } | null;
};

/** Never throws: what it can't read counts as absent. */
export function statefulnessOf(
  json: object,
  labels: Record<string, string>,
): Pick<App, 'stateful' | 'hostVolume'> {
  const { residency, container, upgradeStrategy } = json as Definition;
  const mounts = containerSchema.parse({ ...container });
  const [hostVolume] = writableHostPaths(mounts);
  // With no spare capacity, its owner has told Marathon never to run an extra task.
  const forbidsExtraTask = Number(upgradeStrategy?.maximumOverCapacity ?? 1) === 0;

  const why = (): string | undefined => {
    if (mounts.volumes.some(({ persistent }) => persistent)) return 'it has a persistent volume';
    if (mounts.volumes.some(({ external }) => external)) return 'it has an external volume';
    if (residency) return 'it has residency';
    if (labels.MARATHON_SINGLE_INSTANCE_APP?.toLowerCase() === 'true') {
      return 'it has the label MARATHON_SINGLE_INSTANCE_APP';
    }
    return hostVolume && forbidsExtraTask
      ? 'it has a writable host volume, and a maximumOverCapacity of 0'
      : undefined;
  };
  return { stateful: why(), hostVolume };
}

function writableHostPaths({ volumes, docker }: Container): string[] {
  // A persistent volume appears in the sandbox, and a second entry mounts it from there.
  const inSandbox = new Set(
    volumes.filter((one) => one.persistent || one.external).map((one) => one.containerPath),
  );
  const isOnHost = (path: string): boolean =>
    path !== '' && (path.startsWith('/') || !inSandbox.has(path.split('/')[0] ?? ''));
  return [
    ...volumes.filter(({ mode }) => mode.toUpperCase() !== 'RO').map(({ hostPath }) => hostPath),
    ...docker.parameters.map(writableSource),
  ].filter(isOnHost);
}

/** What Docker's `--volume` or `--mount` lets a task write to. It is empty for anything else. */
function writableSource({ key, value }: { key: string; value: string }): string {
  if (key === 'volume') {
    const [source = '', target, options = ''] = value.split(':');
    return target && !options.split(',').includes('ro') ? source : '';
  }
  if (key !== 'mount' || /(^|,)(ro|readonly)(=(true|1))?(,|$)/.test(value)) return '';
  return /(?:^|,)(?:source|src)=([^,]*)/.exec(value)?.[1] ?? '';
}
