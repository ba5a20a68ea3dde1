import * as z from 'zod';
import { messageOf } from '../base/errors.js';
import { tryJson } from '../base/json.js';
import { neverSent } from '../http/request.js';
import { type Answer, describeRefusal, readJson, type Service } from '../http/service.js';
import type { App, UnreadableApp } from './app.js';
import { parseApp } from './parse-app.js';
import { type Pod, podsSchema } from './pods.js';
import { marathonTraits, type Traits } from './traits.js';

/** By app: how many instances are still to be launched, and what they wait for. */
export type LaunchQueue = Map<string, { count: number; forOffers: boolean; shortOf: string[] }>;

export type ScaleResult =
  | { status: 'accepted'; deploymentId: string; version?: string }
  | { status: 'locked' }
  /** With `unknown`, we can't tell whether Marathon applied the order. */
  | { status: 'deployment-cap' | 'refused' | 'unknown'; message: string };

const appsSchema = z.object({ apps: z.array(z.unknown()) });
const appSchema = z.object({ app: z.looseObject({}) });
const infoSchema = z.object({
  version: z.string().nullish(),
  marathon_config: z
    .object({ mesos_leader_ui_url: z.string().nullish(), mesos_role: z.string().nullish() })
    .nullish(),
});
const groupsSchema = z.object({
  groups: z.array(z.object({ id: z.string(), enforceRole: z.boolean().nullish() })).default([]),
});
const acceptedSchema = z.object({
  deploymentId: z.string(),
  version: z.string().optional().catch(undefined),
});
const queueSchema = z.object({
  queue: z.array(
    z.object({
      app: z.object({ id: z.string() }).nullish(),
      count: z.number(),
      delay: z.object({ overdue: z.boolean().nullish() }).nullish(),
      processedOffersSummary: z
        .object({
          rejectSummaryLastOffers: z
            .array(z.object({ reason: z.string(), declined: z.number() }))
            .nullish(),
        })
        .nullish()
        .catch(undefined),
    }),
  ),
});

const appPath = (id: string): string =>
  `/v2/apps${id.split('/').map(encodeURIComponent).join('/')}`;

export class Marathon {
  constructor(private readonly call: Service) {}

  async listApps(deadline: number): Promise<(App | UnreadableApp)[]> {
    const answer = await this.call({
      path: '/v2/apps?embed=apps.tasks&embed=apps.deployments&embed=apps.readiness&embed=apps.lastTaskFailure',
      deadline,
    });
    return readJson(answer, appsSchema).apps.map(parseApp);
  }

  /** Returns undefined if the app no longer exists. */
  async getApp(id: string, deadline: number): Promise<App | undefined> {
    if (/.\/(tasks|versions)$/.test(id)) {
      throw new Error(`Marathon reads the last word of ${id} as part of its API: rename the app`);
    }
    const answer = await this.call({ path: appPath(id), deadline });
    if (answer.status === 404) return undefined;
    const app = parseApp(readJson(answer, appSchema).app);
    if ('fault' in app) {
      throw new Error(`${answer.from} sent an app of an unexpected shape (${app.fault})`);
    }
    return app;
  }

  async launchQueue(deadline: number): Promise<LaunchQueue> {
    const { queue } = readJson(await this.call({ path: '/v2/queue', deadline }), queueSchema);
    const waiting: LaunchQueue = new Map();
    for (const { app, count, delay, processedOffersSummary } of queue) {
      if (!app || count <= 0) continue;
      // We leave out UnfulfilledRole, because it appears on healthy clusters too.
      const shortOf = (processedOffersSummary?.rejectSummaryLastOffers ?? [])
        .filter(
          ({ reason, declined }) =>
            declined > 0 && /^(Insufficient\w+|UnfulfilledConstraint)$/.test(reason),
        )
        .map(({ reason }) => reason);
      // From Marathon 1.9, an app that is changing its role has an entry for each.
      const other = waiting.get(app.id);
      waiting.set(app.id, {
        count: count + (other?.count ?? 0),
        forOffers: delay?.overdue === true || other?.forOffers === true,
        shortOf: [...new Set([...(other?.shortOf ?? []), ...shortOf])],
      });
    }
    return waiting;
  }

  /** Marathon before 1.4 has no pods and answers 404. */
  async listPods(deadline: number): Promise<Pod[]> {
    const answer = await this.call({ path: '/v2/pods/::status', deadline });
    return answer.status === 404 ? [] : readJson(answer, podsSchema);
  }

  /** These only make a message about an unknown id better, so it never rejects. */
  async podIds(deadline: number): Promise<string[]> {
    return (await this.listPods(deadline).catch(() => [])).map(({ id }) => id);
  }

  async mesosLeaderUrl(deadline: number): Promise<string | undefined> {
    return (await this.info(deadline)).marathon_config?.mesos_leader_ui_url ?? undefined;
  }

  /** Never rejects. A Marathon that does not answer gets the traits that are safest to assume. */
  traits(deadline: number): Promise<Traits> {
    return this.info(deadline).then(
      ({ version, marathon_config }) => marathonTraits(version, marathon_config?.mesos_role ?? '*'),
      () => marathonTraits(),
    );
  }

  private async info(deadline: number): Promise<z.infer<typeof infoSchema>> {
    return readJson(await this.call({ path: '/v2/info', deadline }), infoSchema);
  }

  async groupsThatEnforceRole(deadline: number): Promise<string[]> {
    const answer = await this.call({ path: '/v2/groups?embed=group.groups', deadline });
    const groups = answer.status === 404 ? [] : readJson(answer, groupsSchema).groups;
    return groups.filter(({ enforceRole }) => enforceRole).map(({ id }) => id);
  }

  /** `app` must be freshly read, since part of its definition is sent back. */
  setInstances(
    app: App,
    instances: number,
    force: boolean,
    deadline: number,
  ): Promise<ScaleResult> {
    const path = appPath(app.id) + (force ? '?force=true' : '');
    const body = JSON.stringify({ instances, ...app.droppedUnlessSent });
    return this.order('PUT', path, body, deadline);
  }

  /** Lowers the count by as many of these tasks as are active, and kills those. */
  stopTasks(ids: readonly string[], deadline: number): Promise<ScaleResult> {
    return this.order('POST', '/v2/tasks/delete?scale=true', JSON.stringify({ ids }), deadline);
  }

  private async order(
    method: 'PUT' | 'POST',
    path: string,
    body: string,
    deadline: number,
  ): Promise<ScaleResult> {
    try {
      return scaleResultOf(await this.call({ method, path, body, deadline }));
    } catch (error) {
      return {
        status: neverSent(error) ? 'refused' : 'unknown',
        message: messageOf(error),
      };
    }
  }

  /**
   * Cancels a deployment, which unlocks the app and keeps its count. Without `force`, Marathon
   * would roll the deployment back.
   */
  async releaseDeployment(id: string, deadline: number): Promise<void> {
    const path = `/v2/deployments/${encodeURIComponent(id)}?force=true`;
    const answer = await this.call({ method: 'DELETE', path, deadline });
    if (answer.status >= 300 && answer.status !== 404) throw new Error(describeRefusal(answer));
  }
}

function scaleResultOf(answer: Answer): ScaleResult {
  const { status, text } = answer;
  if (status < 300) {
    const accepted = acceptedSchema.safeParse(tryJson(text));
    if (accepted.success) return { status: 'accepted', ...accepted.data };
    return {
      status: 'unknown',
      message: `${answer.from} answered ${status} without naming a deployment`,
    };
  }
  if (status === 409 && text.includes('"deployments"')) return { status: 'locked' };
  const message = describeRefusal(answer);
  if (status === 403 && text.includes('max_running_deployments')) {
    return { status: 'deployment-cap', message };
  }
  return { status: status >= 500 ? 'unknown' : 'refused', message };
}
