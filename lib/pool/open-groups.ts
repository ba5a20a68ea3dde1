import type { Groups } from './groups.js';

/** AWS's groups. Their clients are large, so they are loaded by the first call. */
export function openGroups(): Groups {
  let opening: Promise<Groups> | undefined;
  const open = (): Promise<Groups> =>
    (opening ??= import('./groups-client.js').then(({ awsGroups }) => awsGroups()));
  return {
    describe: async (names, deadline) => (await open()).describe(names, deadline),
    setDesired: async (name, desired, deadline) =>
      (await open()).setDesired(name, desired, deadline),
    terminate: async (instanceId, deadline) => (await open()).terminate(instanceId, deadline),
  };
}
