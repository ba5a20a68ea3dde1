const REASONS = [
  'UnfulfilledRole',
  'UnfulfilledConstraint',
  'NoCorrespondingReservationFound',
  'AgentMaintenance',
  'InsufficientCpus',
  'InsufficientMemory',
  'InsufficientDisk',
  'InsufficientGpus',
  'InsufficientPorts',
  'DeclinedScarceResources',
];

const v1_4 = {
  marathon: '1.4.13',
  mesos: '1.4.3',
  /** Fields of an app that came later. raml/AppConversion.scala */
  unknownFields: ['resourceLimits', 'executorResources', 'role', 'networks', 'check'],
  /** Whether an instance exists before it has an agent. core/instance/Instance.scala */
  schedulesInstances: false,
  /** --max_running_deployments, in core/group/GroupManagerConfig.scala */
  maxDeployments: Infinity,
  /** api/LeaderProxyFilter.scala */
  leaderlessStatus: 503,
  /** Why an offer is declined, in the order of the tests. mesos/NoOfferMatchReason.scala */
  reasons: REASONS.filter((reason) => !/Maintenance|Scarce/.test(reason)),
  /** Whether apps and groups have roles. state/Group.scala */
  hasRoles: false,
  /** Mesos 1.9 brought draining and quota limits. master/readonly_handler.cpp */
  hasDraining: false,
  /** Whether GROUP_BY gives each of its groups a quota. mesos/Constraints.scala */
  hasGroupQuotas: false,
  /** Whether stopping tasks by name keeps each group's enforceRole. state/RootGroup.scala */
  keepsEnforceRole: false,
};

const v1_7 = {
  ...v1_4,
  marathon: '1.7.236',
  mesos: '1.7.3',
  unknownFields: ['resourceLimits', 'role', 'check'],
  maxDeployments: 100,
  leaderlessStatus: 502,
  reasons: REASONS,
};

const v1_10 = {
  ...v1_7,
  marathon: '1.10.26',
  mesos: '1.10.0',
  unknownFields: [],
  schedulesInstances: true,
  hasRoles: true,
  hasDraining: true,
};

const v1_11 = {
  ...v1_10,
  marathon: '1.11.24',
  mesos: '1.11.0',
  hasGroupQuotas: true,
  keepsEnforceRole: true,
};

/** What differs between the versions of Marathon, each with a Mesos of its time. */
export const TRAITS = { 1.4: v1_4, 1.7: v1_7, '1.10': v1_10, 1.11: v1_11 };
/** Marathon's repository has a tag for each of these. */
export const VERSIONS = ['1.4', '1.7', '1.10'];
export const ALL_VERSIONS = [...VERSIONS, '1.11'];
