import * as z from 'zod';
import { messageOf } from '../base/errors.js';
import { tryJson } from '../base/json.js';
import { neverSent } from '../http/request.js';
import { type Answer, describeRefusal, readJson, type Service } from '../http/service.js';
import type { App, UnreadableApp } from './app.js';
import { parseApp } from './parse-app.js';

/** An app's entry in Marathon's launch queue: how many instances are waiting, and why. */
export type Waiting = { count: number; forOffers: boolean; shortOf: string[] };

export type ScaleResult =
  | { status: 'accepted'; deploymentId: string; version?: string }
  | { status: 'locked' }
  /** With `unknown`, we can't tell whether Marathon applied the order. */
  | { status: 'deployment-cap' | 'refused' | 'unknown'; message: string };

type OfferRules = {
  role: string;
  honorsMaintenance: boolean;
  sparesGpus: boolean;
  fixesGroups: boolean;
};

const appsSchema = z.object({ apps: z.array(z.unknown()) });
const appSchema = z.object({ app: z.looseObject({}) });
const infoSchema = z.object({
  version: z.string().nullish(),
  marathon_config: z.object({ mesos_leader_ui_url: z.string().nullish() }).nullish(),
});
const roleSchema = z.object({
  version: z.string().nullish(),
  marathon_config: z.object({ mesos_role: z.string().nullish() }).nullish(),
});
const podsSchema = z.array(
  z.object({ id: z.string(), labels: z.record(z.string(), z.unknown()).default({}) }),
);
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

const versionNumbers = (version: string): number[] =>
  /(\d+)\.(\d+)(?:\.(\d+))?/.exec(version)?.slice(1).filter(Boolean).map(Number) ?? [];

const appPath = (id: string): string =>
  `/v2/apps${id.split('/').map(encodeURIComponent).join('/')}`;

export class Marathon {
  constructor(private readonly call: Service) {}

  async listApps(deadline: number): Promise<(App | UnreadableApp)[]> {
    const answer = await this.call({
      path: '/v2/apps?embed=apps.tasks&embed=apps.deployments&embed=apps.readiness',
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

  async launchQueue(deadline: number): Promise<Map<string, Waiting>> {
    const { queue } = readJson(await this.call({ path: '/v2/queue', deadline }), queueSchema);
    const waiting = new Map<string, Waiting>();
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
  async listPods(deadline: number): Promise<z.infer<typeof podsSchema>> {
    const answer = await this.call({ path: '/v2/pods', deadline });
    return answer.status === 404 ? [] : readJson(answer, podsSchema);
  }

  async mesosLeaderUrl(deadline: number): Promise<string | undefined> {
    const info = readJson(await this.call({ path: '/v2/info', deadline }), infoSchema);
    return info.marathon_config?.mesos_leader_ui_url ?? undefined;
  }

  /** Marathon's own role, and which offers its version declines by default. */
  async offerRules(deadline: number): Promise<OfferRules> {
    const info = readJson(await this.call({ path: '/v2/info', deadline }), roleSchema);
    const version = info.version ?? '';
    const [major = 0, minor = 0, patch = 0] = versionNumbers(version);
    return {
      role: info.marathon_config?.mesos_role ?? '*',
      honorsMaintenance: !/^v?(0\.|1\.[0-6]\b)/.test(version),
      sparesGpus: !/^v?(0\.|1\.[0-7]\b)/.test(version),
      // The rule came with 1.11, and was then added to 1.10.
      fixesGroups: major > 1 || (major === 1 && (minor > 10 || (minor === 10 && patch >= 34))),
    };
  }

  /**
   * Up to Marathon 1.7, cancelling a deployment also takes its instances out of the launch queue.
   */
  async releaseEmptiesQueue(deadline: number): Promise<boolean> {
    const [major = 1, minor = Infinity] = await this.version(deadline);
    return major < 1 || (major === 1 && minor <= 7);
  }

  /** From 1.9 to 1.10.26, stopping tasks by name rebuilds every group without its `enforceRole`. */
  async stopClearsEnforceRole(deadline: number): Promise<boolean> {
    const [major = 1, minor = 9, patch = 0] = await this.version(deadline);
    return major === 1 && (minor === 9 || (minor === 10 && patch <= 26));
  }

  async groupsThatEnforceRole(deadline: number): Promise<string[]> {
    const answer = await this.call({ path: '/v2/groups?embed=group.groups', deadline });
    const groups = answer.status === 404 ? [] : readJson(answer, groupsSchema).groups;
    return groups.filter(({ enforceRole }) => enforceRole).map(({ id }) => id);
  }

  private async version(deadline: number): Promise<number[]> {
    const { version } = readJson(await this.call({ path: '/v2/info', deadline }), infoSchema);
    return versionNumbers(version ?? '');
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
