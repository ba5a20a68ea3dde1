/** What one version of Marathon or Mesos does differently from another. Nothing else parses a version. */

export type Traits = {
  /** The role of apps that have none of their own. It is absent if Marathon could not be asked. */
  defaultRole?: string;
  /**
   * Whether what waits in the launch queue is an instance. A release then keeps it, and a scale-in
   * kills a running task in its place. Up to 1.7, a release empties the queue instead.
   */
  keepsWaitingInstances: boolean;
  /** Whether it declines offers from an agent in a maintenance window. */
  honorsMaintenance: boolean;
  /** Whether it keeps apps without GPUs off agents with GPUs, unless a label says otherwise. */
  sparesGpus: boolean;
  /** Whether a GROUP_BY's number is exactly how many groups there are, and not the fewest. */
  fixesGroups: boolean;
  /** Whether stopping tasks by name rebuilds every group without its `enforceRole`. */
  stopClearsEnforceRole: boolean;
};

/**
 * This stands in for a Marathon that does not tell its version. It is the cautious guess: Pacer then
 * releases a deployment that would block its owner, and looks at the groups before it names a task.
 */
const ASSUMED_MARATHON = '1.10.26';

/** A number that sorts as the version does. */
function rankOf(version: string | null | undefined): number | undefined {
  const [, major, minor, patch = 0] = /(\d+)\.(\d+)(?:\.(\d+))?/.exec(version ?? '') ?? [];
  return major ? (Number(major) * 1e3 + Number(minor)) * 1e6 + Number(patch) : undefined;
}

function isBefore(version: string | null | undefined, other: string): boolean {
  return (rankOf(version) ?? Infinity) < (rankOf(other) as number);
}

export function marathonTraits(told?: string | null, defaultRole?: string): Traits {
  const version = rankOf(told) === undefined ? ASSUMED_MARATHON : told;
  const isFrom = (first: string): boolean => !isBefore(version, first);
  return {
    defaultRole,
    keepsWaitingInstances: isFrom('1.8'),
    honorsMaintenance: isFrom('1.7'),
    sparesGpus: isFrom('1.8'),
    // The rule came with 1.11, and was then added to 1.10.
    fixesGroups: isFrom('1.10.34'),
    stopClearsEnforceRole: isFrom('1.9') && !isFrom('1.10.27'),
  };
}

/**
 * Mesos 1.9 has the calls too, but reactivating a disconnected agent can crash its master
 * (MESOS-10116). So a master that does not tell its version is not asked either.
 */
export const canDeactivateAgents = (version: string | undefined): boolean =>
  rankOf(version) !== undefined && !isBefore(version, '1.10');

/** A master or an agent that does not tell its version is taken for a recent one. */
export const mesosTraits = (
  version: string | null | undefined,
): { hasOldStatistics: boolean; hasOnlyJsonPaths: boolean } => ({
  hasOldStatistics: isBefore(version, '0.23'),
  hasOnlyJsonPaths: isBefore(version, '0.25'),
});
