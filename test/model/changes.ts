// The requests that change apps. Each gives a status and a body, as api/MarathonExceptionMapper.scala does.
import { isDeepStrictEqual } from 'node:util';

const STATUS_FIELDS = ['version', 'versionInfo', 'tasks', 'deployments'];
/** A change to any other field restarts the tasks. AppDefinition.isUpgrade, in state/AppDefinition.scala */
const HARMLESS_FIELDS = ['instances', 'executorResources'];
/** An update that leaves these out deletes them. raml/AppConversion.scala */
const DROPPED_FIELDS = ['resourceLimits', 'executorResources'];
/** --zk_max_versions, in storage/StorageConf.scala */
const VERSIONS_KEPT = 50;
const ACTIVE = ['TASK_STAGING', 'TASK_STARTING', 'TASK_RUNNING', 'TASK_UNREACHABLE'];

export const without = (object, fields) =>
  Object.fromEntries(
    Object.entries(object).filter(([key, value]) => !fields.includes(key) && value !== undefined),
  );

export const definitionOf = (app) => without(app, STATUS_FIELDS);

export const refusal = (status, message, more = {}) => ({ status, body: { message, ...more } });
export const noSuchApp = (id) => refusal(404, `App '${id}' does not exist`);
const invalid = (details) => refusal(422, 'Object is not valid', { details });
const forbidden = () => refusal(403, 'Not Authorized to perform this action!');
const accepted = ({ id, version }, status = 200) => ({
  status,
  body: { version, deploymentId: id },
  headers: { 'marathon-deployment-id': id },
});

/** api/v2/validation/AppValidation.scala. The whole tree is validated, so another app's fault counts. */
function faultsOf(model, { instances, labels, container }) {
  const isSingle =
    labels?.MARATHON_SINGLE_INSTANCE_APP === 'true' ||
    container?.volumes?.some(({ external }) => external);
  const errors = [];
  if (!Number.isInteger(instances) || instances < 0) errors.push('error.min');
  if (isSingle && instances > 1) errors.push(`got ${instances}, expected 1 or less`);
  return [...(errors.length > 0 ? [{ path: '/instances', errors }] : []), ...model.treeFaults];
}

/** Up to 1.7 this also empties the launch queue. MarathonSchedulerActor.scala */
function cancel(model, id) {
  for (const app of model.apps) {
    if (!app.deployments?.some((deployment) => deployment.id === id)) continue;
    const run = model.runOf(app);
    app.deployments = app.deployments.filter((deployment) => deployment.id !== id);
    run.plan = undefined;
    if (!model.traits.schedulesInstances) run.waiting = [];
  }
}

/** core/group/impl/GroupManagerImpl.scala, and core/deployment/impl/DeploymentManagerActor.scala */
function objection(model, apps, force) {
  const running = new Set(model.apps.flatMap((app) => (app.deployments ?? []).map(({ id }) => id)));
  if (running.size >= model.maxDeployments) {
    return refusal(
      403,
      `Max number (${model.maxDeployments}) of running deployments is achieved. See --max_running_deployments.`,
    );
  }
  const locks = apps.flatMap((app) => app.deployments ?? []);
  if (locks.length === 0 || force) return undefined;
  return refusal(409, 'App is locked by one or more deployments.', { deployments: locks });
}

/** Makes one deployment of `changes`, each `{app, to, victims}`, in place of any in its way. */
export function deploy(model, changes) {
  const deployment = { id: model.uuid(), version: model.newVersion() };
  const { version } = deployment;
  for (const { app, to, victims } of changes) {
    for (const { id } of app.deployments ?? []) cancel(model, id);
    const from = definitionOf(app);
    const restarts = !isDeepStrictEqual(
      without(from, HARMLESS_FIELDS),
      without(to, HARMLESS_FIELDS),
    );
    for (const field of Object.keys(from)) if (!(field in to)) delete app[field];
    Object.assign(app, to, { version, deployments: [{ id: deployment.id }] });
    // upgrade/GroupVersioningUtil.scala
    app.versionInfo &&= {
      lastScalingAt: version,
      lastConfigChangeAt: restarts ? version : app.versionInfo.lastConfigChangeAt,
    };
    const run = model.runOf(app);
    run.versions = [...run.versions.slice(1 - VERSIONS_KEPT), { version, definition: to }];
    const action = restarts ? 'RestartApplication' : 'ScaleApplication';
    run.plan = { ...deployment, action, from, victims };
    model.begin(app, run.plan);
  }
  model.update();
  return deployment;
}

/** PUT and PATCH /v2/apps/ID. api/v2/AppsResource.scala, and api/v2/AppHelpers.scala */
export function updateApp(model, id, update, { force, mayCreate }) {
  const app = model.app(id);
  const fields = without(update, [...STATUS_FIELDS, ...model.traits.unknownFields, 'id']);
  if (!model.mayUpdate(id)) return forbidden();
  if (!app) {
    if (!mayCreate) return noSuchApp(id);
    if (!fields.cmd && !fields.args && !fields.container) {
      return invalid([{ path: '/', errors: ['An app needs a cmd, args or a container.'] }]);
    }
    const created = model.addApp({ id, ...fields });
    return accepted({ id: model.runOf(created).firstDeployment, version: created.version }, 201);
  }

  // A version in the body asks for a rollback to it.
  const to = update.version
    ? model.runOf(app).versions.find(({ version }) => version === update.version)?.definition
    : { ...without(definitionOf(app), DROPPED_FIELDS), ...fields };
  if (!to) return refusal(404, `App '${id}' does not exist in version ${update.version}`);
  const details = faultsOf(model, to);
  if (details.length > 0) return invalid(details);
  // A plan without steps meets no lock. core/deployment/DeploymentPlan.scala
  const changes = isDeepStrictEqual(to, definitionOf(app)) ? [] : [{ app, to }];
  const apps = changes.map((change) => change.app);
  return objection(model, apps, force) ?? accepted(deploy(model, changes));
}

/** DELETE /v2/deployments/ID. api/v2/DeploymentsResource.scala */
export function deleteDeployment(model, id, force) {
  const apps = model.apps.filter((app) => app.deployments?.some((one) => one.id === id));
  if (apps.length === 0) return refusal(404, `DeploymentPlan ${id} does not exist`);
  if (force) {
    cancel(model, id);
    return { status: 202, body: '' };
  }
  const rollback = apps.map((app) => ({
    app,
    to: model.runOf(app).plan?.from ?? definitionOf(app),
  }));
  return accepted(deploy(model, rollback));
}

/** From 1.8 the last number of an id is ignored, so it also names the task's successor. */
const instanceOf = (taskId) => taskId.replace(/\._app\.\d+$/, '');

/** POST /v2/tasks/delete?scale=true. api/v2/TasksResource.scala, and api/TaskKiller.scala */
export function killAndScale(model, ids, force) {
  const malformed = ids.find((id) => !/^.+\.[^.]+$/.test(id));
  if (malformed !== undefined) return refusal(400, `Invalid task id '${malformed}'.`);
  const named = new Set(ids.map(instanceOf));
  const changes = model.apps.flatMap((app) => {
    const replaced = model.runOf(app).instances.filter((instance) => instance.replaced);
    const victims = app.tasks
      .filter(({ id, state }) => named.has(instanceOf(id)) && ACTIVE.includes(state))
      .filter((task) => !replaced.some((instance) => instance.task === task))
      .map(({ id }) => id);
    const instances = Math.max(0, app.instances - victims.length);
    return victims.length > 0 ? [{ app, to: { ...definitionOf(app), instances }, victims }] : [];
  });
  const apps = changes.map(({ app }) => app);
  // Up to 1.7 the caller must be allowed to update every app.
  const checked = model.traits.schedulesInstances ? apps : model.apps;
  if (!checked.every(({ id }) => model.mayUpdate(id))) return forbidden();
  const refused = objection(model, apps, force);
  if (refused) return refused;
  // The tree is rebuilt without enforceRole. state/RootGroup.scala
  if (!model.traits.keepsEnforceRole) model.enforcedGroups.clear();
  return accepted(deploy(model, changes));
}
