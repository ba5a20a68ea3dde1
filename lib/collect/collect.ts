import { randomUUID } from 'node:crypto';
import { describeCaught } from '../base/errors.js';
import { byText } from '../base/lists.js';
import { timetable } from '../base/timetable.js';
import type { Report } from '../decision/report.js';
import { failAll, REQUEST_VERSION, type ScaleReply } from '../scale/request.js';
import { noteDeployedPass } from '../store/cluster-state.js';
import { releaseLease, releaseUnclaimedLease, takeLease } from '../store/lease.js';
import { Table } from '../store/table.js';
import type { CollectContext } from './context.js';
import { recordFailure, withRecovery } from './failure.js';
import type { MeasuredApp } from './measure.js';
import { observeApps, type PassOptions } from './observe.js';
import { teamsWithWebhooks } from './webhook.js';

export type Pass = Omit<ScaleReply, 'apps' | 'error' | 'unrecorded'> & {
  report: Report;
  measured: MeasuredApp[];
};

/**
 * Runs one pass. It throws only when it can't list the apps or use the store,
 * and then nothing is scaled.
 */
export async function collect(context: CollectContext, options: PassOptions): Promise<Pass> {
  const { config, clock, store } = context;
  const { dryRun } = options;
  const passId = randomUUID();
  const times = timetable(clock.now(), config.interval);
  const table = new Table(store, clock, times.storeBy);
  const passOf = ({ apps, error, ...rest }: ScaleReply, skipped = false): Pass => ({
    ...rest,
    measured: [],
    report: {
      startedAt: new Date(times.startedAt).toISOString(),
      durationMs: clock.now() - times.startedAt,
      dryRun,
      skipped,
      apps: apps.sort((a, b) => byText(a.id, b.id)),
      ...(error && { error }),
    },
  });
  // A lease that can't be released expires by itself.
  const giveUpLease = async (): Promise<void> =>
    dryRun ? undefined : releaseLease(table, passId).catch(() => {});

  const fail = async (error: unknown): Promise<never> => {
    await giveUpLease();
    if (!dryRun) await recordFailure(context, times.startedAt, error);
    throw error;
  };

  // This comes first, so that it also holds while scheduled passes fail, or find the lease taken.
  if (context.isDeployed && !dryRun) {
    const { interval, shadow } = config;
    await noteDeployedPass(table, { at: times.startedAt, interval, shadow }).catch(fail);
  }
  if (!dryRun && !(await takeLease(table, passId, times.startedAt, config.interval).catch(fail))) {
    return passOf({ apps: [], refusedOrders: 0 }, true);
  }
  const { measured, inheritsShadow, handedBack, ...observations } = await observeApps(
    context,
    table,
    times,
    options,
  ).catch(fail);

  // A dry run may have waited for a second look. It holds no lease, so its time starts again.
  const request = {
    ...observations,
    requestVersion: REQUEST_VERSION,
    passId,
    dryRun,
    only: options.apps,
    explain: options.explain,
    teamsWithWebhooks: await teamsWithWebhooks(context),
    times: dryRun ? timetable(clock.now(), config.interval) : times,
  };
  try {
    const { unrecorded, ...reply } = await context.scale(request);
    await giveUpLease();
    if (unrecorded) await recordFailure(context, times.startedAt, reply.error);
    if (!dryRun && !reply.error) reply.notifications = withRecovery(context, reply.notifications);
    const pass = passOf(reply);
    if (inheritsShadow) pass.report.inheritsShadow = true;
    if (handedBack > 0) pass.report.handedBack = handedBack;
    return { ...pass, measured };
  } catch (error) {
    // If `scale` has begun, it may still be at work, so then the lease is left to expire.
    if (!dryRun) await releaseUnclaimedLease(table, passId).catch(() => {});
    const detail = `scaling failed: ${describeCaught(error)}`;
    if (!dryRun) await recordFailure(context, times.startedAt, detail);
    return { ...passOf(failAll(request, detail)), measured };
  }
}
