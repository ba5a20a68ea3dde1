import { GroupsError } from '../../lib/pool/groups.js';

const MINUTE = 60_000;
const LAUNCH_FAILURE =
  'We currently do not have sufficient capacity. Launching EC2 instance failed.';

export const ipOf = (host) => `127.1.${host >> 7}.${(host & 127) + 1}`;

const counts = ({ state }) => state !== 'Terminating';

/**
 * EC2 Auto Scaling groups whose machines are the agents of a model cluster, after AWS's user guide.
 * It is a `Groups`. It catches up with the clock whenever the cluster does.
 */
export class AutoScaling {
  groups = [];
  /** From a launch until the instance is in service, and until its agent registers. */
  pendingTime = MINUTE / 2;
  bootTime = 5 * MINUTE;
  /** How long a terminated instance stays listed. Its agent stops at once. */
  shutdownTime = MINUTE;
  /** While this holds, launches fail. AWS tries again each minute. */
  failsLaunches = false;
  /** The agent of a machine that is launched while this holds never registers. */
  failsBoots = false;
  /** Gives `throttled`, `lost-request`, `lost-reply` or nothing, for a call's name. */
  faultOf = (_call) => undefined;
  /** Is called before a machine's agent goes. `by` is `call`, `scale-in` or `rebalance`. */
  onEnd = (_instance, _by) => {};
  /** Every setDesired and terminate that arrived, with `at`. */
  calls = [];
  #serial = 0;
  #isUpdating = false;

  constructor(model, fields = {}) {
    Object.assign(this, { model }, fields);
    const updateCluster = model.update.bind(model);
    model.update = () => {
      this.#catchUp();
      updateCluster();
    };
  }

  /** Its first `size` machines have run for a day. `agent` is what `addAgent` takes, or gives that for an instance. */
  addGroup({ name = 'agents', size = 0, ...fields } = {}) {
    const group = {
      name,
      min: 0,
      max: 100,
      desired: size,
      isWeighted: false,
      zones: ['us-east-1a'],
      suspended: ['AZRebalance'],
      agent: {},
      ...fields,
      instances: [],
      activities: [],
      retryAt: -Infinity,
    };
    this.groups.push(group);
    for (let i = 0; i < size; i++) this.#launch(group, this.model.now() - 1440 * MINUTE);
    this.model.update();
    return group;
  }

  get instances() {
    return this.groups.flatMap((group) => group.instances);
  }

  describe(names) {
    return this.#answer('describe', () => names.map((name) => this.view(this.#group(name))));
  }

  setDesired(name, desired) {
    return this.#answer('setDesired', () => {
      this.calls.push({ call: 'setDesired', name, desired, at: this.model.now() });
      const group = this.#group(name);
      if (desired < group.min || desired > group.max) {
        throw new GroupsError(`New SetDesiredCapacity value ${desired} is out of bounds.`, true);
      }
      group.desired = desired;
    });
  }

  /** AWS does not say whether a repeated call lowers the capacity again. Here it does. */
  terminate(id) {
    return this.#answer('terminate', () => {
      this.calls.push({ call: 'terminate', id, at: this.model.now() });
      const group = this.groups.find(({ instances }) => instances.some((one) => one.id === id));
      if (!group) throw new GroupsError(`No managed instance found for instance ID: ${id}`, true);
      if (group.desired <= group.min) {
        throw new GroupsError(`Terminating it would violate the group's min size.`, true);
      }
      group.desired--;
      const instance = group.instances.find((one) => one.id === id);
      if (counts(instance)) this.#end(group, instance, 'call');
    });
  }

  view({ name, min, max, desired, isWeighted, zones, suspended, instances, activities }) {
    return structuredClone({
      ...{ name, min, max, desired, isWeighted, zones, suspended },
      instances: instances.map(({ agent, joinsAt, goneAt, ...instance }) => instance),
      activities: activities.slice(0, 20).map(({ endsAt, ...activity }) => ({
        ...activity,
        status: endsAt > this.model.now() ? 'running' : activity.status,
      })),
    });
  }

  async #answer(call, act) {
    this.model.update();
    const fault = this.faultOf(call);
    if (fault === 'throttled') throw new GroupsError('Rate exceeded', true);
    if (fault === 'lost-request') throw new GroupsError('no answer in time', false);
    const result = act();
    this.model.update();
    if (fault === 'lost-reply') throw new GroupsError('no answer in time', false);
    return result;
  }

  #group(name) {
    const group = this.groups.find((one) => one.name === name);
    if (!group) throw new GroupsError(`there is no Auto Scaling group ${name}`, true);
    return group;
  }

  #catchUp() {
    if (this.#isUpdating) return;
    this.#isUpdating = true;
    try {
      for (const group of this.groups) {
        this.#age(group);
        this.#resize(group);
        this.#rebalance(group);
      }
    } finally {
      this.#isUpdating = false;
    }
  }

  #age(group) {
    const now = this.model.now();
    group.instances = group.instances.filter(({ goneAt = Infinity }) => goneAt > now);
    for (const instance of group.instances.filter(counts)) {
      if (instance.state === 'Pending' && now >= instance.launchedAt + this.pendingTime) {
        instance.state = 'InService';
      }
      if (instance.agent || now < instance.joinsAt) continue;
      instance.agent = this.model.addAgent({
        id: `agent-${instance.id}`,
        hostname: `ip-${instance.privateIp.replaceAll('.', '-')}`,
        address: `${instance.privateIp}:5051`,
        registeredAt: instance.joinsAt,
        ...(typeof group.agent === 'function' ? group.agent(instance) : group.agent),
      });
    }
  }

  #resize(group) {
    const now = this.model.now();
    const size = () => group.instances.filter(counts).length;
    while (size() < group.desired && !group.suspended.includes('Launch') && now >= group.retryAt) {
      if (!this.failsLaunches) this.#launch(group, now);
      else {
        group.retryAt = now + MINUTE;
        this.#note(group, { status: 'failed', text: LAUNCH_FAILURE });
      }
    }
    // A machine that a rebalance has launched is extra until it is in service.
    const spare = group.activities.some((one) => one.isRebalance && one.endsAt > now) ? 1 : 0;
    while (size() > group.desired + spare && !group.suspended.includes('Terminate')) {
      const victim = this.#zonesBySize(group)
        .toReversed()
        .flatMap(({ instances }) => instances)
        .find(({ isProtected }) => !isProtected);
      if (!victim) break;
      this.#end(group, victim, group.activities[0]?.isRebalance ? 'rebalance' : 'scale-in');
    }
  }

  /** AWS launches in the smallest zone, and then ends a machine of the largest, whatever it runs. */
  #rebalance(group) {
    if (this.failsLaunches || group.suspended.some((name) => /AZRebalance|Launch/.test(name)))
      return;
    if (group.instances.some(({ state }) => state !== 'InService')) return;
    if (group.instances.length !== group.desired) return;
    const sizes = this.#zonesBySize(group).map(({ instances }) => instances.length);
    if (sizes.at(-1) - sizes[0] > 1) this.#launch(group, this.model.now(), true);
  }

  #zonesBySize({ zones, instances }) {
    return zones
      .map((zone) => ({ zone, instances: instances.filter((i) => i.zone === zone && counts(i)) }))
      .sort((a, b) => a.instances.length - b.instances.length);
  }

  /** It takes the lowest free address, so addresses are used again, as in a subnet. */
  #launch(group, at, isRebalance = false) {
    const taken = new Set(this.instances.map(({ privateIp }) => privateIp));
    let host = 0;
    while (taken.has(ipOf(host))) host++;
    const id = `i-${(++this.#serial).toString(16).padStart(17, '0')}`;
    group.instances.push({
      id,
      zone: this.#zonesBySize(group)[0].zone,
      state: 'Pending',
      isHealthy: true,
      isProtected: false,
      privateIp: ipOf(host),
      launchedAt: at,
      joinsAt: this.failsBoots ? Infinity : at + this.bootTime,
    });
    const text = `Launching a new EC2 instance: ${id}`;
    this.#note(group, { startedAt: at, endsAt: at + this.pendingTime, isRebalance, text });
  }

  #end(group, instance, by) {
    this.onEnd(instance, by);
    const endsAt = this.model.now() + this.shutdownTime;
    Object.assign(instance, { state: 'Terminating', goneAt: endsAt });
    if (instance.agent) this.model.endAgent(instance.agent);
    const text = `Terminating EC2 instance: ${instance.id}`;
    this.#note(group, { endsAt, isRebalance: by === 'rebalance', text });
  }

  #note(group, fields) {
    const activity = { startedAt: this.model.now(), status: 'succeeded', isRebalance: false };
    group.activities = [{ ...activity, ...fields }, ...group.activities.slice(0, 99)];
  }
}
