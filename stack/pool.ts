/** The pool's part of the stack, which exists only with PACER_AGENT_GROUPS. See docs/agents.md. */

import { type Config, readConfig, type Variables } from '../lib/config/config.js';
import type { Definitions } from './monitoring.js';
import { allow } from './policies.js';
import { addPolicy, arnInThisAccount, type Template } from './template.js';

export const hasPool = (variables: Variables): boolean =>
  Boolean(variables.PACER_AGENT_GROUPS?.trim());

export function removePool({ functions, resources }: Definitions): void {
  delete functions.pool;
  delete resources.extensions.PoolEventsRuleSchedule1;
  for (const id of Object.keys(resources.Resources)) {
    if (id.startsWith('Pool')) delete resources.Resources[id];
  }
}

/** IAM can't limit these to a resource. */
const READS = [
  'autoscaling:DescribeAutoScalingGroups',
  'autoscaling:DescribeScalingActivities',
  'ec2:DescribeInstances',
];

const CHANGES: Record<Config['agentScaling'], string[]> = {
  shadow: [],
  grow: ['autoscaling:SetDesiredCapacity'],
  all: ['autoscaling:SetDesiredCapacity', 'autoscaling:TerminateInstanceInAutoScalingGroup'],
};

/** The groups and the mode that the template gives the function, if it has one. */
export function poolIn({
  Resources,
}: Template): { groups: string[]; mode: Config['agentScaling'] } | undefined {
  const variables = Resources.PoolLambdaFunction?.Properties.Environment?.Variables;
  if (!variables) return undefined;
  const { PACER_AGENT_GROUPS, PACER_AGENT_SCALING, PACER_SHADOW } = variables;
  const config = readConfig({ PACER_AGENT_GROUPS, PACER_AGENT_SCALING, PACER_SHADOW });
  return { groups: config.agentGroups, mode: config.shadow ? 'shadow' : config.agentScaling };
}

/** The wildcard stands for the group's id. A `$` in its name is escaped for CloudFormation and IAM. */
const groupArn = (name: string): object =>
  arnInThisAccount(
    'autoscaling',
    `autoScalingGroup:*:autoScalingGroupName/${name.split('$').join(`\${!$}`)}`,
  );

/** `inspect` reads the groups for `pacer check`. Only `pool` may change them, as far as its mode needs. */
export function allowGroups(template: Template): void {
  const { groups, mode } = poolIn(template) ?? {};
  const { PoolRole, InspectRole } = template.Resources;
  if (!groups || !mode || !PoolRole || !InspectRole) return;
  const changes = mode === 'shadow' ? [] : [allow(CHANGES[mode], groups.map(groupArn))];
  addPolicy(InspectRole, 'groups', [allow(READS, '*')]);
  addPolicy(PoolRole, 'groups', [allow(READS, '*'), ...changes]);
}
