import { messageOf } from '../base/errors.js';
import type { Reason } from '../decision/reasons.js';
import type { AppReport } from '../decision/report.js';
import { reportApp, reportReason } from '../decision/report.js';
import { decideRelease } from '../decision/rules/release.js';
import type { OwnDeployment } from '../decision/types.js';
import type { Order } from '../store/orders.js';
import type { Context } from '../store/table.js';
import type { ObservedApp, ScaleContext, ScaleRequest } from './request.js';

export type Release = { reason: Reason; refused: boolean; released?: string };

/**
 * If Marathon won't tell its version, we release:
 * a deployment that blocks its owner does more harm.
 */
export function earlyReleaseCheck(
  { cluster }: Context,
  { times }: ScaleRequest,
): () => Promise<boolean> {
  let answer: Promise<boolean> | undefined;
  return () => {
    answer ??= cluster
      .marathon()
      .releaseEmptiesQueue(times.actBy)
      .then(
        (empties) => !empties,
        () => true,
      );
    return answer;
  };
}

export async function release(
  { cluster, request }: ScaleContext,
  deploymentId: string,
): Promise<Release> {
  try {
    await cluster.marathon().releaseDeployment(deploymentId, request.times.answerBy);
    return {
      reason: { code: 'deploying', cause: 'released' },
      refused: false,
      released: deploymentId,
    };
  } catch (error) {
    const detail = `could not release Pacer's deployment: ${messageOf(error)}`;
    return { reason: { code: 'marathon-error', detail }, refused: true };
  }
}

/**
 * Releases Pacer's deployments that have run too long, and takes them out of `own`.
 * That holds for an app which has since been paused, mislabelled or dropped: it is still locked.
 */
export async function releaseOverdue(
  scaling: ScaleContext,
  own: Map<string, OwnDeployment>,
): Promise<Map<string, Release>> {
  const { dryRun, only, times, launching } = scaling.request;
  const inScope = dryRun ? [] : [...own].filter(([id]) => only?.includes(id) ?? true);
  const releases = new Map<string, Release>();
  await Promise.all(
    inScope.map(async ([id, deployment]) => {
      const action = decideRelease(deployment, times.startedAt);
      if (action.kind === 'hold') return;
      if (launching.includes(id) && !(await scaling.mayReleaseEarly())) return;
      const result = await release(scaling, action.deploymentId);
      releases.set(id, result);
      if (!result.refused) own.delete(id);
    }),
  );
  return releases;
}

/** Adds a release's reason to the report of an app that failed before it was decided. */
export function withRelease(app: AppReport, releases: ReadonlyMap<string, Release>): AppReport {
  const release = releases.get(app.id);
  return release ? { ...app, reasons: [...app.reasons, reportReason(release.reason)] } : app;
}

const countAfter = (order: Order | undefined): number =>
  order?.ifLanded ? order.to : (order?.from ?? 0);

/** An app that is no longer managed has no other place in the report. */
export function reportDropped(
  releases: ReadonlyMap<string, Release>,
  orders: ReadonlyMap<string, Order>,
  managed: readonly string[],
): AppReport[] {
  return [...releases]
    .filter(([id]) => !managed.includes(id))
    .map(([id, { reason, refused }]) =>
      reportApp({ id, instances: countAfter(orders.get(id)) }, refused ? 'failed' : 'held', [
        reason,
      ]),
    );
}

/** Whether the app's latest change was one of its configuration, and not only of its count. */
export const wasLastRestarted = ({ version, lastConfigChangeAt }: ObservedApp): boolean =>
  Date.parse(version) === lastConfigChangeAt;

/**
 * If Marathon took an order for a change of configuration, its deployment is a rolling restart.
 * Forcing over that or releasing it would leave old tasks running, so Pacer treats it as another's.
 * While that deployment runs it locks the app, so the app's version is still the order's own.
 */
export function withoutRestarts(
  own: Map<string, OwnDeployment>,
  apps: readonly ObservedApp[],
): Map<string, OwnDeployment> {
  for (const app of apps) {
    if (own.has(app.id) && wasLastRestarted(app)) own.delete(app.id);
  }
  return own;
}
