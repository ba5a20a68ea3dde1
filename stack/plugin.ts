/** Checks a deploy and says where it goes, and adds to the template what the operator asked for. */

import { messageOf, UsageError } from '../lib/base/errors.js';
import { readConfig } from '../lib/config/config.js';
import { SIGNAL_VARIABLES } from '../lib/signals/registry.js';
import { Buckets } from './buckets.js';
import { checkTarget, type TargetFlags } from './check-target.js';
import { checkFiles, checkSpelling, checkValues } from './check-variables.js';
import { explainSkippedChecks } from './checkov.js';
import { applyRequirements, checkKeyRegion, requirementsOf } from './company.js';
import {
  type Definitions,
  hasMonitor,
  removeMonitor,
  routeAlarms,
  subscriberWarnings,
} from './monitoring.js';
import {
  checkParameterNames,
  givenAsFlags,
  keyArn,
  list,
  type ParameterFlags,
  type Parameters,
  parseParameter,
  readParameters,
  variableFor,
} from './parameters.js';
import { allowSecret, allowVpc } from './policies.js';
import { allowGroups, hasPool, poolIn, removePool } from './pool.js';
import type { Template } from './template.js';

/** The parts of the framework that this plugin uses. */
type Serverless = {
  classes: { Error: new (message: string) => Error };
  processedInput: { commands: string[] };
  configurationInput: { params: { default: Parameters } };
  service: Definitions & {
    service: string;
    custom: { variables: Record<string, string[]>; signalVariablesGoTo: string[] };
    functions: Record<string, { environment?: object }>;
    provider: { compiledCloudFormationTemplate: Template; deploymentBucket?: string };
  };
  getProvider(name: 'aws'): {
    getStage(): string;
    getRegion(): string;
    getAccountId(): Promise<string>;
    getAwsSdkV3Config(): Promise<object>;
    getDeploymentPrefix(): string;
    naming: { getStackName(): string };
  };
};
type Log = { notice(text: string): void; warning(text: string): void };
type Flags = TargetFlags & ParameterFlags & { force?: boolean };

/** Other commands, such as `invoke` and `remove`, need no variables. */
const CHECKED_COMMANDS = ['package', 'deploy', 'deploy function'];

const POOL_MODES = {
  shadow: 'only watch',
  grow: 'add machines to',
  all: 'add and END machines of',
};

export default class PacerPlugin {
  readonly hooks = {
    initialize: () => this.prepare().catch(this.explain),
    'after:aws:package:finalize:mergeCustomProviderResources': () => this.completeTemplate(),
    'after:package:finalize': () => this.announcePackage(),
    'before:aws:deploy:deploy:createStack': () => this.announceDeploy(),
    'before:aws:deploy:deploy:checkForChanges': () => this.prepareBuckets(),
    'after:deploy:finalize': () => this.emptyOldBucket(),
  };

  /** Noted at the start, because the framework later fills in the default as if it were a flag. */
  private stageWasGiven = false;
  /** The stack's own bucket, while `deploymentBucket` takes its place. */
  private oldBucket?: string;

  constructor(
    private readonly serverless: Serverless,
    private readonly flags: Flags,
    private readonly tools: { log: Log },
  ) {}

  private get aws(): ReturnType<Serverless['getProvider']> {
    return this.serverless.getProvider('aws');
  }

  private get command(): string {
    return this.serverless.processedInput.commands.join(' ');
  }

  private get parameters(): Parameters {
    return readParameters(this.serverless.configurationInput.params.default, this.flags);
  }

  private get credentialsKeys(): string[] {
    const keysIn = (text: string): string[] => (text === '*' ? [text] : list(text).map(keyArn));
    return parseParameter(this.parameters, 'credentialsKey', keysIn) ?? [];
  }

  /** Settles which functions there are, and gives each those of its variables that are set. */
  private async prepare(): Promise<void> {
    if (!hasMonitor(this.parameters)) removeMonitor(this.serverless.service);
    if (!hasPool(process.env)) removePool(this.serverless.service);
    this.stageWasGiven = Boolean(this.flags.stage);
    const { custom, functions } = this.serverless.service;
    const usedBy = {
      ...Object.fromEntries(SIGNAL_VARIABLES.map(({ name }) => [name, custom.signalVariablesGoTo])),
      ...custom.variables,
    };
    const names = Object.keys(usedBy);
    const values = names.flatMap((name) => {
      const value = process.env[name];
      return value ? [[name, value] as const] : [];
    });
    for (const [functionName, definition] of Object.entries(functions)) {
      const own = values.filter(([name]) => usedBy[name]?.includes(functionName));
      definition.environment = { ...Object.fromEntries(own), ...definition.environment };
    }
    if (CHECKED_COMMANDS.includes(this.command)) {
      await this.check(names, Object.fromEntries(values));
    }
  }

  private async check(names: string[], values: Record<string, string>): Promise<void> {
    const [stage, region] = [this.aws.getStage(), this.aws.getRegion()];
    const known = [...names, ...Object.keys(this.parameters).map(variableFor)];
    checkParameterNames(Object.keys(this.parameters), this.flags);
    checkSpelling(known);
    checkFiles(stage, known, [...givenAsFlags(this.flags).keys()].map(variableFor));
    checkValues(values);
    await checkTarget(stage, region, this.flags);
    checkKeyRegion(requirementsOf(this.parameters), region);
  }

  private completeTemplate(): void {
    const { compiledCloudFormationTemplate: template } = this.serverless.service.provider;
    try {
      routeAlarms(template, this.parameters, this.aws.getRegion());
      allowSecret(template, process.env.PACER_CREDENTIALS ?? '', this.credentialsKeys);
      allowGroups(template);
      if (this.parameters.subnets) allowVpc(template);
      applyRequirements(template, requirementsOf(this.parameters));
      explainSkippedChecks(template, this.parameters);
    } catch (error) {
      this.explain(error);
    }
    for (const warning of subscriberWarnings(template)) this.tools.log.warning(warning);
  }

  /** Packaging calls no AWS API, so it can't know the account. */
  private announcePackage(): void {
    if (this.command === 'package') this.tools.log.notice(`Packaged ${this.describeTarget()}`);
  }

  private async announceDeploy(): Promise<void> {
    const account = await this.aws.getAccountId();
    this.tools.log.notice(`Deploying to account ${account}, ${this.describeTarget()}`);
  }

  private async buckets(): Promise<Buckets> {
    const { aws } = this;
    const prefix = `${aws.getDeploymentPrefix()}/${this.serverless.service.service}/${aws.getStage()}/`;
    return new Buckets(await aws.getAwsSdkV3Config(), aws.naming.getStackName(), prefix);
  }

  private async prepareBuckets(): Promise<void> {
    const { deploymentBucket: named, compiledCloudFormationTemplate: template } =
      this.serverless.service.provider;
    const buckets = await this.buckets();
    const [inUse, own] = await Promise.all([buckets.inUse(), buckets.own()]);
    // The framework looks for changes since its last upload to a bucket, which may not be what runs.
    if (inUse !== (named ?? own)) this.flags.force = true;
    if (!named && !own) await buckets.addOwn(template);
    if (named && own && (await buckets.keepIfNotEmpty(own, template)) && own !== named) {
      this.oldBucket = own;
    }
  }

  /** The stack is up to date by now, so a failure here does not fail the deploy. */
  private async emptyOldBucket(): Promise<void> {
    const { oldBucket, tools } = this;
    if (!oldBucket) return;
    try {
      await (await this.buckets()).deleteDeploysIn(oldBucket);
      tools.log.notice(
        `Deleted the deploys in ${oldBucket}. The next deploy removes it, if empty.`,
      );
    } catch (error) {
      tools.log.warning(`Could not empty the old bucket ${oldBucket}: ${messageOf(error)}`);
    }
  }

  /** The mode comes from the template, because `deploy --package` may run in another shell. */
  private describeTarget(): string {
    const template = this.serverless.service.provider.compiledCloudFormationTemplate;
    const variables = template.Resources.CollectLambdaFunction?.Properties.Environment?.Variables;
    const mode = readConfig({ PACER_SHADOW: variables?.PACER_SHADOW }).shadow
      ? 'in shadow: it will scale nothing'
      : 'LIVE: it will scale apps';
    const stage = `${this.aws.getStage()}${this.stageWasGiven ? '' : ' (no --stage was given)'}`;
    const pool = poolIn(template);
    const machines = pool
      ? `. The pool will ${POOL_MODES[pool.mode]} ${pool.groups.join(', ')}`
      : '';
    return `stage ${stage}, region ${this.aws.getRegion()}, ${mode}${machines}`;
  }

  /** The framework prints a stack for any error but its own. */
  private readonly explain = (error: unknown): never => {
    throw error instanceof UsageError ? new this.serverless.classes.Error(error.message) : error;
  };
}
