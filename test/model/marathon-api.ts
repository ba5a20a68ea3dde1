// Marathon's routes, and the replies that only read.
import {
  deleteDeployment,
  killAndScale,
  noSuchApp,
  refusal,
  updateApp,
  without,
} from './changes.js';
import { counts, iso, isRunning } from './instances.js';
import { roleOf } from './offers.js';

const ok = (body) => ({ status: 200, body });

/** Waiting instances are in no count. core/appinfo/TaskCounts.scala */
function appJson(model, app, embeds) {
  const tasks = app.tasks ?? [];
  const count = (test) => tasks.filter(test).length;
  const results = (task) => task.healthCheckResults ?? [];
  return {
    ...app,
    tasksStaged: count(({ state }) => state === 'TASK_STAGING'),
    tasksRunning: count(({ state }) => state === 'TASK_RUNNING'),
    tasksHealthy: count((task) => results(task).length && results(task).every((r) => r?.alive)),
    tasksUnhealthy: count((task) => results(task).some((result) => !result?.alive)),
    tasks: embeds.includes('tasks') ? app.tasks : undefined,
    lastTaskFailure: embeds.includes('lastTaskFailure') ? app.lastTaskFailure : undefined,
    readinessCheckResults: embeds.includes('readiness') ? readinessOf(model, app) : undefined,
  };
}

/** Readiness checks run only during a deployment. core/deployment/impl/ReadinessBehavior.scala */
function readinessOf(model, app) {
  // A test that places the tasks by hand also gives their results.
  if (app.readinessCheckResults) return app.readinessCheckResults;
  const { plan, instances } = model.runOf(app);
  return instances
    .filter((instance) => plan && isRunning(instance) && instance.version >= plan.version)
    .flatMap(({ task, readyAt }) =>
      (app.readinessChecks ?? []).map(({ name = 'readinessCheck' }) => ({
        name,
        taskId: task.id,
        ready: model.now() >= readyAt,
      })),
    );
}

/** raml/QueueInfoConversion.scala. From 1.8 staging tasks count too: core/launchqueue/LaunchStats.scala */
function queueEntry(model, app) {
  const { waiting, instances, backOffUntil, declined } = model.runOf(app);
  const staging = model.traits.schedulesInstances
    ? instances.filter((instance) => counts(instance) && instance.task.state === 'TASK_STAGING')
    : [];
  const starts = [...waiting.map(({ since }) => since), ...staging.map((one) => one.stagedAt)];
  if (starts.length === 0) return [];
  const offers = Object.values(declined).reduce((sum, count) => sum + count, 0);
  let left = offers;
  const steps = model.traits.reasons.map((reason) => {
    const step = { reason, declined: declined[reason] ?? 0, processed: left };
    left -= step.declined;
    return step;
  });
  const timeLeftSeconds = Math.max(0, Math.ceil((backOffUntil - model.now()) / 1000));
  return {
    count: starts.length,
    ...(model.traits.hasRoles && { role: roleOf(model, app) }),
    delay: { timeLeftSeconds, overdue: timeLeftSeconds === 0 },
    since: iso(Math.min(...starts)),
    processedOffersSummary: {
      processedOffersCount: offers,
      unusedOffersCount: offers,
      rejectSummaryLastOffers: steps,
      rejectSummaryLaunchAttempt: steps,
    },
    app: without(app, ['tasks', 'deployments']),
  };
}

/** raml/DeploymentPlanConversion.scala */
function deploymentsJson(model) {
  const appsOf = new Map();
  for (const app of model.apps) {
    for (const { id } of app.deployments ?? []) appsOf.set(id, [...(appsOf.get(id) ?? []), app]);
  }
  return [...appsOf].map(([id, apps]) => {
    const actions = apps.map((app) => ({
      action: model.runOf(app).plan?.action ?? 'ScaleApplication',
      app: app.id,
    }));
    return {
      id,
      version: apps[0].version,
      affectedApps: apps.map((app) => app.id),
      affectedPods: [],
      steps: [{ actions }],
      currentActions: actions.map((action, index) => ({
        ...action,
        readinessCheckResults: readinessOf(model, apps[index]),
      })),
      currentStep: 1,
      totalSteps: 1,
    };
  });
}

/** Only the top-level groups, without their apps. api/v2/GroupsResource.scala */
function groupsJson(model) {
  const ids = model.apps.flatMap(({ id }) => id.match(/^\/[^/]+(?=\/)/) ?? []);
  const group = (id, groups = []) => ({
    id,
    apps: [],
    pods: [],
    groups,
    dependencies: [],
    ...(model.traits.hasRoles && { enforceRole: model.enforcedGroups.has(id) }),
  });
  const topLevel = [...new Set([...ids, ...model.enforcedGroups])].map((id) => group(id));
  return group('/', topLevel);
}

/**
 * A test gives a pod's `instances`, and what each reserves with its executor. The model spreads
 * them over the agents and takes no room for them, unless `addPod` has placed them `on` agents.
 * raml/PodStatusConversion.scala
 */
const podStatus = (
  model,
  { id, labels = {}, instances = 0, cpus = 0.1, mem = 32, on: agents = model.agents },
) => ({
  id,
  spec: { id, labels, scaling: { kind: 'fixed', instances } },
  status: 'STABLE',
  instances: Array.from({ length: instances }, (_, index) => ({
    id: `${id.slice(1).replaceAll('/', '_')}.instance-${index}`,
    status: 'STABLE',
    agentId: agents[index % agents.length].id,
    agentHostname: agents[index % agents.length].hostname,
    resources: { cpus, mem, disk: 0, gpus: 0 },
  })),
});

/** api/v2/InfoResource.scala */
const infoJson = (model) => ({
  name: 'marathon',
  version: model.traits.marathon,
  elected: true,
  leader: 'marathon:8080',
  frameworkId: model.frameworkId,
  marathon_config: {
    mesos_leader_ui_url: `http://${model.masterAddress}/`,
    mesos_role: model.role === '*' ? null : model.role,
  },
});

const embedsOf = (query) => query.getAll('embed').map((embed) => embed.replace(/^apps?\./, ''));

const READS = {
  // api/v2/AppsResource.scala: `id` is a case-blind substring.
  '/v2/apps': (model, query) => ({
    apps: model.apps
      .filter(
        ({ id }) => !query.has('id') || id.toLowerCase().includes(query.get('id').toLowerCase()),
      )
      .map((app) => appJson(model, app, embedsOf(query))),
  }),
  '/v2/queue': (model) => ({ queue: model.apps.flatMap((app) => queueEntry(model, app)) }),
  '/v2/deployments': deploymentsJson,
  '/v2/groups': groupsJson,
  '/v2/info': infoJson,
  '/v2/pods/::status': (model) => model.pods.map((pod) => podStatus(model, pod)),
};

export function answerMarathon(model, method, path, query, text) {
  if (model.leaderless) {
    return {
      status: model.traits.leaderlessStatus,
      body: 'Could not determine the current leader',
    };
  }
  if (method === 'GET' && READS[path]) return ok(READS[path](model, query));
  const [, resource, rest] = path.match(/^\/v2\/(\w+)(\/.+)$/) ?? [];
  const id = decodeURIComponent(rest ?? '');
  const force = query.get('force') === 'true';
  let body;
  try {
    body = JSON.parse(text || '{}');
  } catch (error) {
    return refusal(400, 'Invalid JSON', { details: error.message });
  }

  switch (`${method} ${resource}`) {
    case 'GET apps': {
      const app = model.app(id);
      return app ? ok({ app: appJson(model, app, ['tasks', ...embedsOf(query)]) }) : noSuchApp(id);
    }
    case 'PUT apps':
    case 'PATCH apps':
      return updateApp(model, id, body, { force, mayCreate: method === 'PUT' });
    case 'DELETE deployments':
      return deleteDeployment(model, id.slice(1), force);
    case 'POST tasks':
      if (id !== '/delete' || query.get('scale') !== 'true') break;
      if (query.get('wipe') === 'true') return refusal(400, 'scale and wipe exclude each other');
      return killAndScale(model, body.ids ?? [], force);
  }
  return refusal(404, `The model has no ${method} ${path}`);
}
