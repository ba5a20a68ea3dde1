// The groups' model in the query protocol of EC2 and Auto Scaling, as their API references give it.

/** An array's entries are each a `member` for Auto Scaling, and an `item` for EC2. */
function xml(value, entry) {
  if (Array.isArray(value)) return value.map((one) => xml({ [entry]: one }, entry)).join('');
  if (typeof value !== 'object')
    return String(value).replace(/[<&]/g, (c) => `&#${c.charCodeAt(0)};`);
  return Object.entries(value)
    .map(([name, part]) => (part === undefined ? '' : `<${name}>${xml(part, entry)}</${name}>`))
    .join('');
}

const iso = (at) => new Date(at).toISOString();

const groupFields = (group) => ({
  AutoScalingGroupName: group.name,
  MinSize: group.min,
  MaxSize: group.max,
  DesiredCapacity: group.desired,
  DesiredCapacityType: group.isWeighted ? 'vcpu' : undefined,
  AvailabilityZones: group.zones,
  SuspendedProcesses: group.suspended.map((ProcessName) => ({ ProcessName })),
  Instances: group.instances.map((instance) => ({
    InstanceId: instance.id,
    AvailabilityZone: instance.zone,
    LifecycleState: instance.state,
    HealthStatus: instance.isHealthy ? 'Healthy' : 'Unhealthy',
    ProtectedFromScaleIn: instance.isProtected,
    WeightedCapacity: instance.weight,
  })),
});

const activityFields = ({ startedAt, status, isRebalance, text }) => ({
  StartTime: iso(startedAt),
  StatusCode: { running: 'InProgress', succeeded: 'Successful', failed: 'Failed' }[status],
  [status === 'failed' ? 'StatusMessage' : 'Description']: text,
  Cause: isRebalance
    ? "An instance was launched to aid in balancing the group's zones."
    : 'A user request changed the desired capacity.',
});

const ACTIONS = {
  async DescribeAutoScalingGroups(groups, { 'AutoScalingGroupNames.member.1': name }) {
    const known = groups.groups.filter((group) => group.name === name).map(() => name);
    return { AutoScalingGroups: (await groups.describe(known)).map(groupFields) };
  },
  DescribeScalingActivities(groups, { AutoScalingGroupName }) {
    const group = groups.groups.find(({ name }) => name === AutoScalingGroupName);
    return { Activities: groups.view(group).activities.map(activityFields) };
  },
  SetDesiredCapacity: (groups, { AutoScalingGroupName, DesiredCapacity }) =>
    groups.setDesired(AutoScalingGroupName, Number(DesiredCapacity)),
  TerminateInstanceInAutoScalingGroup(groups, { InstanceId, ShouldDecrementDesiredCapacity }) {
    if (ShouldDecrementDesiredCapacity !== 'true') throw new Error('The model replaces no machine');
    return groups.terminate(InstanceId);
  },
};

function describeInstances(groups, input) {
  const ids = Object.entries(input).flatMap(([key, id]) =>
    /^Filter\.1\.Value/.test(key) ? id : [],
  );
  const instancesSet = groups.instances
    .filter(({ id }) => ids.includes(id))
    .map(({ id, privateIp, launchedAt }) => ({
      instanceId: id,
      privateIpAddress: privateIp,
      launchTime: iso(launchedAt),
    }));
  return xml({ DescribeInstancesResponse: { reservationSet: [{ instancesSet }] } }, 'item');
}

/** Gives `[status, body]` for a request's form. A lost request or reply is a gateway's 504. */
export async function answerAutoScaling(groups, form) {
  const { Action, ...input } = Object.fromEntries(new URLSearchParams(form));
  if (Action === 'DescribeInstances') return [200, describeInstances(groups, input)];
  try {
    const result = (await ACTIONS[Action](groups, input)) ?? {};
    return [200, xml({ [`${Action}Response`]: { [`${Action}Result`]: result } }, 'member')];
  } catch ({ message: Message, isRefusal }) {
    const refusal = Message === 'Rate exceeded' ? 'Throttling' : 'ValidationError';
    const Code = isRefusal ? refusal : 'InternalFailure';
    return [isRefusal ? 400 : 504, xml({ ErrorResponse: { Error: { Code, Message } } }, 'member')];
  }
}
