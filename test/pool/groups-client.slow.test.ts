import {
  AutoScalingClient,
  CreateAutoScalingGroupCommand,
  SetInstanceProtectionCommand,
  SuspendProcessesCommand,
} from '@aws-sdk/client-auto-scaling';
import { CreateLaunchTemplateCommand, EC2Client } from '@aws-sdk/client-ec2';
import { expect, it, onTestFinished, vi } from 'vitest';
import { openGroups } from '../../lib/pool/open-groups.js';
import { useMoto } from '../support/moto.js';
import { describeWith } from '../support/needs.js';

const soon = () => Date.now() + 60_000;

describeWith(['moto_server'], 'the groups, on moto', () => {
  const endpoint = useMoto();

  async function createGroup(name, fieldsFor) {
    vi.stubEnv('AWS_ENDPOINT_URL', endpoint());
    onTestFinished(() => void vi.unstubAllEnvs());
    const LaunchTemplateData = { ImageId: 'ami-12c6146b', InstanceType: 'm5.large' };
    await new EC2Client().send(
      new CreateLaunchTemplateCommand({ LaunchTemplateName: name, LaunchTemplateData }),
    );
    const aws = new AutoScalingClient();
    await aws.send(
      new CreateAutoScalingGroupCommand({
        AutoScalingGroupName: name,
        MinSize: 1,
        MaxSize: 9,
        DesiredCapacity: 2,
        AvailabilityZones: ['us-east-1a'],
        ...fieldsFor({ LaunchTemplateName: name, Version: '1' }),
      }),
    );
    return aws;
  }

  it('are read, grown, and shrunk by the named machine', async () => {
    const aws = await createGroup('agents', (LaunchTemplate) => ({ LaunchTemplate }));
    const ofGroup = { AutoScalingGroupName: 'agents' };
    await aws.send(new SuspendProcessesCommand({ ...ofGroup, ScalingProcesses: ['AZRebalance'] }));
    const groups = openGroups();
    const look = async () => (await groups.describe(['agents'], soon()))[0];

    await groups.setDesired('agents', 3, soon());
    const grown = await look();
    expect(grown).toMatchObject({
      min: 1,
      max: 9,
      desired: 3,
      isWeighted: false,
      zones: ['us-east-1a'],
      suspended: ['AZRebalance'],
      instances: Array(3).fill({
        zone: 'us-east-1a',
        state: 'InService',
        isHealthy: true,
        isProtected: false,
        privateIp: expect.stringMatching(/^[\d.]+$/),
        launchedAt: expect.closeTo(Date.now(), -6),
      }),
    });

    const [first, second, third] = grown.instances.map(({ id }) => id);
    const protection = { ...ofGroup, InstanceIds: [third], ProtectedFromScaleIn: true };
    await aws.send(new SetInstanceProtectionCommand(protection));
    await groups.terminate(second, soon());
    expect(await look()).toMatchObject({
      desired: 2,
      instances: [{ id: first }, { id: third, isProtected: true }],
    });
    await expect(groups.describe(['agent'], soon())).rejects.toThrow('no Auto Scaling group agent');
  });

  it('show that their sizes count weights', async () => {
    await createGroup('mixed', (LaunchTemplateSpecification) => ({
      MixedInstancesPolicy: {
        LaunchTemplate: {
          LaunchTemplateSpecification,
          Overrides: [{ InstanceType: 'm5.xlarge', WeightedCapacity: '2' }],
        },
      },
    }));
    expect(await openGroups().describe(['mixed'], soon())).toMatchObject([{ isWeighted: true }]);
  });
});
