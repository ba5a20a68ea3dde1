// What goes on around the pool. Each event comes with its chance in one minute.
import { drain, undrain } from '../../../lib/operate/edit/drain.js';
import { planDrain } from '../../../lib/operate/look/drain-plan.js';
import { taskCountOf } from '../../model/mesos-api.js';
import { freeOf } from '../../model/offers.js';
import { MINUTE } from '../world.js';

/** These can also come between two requests of a pass. They favour the apps that are on the move. */
export function appEvents({ site, judge, court }) {
  const { chance, model } = site;
  let release = 0;
  const onApp = (act) => () => {
    const moving = site.apps.filter((app) =>
      site.tasksOf(app).some(({ agent }) => agent.deactivated),
    );
    const app = chance.pick(moving.length > 0 && chance.of(0.8) ? moving : site.apps);
    if (app.mayNotMove) return;
    judge.disturb(app);
    act(app);
  };

  function crashTask(app) {
    const tasks = site.tasksOf(app);
    const old = tasks.find(({ agent }) => agent.deactivated);
    const task = chance.pick([old, tasks.at(-1), chance.pick(tasks)]);
    if (task) model.crash(task);
  }
  const deploy = (app, fields = {}) =>
    model.change(app.listed, { env: { RELEASE: String(++release) }, ...fields });
  function deployWithCount(app) {
    const instances = app.id === '/movable' ? chance.whole(3, 6) : app.need;
    // Nobody could tell an owner's count from a surge to the same count, even one that is in doubt.
    const { from, to, surge } = court.storedOrder(app.id);
    const inDoubt = surge && !surge.landed ? [from + surge.before, to + surge.after] : [];
    if (app.isPerAgent || [app.listed.instances, ...inDoubt].includes(instances)) return;
    app.need = instances;
    judge.ownerScales(app);
    if (chance.of(0.5)) deploy(app, { instances });
    else model.change(app.listed, { instances });
  }
  return [
    [0.06, onApp(crashTask)],
    [0.015, onApp(deploy)],
    [0.015, onApp(deployWithCount)],
  ];
}

export function clusterEvents({ site, judge }) {
  const { chance, clock, model, cloud, group } = site;
  const onOneOf = (agents, act) => () => agents().length > 0 && act(chance.pick(agents()));
  const withRoom = (agents) => agents.filter((agent) => freeOf(agent, '*', 'cpus') >= 0.5);
  const disturbAll = () => site.apps.forEach(judge.disturb, judge);
  /** The model has nothing that would replace a volume, a pod or another framework's task. */
  const losable = () =>
    site.agents.filter(({ residents, otherTasks }) => residents.size + otherTasks.size === 0);

  function failOver() {
    site.leader = 1 - site.leader;
    site.leaderlessUntil = clock.now() + chance.whole(0, 90) * 1000;
    model.failOver(() => (chance.of(0.3) ? chance.between(1, 8) * MINUTE : 0));
  }
  function failLaunches() {
    const kind = chance.pick(['failsLaunches', 'failsLaunches', 'failsBoots']);
    cloud[kind] = true;
    site.lasts(chance.whole(5, 40), () => {
      cloud[kind] = false;
      for (const instance of cloud.instances.filter(({ joinsAt }) => joinsAt === Infinity)) {
        instance.joinsAt = clock.now();
      }
    });
  }
  function cutOff(agent) {
    disturbAll();
    model.setReachable(agent, false);
    site.lasts(chance.whole(2, 12), () => {
      const isThere = cloud.instances.some((one) => one.agent === agent && !one.goneAt);
      disturbAll();
      if (isThere) model.setReachable(agent, true);
    });
  }
  /** The group replaces a machine that has died. */
  function loseMachine(agent) {
    disturbAll();
    model.endAgent(agent);
    const instance = cloud.instances.find((one) => one.agent === agent);
    Object.assign(instance, { state: 'Terminating', goneAt: clock.now() + 2 * MINUTE });
  }
  const runOtherTask = (agent) =>
    site.lasts(chance.whole(5, 60), model.addOtherTask(agent, { cpus: 0.5, mem: 64 }));
  /** An operator can reserve on any agent, and does most harm on one that is about to be ended. */
  function reserve(agent) {
    const kind = chance.pick([{}, { volume: true }, { hidden: true }]);
    site.lasts(chance.whole(20, 60), model.reserve(agent, kind));
  }
  const emptied = () => site.agents.filter((agent) => agent.deactivated && !taskCountOf(agent));

  return [
    [0.004, failOver],
    [0.008, failLaunches],
    [0.003, onOneOf(losable, cutOff)],
    [0.002, onOneOf(losable, loseMachine)],
    [0.015, onOneOf(() => withRoom(site.openAgents), runOtherTask)],
    [0.004, onOneOf(() => site.agents, reserve)],
    [0.08, onOneOf(emptied, reserve)],
    [0.003, () => group.desired < group.max && group.desired++],
  ];
}

/** What operators do with Pacer's commands, and behind its back. `command` runs one in a process. */
export function operatorEvents({ site, judge, court }, command) {
  const { chance, clock, model } = site;
  const setDeactivated = (agent, deactivated) => {
    Object.assign(agent, { deactivated });
    model.roomFreed = true;
  };

  function drainByHand(agent) {
    command(async (context) => drain(context, await planDrain(context, agent.hostname), false));
    // A command that fails or crashes is typed again, until it works or there is nothing to undo.
    let isOver = false;
    function undo() {
      if (isOver) return;
      clock.after(2 * MINUTE, undo);
      command((context) =>
        undrain(context, agent.id, false).then(
          () => (isOver = true),
          (error) => (isOver = /has no drain|too late/.test(error.message)),
        ),
      );
    }
    site.lasts(chance.whole(2, 30), () => clock.after(MINUTE, undo));
  }

  // Mesos does not say who deactivated an agent, so two who do so at once can't be told apart.
  const hasDrain = ({ id }) => (court.items.get(`drains|agent#${id}`)?.body.S ?? 'null') !== 'null';
  function deactivateByHand() {
    const agent = chance.pick(site.openAgents.filter((one) => !hasDrain(one)));
    if (!agent || !model.traits.hasDraining) return;
    setDeactivated(agent, true);
    site.lasts(chance.whole(20, 90), () => setDeactivated(agent, false));
    if (chance.of(0.6)) drainByHand(agent);
  }
  function reactivateByHand() {
    const agent = chance.pick([...judge.deactivated.keys()].filter((one) => taskCountOf(one) > 0));
    if (agent && judge.deactivated.delete(agent)) setDeactivated(agent, false);
  }
  return [
    [0.025, () => drainByHand(chance.pick(site.agents))],
    [0.02, deactivateByHand],
    [0.01, reactivateByHand],
  ];
}
