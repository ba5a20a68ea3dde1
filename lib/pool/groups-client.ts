import {
  AutoScalingClient,
  type AutoScalingGroup,
  type Activity as AwsActivity,
  DescribeAutoScalingGroupsCommand,
  DescribeScalingActivitiesCommand,
  SetDesiredCapacityCommand,
  TerminateInstanceInAutoScalingGroupCommand,
} from '@aws-sdk/client-auto-scaling';
import { DescribeInstancesCommand, EC2Client, type Instance } from '@aws-sdk/client-ec2';
import { awsClientConfig, describeAwsError, sendBy } from '../base/aws.js';
import { isBug } from '../base/errors.js';
import { type Activity, type Group, type Groups, GroupsError } from './groups.js';

const ACTIVITIES_READ = 20;
/** EC2 takes this many values in a filter. */
const IDS_A_CALL = 200;

type Sending = ReturnType<typeof sendBy>;

/** The groups of the account and region that AWS's own variables name. */
export function awsGroups(): Groups {
  const reader = new AutoScalingClient(awsClientConfig());
  // These calls have no idempotency token, so the SDK must not repeat one whose reply was lost.
  const writer = new AutoScalingClient({ ...awsClientConfig(), maxAttempts: 1 });
  const ec2 = new EC2Client(awsClientConfig());

  async function describeOne(name: string, inTime: Sending): Promise<Group> {
    const command = new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [name] });
    const { AutoScalingGroups = [] } = await reader.send(command, inTime);
    const group = AutoScalingGroups.find((one) => one.AutoScalingGroupName === name);
    if (!group) {
      throw new GroupsError(`this account and region have no Auto Scaling group ${name}`, true);
    }
    const ids = (group.Instances ?? []).flatMap(({ InstanceId }) => InstanceId ?? []);
    const latest = { AutoScalingGroupName: name, MaxRecords: ACTIVITIES_READ };
    const [machines, { Activities = [] }] = await Promise.all([
      readMachines(ec2, ids, inTime),
      reader.send(new DescribeScalingActivitiesCommand(latest), inTime),
    ]);
    return { ...groupOf(name, group, machines), activities: Activities.map(activityOf) };
  }

  return {
    describe: (names, deadline) =>
      asking(Promise.all(names.map((name) => describeOne(name, sendBy(deadline))))),
    async setDesired(name, desired, deadline) {
      const input = { AutoScalingGroupName: name, DesiredCapacity: desired };
      await asking(writer.send(new SetDesiredCapacityCommand(input), sendBy(deadline)));
    },
    async terminate(instanceId, deadline) {
      const input = { InstanceId: instanceId, ShouldDecrementDesiredCapacity: true };
      const command = new TerminateInstanceInAutoScalingGroupCommand(input);
      await asking(writer.send(command, sendBy(deadline)));
    },
  };
}

/** With a filter, an id that EC2 does not know yet is left out. As `InstanceIds` it would fail the call. */
async function readMachines(
  ec2: EC2Client,
  ids: string[],
  inTime: Sending,
): Promise<Map<string | undefined, Instance>> {
  const machines: Instance[] = [];
  for (let from = 0; from < ids.length; from += IDS_A_CALL) {
    const Filters = [{ Name: 'instance-id', Values: ids.slice(from, from + IDS_A_CALL) }];
    let NextToken: string | undefined;
    do {
      const page = await ec2.send(new DescribeInstancesCommand({ Filters, NextToken }), inTime);
      machines.push(...(page.Reservations ?? []).flatMap(({ Instances = [] }) => Instances));
      NextToken = page.NextToken;
    } while (NextToken);
  }
  return new Map(machines.map((machine) => [machine.InstanceId, machine]));
}

function groupOf(
  name: string,
  group: AutoScalingGroup,
  machines: Map<string | undefined, Instance>,
): Omit<Group, 'activities'> {
  const { MinSize: min, MaxSize: max, DesiredCapacity: desired } = group;
  if (min === undefined || max === undefined || desired === undefined) {
    throw new GroupsError(`AWS gave no sizes for the group ${name}`, false);
  }
  const countsUnits = group.DesiredCapacityType && group.DesiredCapacityType !== 'units';
  const overrides = group.MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? [];
  const weights = [...overrides, ...(group.Instances ?? [])].map((one) => one.WeightedCapacity);
  return {
    name,
    min,
    max,
    desired,
    isWeighted: Boolean(countsUnits) || weights.some((weight) => weight && Number(weight) !== 1),
    zones: group.AvailabilityZones ?? [],
    suspended: (group.SuspendedProcesses ?? []).flatMap(({ ProcessName }) => ProcessName ?? []),
    instances: (group.Instances ?? []).map((instance) => ({
      id: instance.InstanceId ?? '',
      zone: instance.AvailabilityZone ?? '',
      state: instance.LifecycleState ?? 'Unknown',
      isHealthy: instance.HealthStatus?.toLowerCase() === 'healthy',
      isProtected: instance.ProtectedFromScaleIn !== false,
      weight: instance.WeightedCapacity ? Number(instance.WeightedCapacity) : undefined,
      privateIp: machines.get(instance.InstanceId)?.PrivateIpAddress,
      launchedAt: machines.get(instance.InstanceId)?.LaunchTime?.getTime(),
    })),
  };
}

const STATUSES: Record<string, Activity['status']> = {
  Successful: 'succeeded',
  Failed: 'failed',
  Cancelled: 'failed',
};

const activityOf = (activity: AwsActivity): Activity => ({
  startedAt: activity.StartTime?.getTime() ?? 0,
  status: STATUSES[activity.StatusCode ?? ''] ?? 'running',
  isRebalance: /balanc\w+ (the group's|instances in) zones/.test(activity.Cause ?? ''),
  text: activity.StatusMessage || activity.Description || '',
});

/** Only a status below 500 shows that AWS has not acted. */
async function asking<T>(call: Promise<T>): Promise<T> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof GroupsError || isBug(error)) throw error;
    const status = (error as { $metadata?: { httpStatusCode?: number } }).$metadata?.httpStatusCode;
    const isRefusal = status !== undefined && status >= 400 && status < 500;
    throw new GroupsError(describeAwsError(error as Error), isRefusal);
  }
}
