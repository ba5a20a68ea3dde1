import { type CommandUnknownOpts, Option } from '@commander-js/extra-typings';
import { UsageError } from '../base/errors.js';
import type { Config, Variables } from '../config/config.js';
import { readCheckedConfig, SIGNAL_VARIABLES } from '../signals/registry.js';
import { settleAwsVariables } from './aws-variables.js';
import type { Shell } from './shell.js';

type Flag = [flags: string, variable: string, help: string];

/** Each variable has a flag, which wins over it. */
const FLAGS: Flag[] = [
  ['--stage <name>', 'PACER_STAGE', 'work on the deployed stack pacer-NAME, through AWS alone'],
  ['--region <name>', 'AWS_REGION', 'the region of the stack or the table'],
  ['--aws-profile <name>', 'AWS_PROFILE', 'the AWS profile to use'],
  ['--marathon-url <urls>', 'MARATHON_URL', 'Marathon; may hold user:password@'],
  ['--mesos-url <urls>', 'MESOS_URL', 'masters, or zk://hosts/path; default: ask Marathon'],
  ['--dcos-url <url>', 'DCOS_URL', 'instead of both: DC/OS Admin Router'],
  [
    '--credentials <json or id>',
    'PACER_CREDENTIALS',
    'logins and CA, or the secret that holds them',
  ],
  ...SIGNAL_VARIABLES.map(({ flag, name, help }): Flag => [flag, name, help]),
  ['--webhook-url <url>', 'PACER_WEBHOOK_URL', 'where to post scalings and new trouble'],
  ['--notify <all|trouble>', 'PACER_NOTIFY', 'what the webhooks hear of; default all'],
  ['--table <name>', 'PACER_TABLE', "the cluster's DynamoDB table"],
  ['--state-dir <dir>', 'PACER_STATE_DIR', "without a table: the embedded store's folder"],
  ['--interval <duration>', 'PACER_INTERVAL', 'time between passes; default 1m'],
  ['--shadow', 'PACER_SHADOW', 'decide and record, but scale nothing'],
  ['--check-room <true|false>', 'PACER_CHECK_ROOM', 'order only what can fit; default true'],
  ['--agent-groups <names>', 'PACER_AGENT_GROUPS', 'the Auto Scaling groups that the pool sizes'],
  ['--agent-scaling <mode>', 'PACER_AGENT_SCALING', 'shadow, grow or all; default shadow'],
  ['--max-deployments <count>', 'PACER_MAX_DEPLOYMENTS', "Pacer's deployments at once; default 50"],
  [
    '--disable-task-resource-collection',
    'PACER_DISABLE_TASK_RESOURCE_COLLECTION',
    'ask no agent for task statistics',
  ],
];

export function addConnectionFlags(program: CommandUnknownOpts, { env }: Shell): void {
  for (const [flags, variable, help] of FLAGS) {
    program.addOption(new Option(flags, `${help} [${variable}]`));
  }
  program.hook('preAction', (_, command) => settleAwsVariables(env, command.optsWithGlobals()));
}

/**
 * A stack has its own cluster, table and options. These only say how to reach it, and how often.
 */
const GO_WITH_STAGE = ['PACER_STAGE', 'AWS_REGION', 'AWS_PROFILE', 'PACER_INTERVAL'];

export function configOf(
  { env }: Shell,
  command: CommandUnknownOpts,
  defaults: Variables = {},
): Config {
  const given = command.optsWithGlobals();
  const fromFlags: Variables = {};
  for (const [flags, variable] of FLAGS) {
    const value = given[new Option(flags).attributeName()];
    if (value !== undefined) fromFlags[variable] = String(value);
  }
  // An empty stage, as from an unset shell variable, must not fall back to another cluster.
  if (fromFlags.PACER_STAGE?.trim() === '') {
    throw new UsageError('--stage needs a name, such as prod');
  }

  const variables = { ...defaults, ...env, ...fromFlags };
  if (!variables.PACER_STAGE?.trim()) return readCheckedConfig(variables);
  refuseBesideStage(fromFlags, env);
  return readCheckedConfig(
    Object.fromEntries(GO_WITH_STAGE.map((name) => [name, variables[name]])),
  );
}

function refuseBesideStage(fromFlags: Variables, env: Variables): void {
  const stage = fromFlags.PACER_STAGE ? '--stage' : 'PACER_STAGE';
  const [flags] =
    FLAGS.find(([, name]) => name in fromFlags && !GO_WITH_STAGE.includes(name)) ?? [];
  const isAmbiguous = !fromFlags.PACER_STAGE && env.PACER_TABLE;
  const other = flags?.split(' ')[0] ?? (isAmbiguous && 'PACER_TABLE');
  if (!other) return;
  throw new UsageError(
    `${other} can't be used with ${stage}, since the stack has its own table, cluster and options: leave one out`,
  );
}
