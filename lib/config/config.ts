import { HOUR, MINUTE } from '../base/clock.js';
import { UsageError } from '../base/errors.js';
import { quote } from '../base/text.js';
import { BadValue, boolean, clean, count, duration, oneOf, type Parser } from '../base/values.js';
import {
  type Address,
  addressOf,
  below,
  type Endpoint,
  endpointOf,
  parseAddresses,
  parseUrl,
  withoutParameters,
} from '../http/address.js';
import { isZooKeeperUrl, parseZooKeeperUrl, type ZooKeeperUrl } from './zookeeper-url.js';

export type Variables = Record<string, string | undefined>;

export type MetricLevel = 'cluster' | 'apps' | 'agents';

export type Config = {
  marathon?: Address[];
  mesos?: Address[] | ZooKeeperUrl;
  dcos?: Address;
  /** JSON, or the id of a secret. */
  credentials?: string;
  metrics: MetricLevel[];
  webhook?: Endpoint;
  /** With `trouble`, the webhooks don't hear of ordinary scalings. */
  notify: 'all' | 'trouble';
  table?: string;
  stateDir?: string;
  /** The deployed stack that the command works on. */
  stage?: string;
  interval: number;
  shadow: boolean;
  maxDeployments: number;
  checkRoom: boolean;
  collectionDisabled: boolean;
  /** The EC2 Auto Scaling groups that the pool sizes. Without any, there is no pool. */
  agentGroups: string[];
  agentScaling: 'shadow' | 'grow' | 'all';
  /** The loss that the cluster must survive: `agent`, `none`, or the name of an attribute. */
  survive: string;
  /** The variables as they were given. Signals read their own from here. */
  variables: Variables;
};

function interval(text: string): number {
  const value = duration(text);
  if (value < 100 || value > HOUR) throw new BadValue('write a duration from 100ms to 1h');
  return value;
}

function stage(text: string): string {
  if (!/^[a-z\d-]+$/i.test(text)) {
    throw new BadValue('write the stage as you deployed it, such as prod');
  }
  return text;
}

/** The pool keeps what it knows of all its groups in one stored item. */
const MOST_GROUPS = 20;

/** A name may hold spaces, so only commas part them. An ARN may be pasted in place of a name. */
export function parseGroupNames(text: string): string[] {
  const names = text
    .split(',')
    .map((typed) => typed.trim().replace(/^arn:.*:autoScalingGroupName\//, ''))
    .filter(Boolean);
  if (names.length === 0 || names.some((name) => name.length > 255 || /[*?:\p{Cc}]/u.test(name))) {
    throw new BadValue('write the whole names of Auto Scaling groups, with commas between them');
  }
  if (names.length > MOST_GROUPS) {
    throw new BadValue(`name at most ${MOST_GROUPS} groups`);
  }
  return [...new Set(names)];
}

/** Attributes' names keep their case, as Mesos and Marathon compare them exactly. */
export function parseSurvive(text: string): string {
  if (/^(agent|none|@zone|@region)$/i.test(text)) return text.toLowerCase();
  if (/^[\w./-]{1,100}$/.test(text)) return text;
  throw new BadValue('write agent, none, @zone, @region, or the name of an attribute such as rack');
}

export const parseWebhookUrl = (text: string): Endpoint => endpointOf(parseUrl(text, 'https'));

/** A variable that a signal declares, with its flag for the command. */
export type Variable<Value> = { name: string; flag: string; help: string; parse: Parser<Value> };

/** An empty variable counts as unset. Throws a UsageError that names a wrong one. */
export function readVariable<Value>(
  variables: Variables,
  { name, parse }: Pick<Variable<Value>, 'name' | 'parse'>,
): Value | undefined {
  const text = clean(variables[name] ?? '');
  try {
    return text === '' ? undefined : parse(text);
  } catch (error) {
    if (!(error instanceof BadValue)) throw error;
    // An address may hold a password, so it is not repeated.
    const shown = name.endsWith('_URL') ? name : `${name}=${quote(text)}`;
    throw new UsageError(`${shown} is wrong: ${error.message}`);
  }
}

export function readConfig(variables: Variables): Config {
  const read = <Value>(name: string, parse: Parser<Value>): Value | undefined =>
    readVariable(variables, { name, parse });

  return {
    variables,
    marathon: read('MARATHON_URL', parseAddresses),
    mesos: read('MESOS_URL', (text) =>
      isZooKeeperUrl(text) ? parseZooKeeperUrl(text) : parseAddresses(text),
    ),
    dcos: read('DCOS_URL', (text) => addressOf(parseUrl(text, 'https'))),
    credentials: variables.PACER_CREDENTIALS?.trim() || undefined,
    metrics:
      read('PACER_METRICS', (text) =>
        text.split(/\s*,\s*/).map(oneOf('cluster', 'apps', 'agents')),
      ) ?? [],
    webhook: read('PACER_WEBHOOK_URL', parseWebhookUrl),
    notify: read('PACER_NOTIFY', oneOf('all', 'trouble')) ?? 'all',
    table: read('PACER_TABLE', String),
    stateDir: read('PACER_STATE_DIR', String),
    stage: read('PACER_STAGE', stage),
    interval: read('PACER_INTERVAL', interval) ?? MINUTE,
    shadow: read('PACER_SHADOW', boolean) ?? false,
    maxDeployments: read('PACER_MAX_DEPLOYMENTS', count(1)) ?? 50,
    checkRoom: read('PACER_CHECK_ROOM', boolean) ?? true,
    collectionDisabled: read('PACER_DISABLE_TASK_RESOURCE_COLLECTION', boolean) ?? false,
    survive: read('PACER_SURVIVE', parseSurvive) ?? 'agent',
    agentGroups: read('PACER_AGENT_GROUPS', parseGroupNames) ?? [],
    agentScaling: read('PACER_AGENT_SCALING', oneOf('shadow', 'grow', 'all')) ?? 'shadow',
  };
}

/** In a configured URL these would force every order, replace an app's definition or hide apps. */
const API_PARAMETERS = ['force', 'partialUpdate', 'embed', 'id', 'label', 'cmd'];

const withoutApiParameters = (address: Address): Address =>
  address.query ? { ...address, query: withoutParameters(address.query, API_PARAMETERS) } : address;

export function marathonAddresses(config: Config): Address[] {
  if (config.marathon) return config.marathon.map(withoutApiParameters);
  if (config.dcos) return [withoutApiParameters(below(config.dcos, '/service/marathon'))];
  throw new UsageError(
    'no Marathon to talk to: set MARATHON_URL or pass --marathon-url, such as http://marathon:8080',
  );
}
