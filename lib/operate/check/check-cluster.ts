import { MINUTE } from '../../base/clock.js';
import { messageOf } from '../../base/errors.js';
import { plural } from '../../base/text.js';
import { isReadable, type ListedApp } from '../../cluster/app.js';
import type { Connection } from '../../cluster/cluster.js';
import { isAPod } from '../../cluster/pods.js';
import { type ManagedApp, selectManagedApps } from '../../collect/managed-apps.js';
import { measureExternalSignals } from '../../collect/measure-external.js';
import { NO_ADDRESS } from '../../collect/measure-probed.js';
import { probeTask } from '../../collect/probe.js';
import { readEndpoints } from '../../collect/read.js';
import { loadCredentials } from '../../config/secrets.js';
import { type AppReport, whyText } from '../../decision/report.js';
import { lacksLeader } from '../../http/service.js';
import { readAgents } from '../../monitor/agents.js';
import { openGroups } from '../../pool/open-groups.js';
import { isPacerLabel } from '../../settings/entry.js';
import { findDoubts, statefulWarning } from '../../settings/fit.js';
import { StoredSettings } from '../../settings/stored.js';
import { hasValue } from '../../signals/reading.js';
import { EXTERNAL_SIGNALS, PROBED_SIGNALS, uses } from '../../signals/registry.js';
import type { Context } from '../../store/table.js';
import { openSession } from '../session.js';
import type { Check } from './check.js';
import { checkPool, describeSize } from './check-pool.js';
import { checkStoredItems } from './check-store.js';

const FIXES = {
  credentials:
    'Correct PACER_CREDENTIALS, and let this AWS identity read the secret that it names.',
  table: "Set PACER_TABLE to the stack's TableName output, and use its AWS region and account.",
  Marathon:
    'Check MARATHON_URL or DCOS_URL, the login in PACER_CREDENTIALS, and the route to that port.',
  master:
    'Set MESOS_URL to the masters or to zk://hosts/path, and open port 5050. A 401 needs "mesos" in PACER_CREDENTIALS.',
  agents:
    'Open the agents\' port (5051) to Pacer. A 401 or 403 needs "agent" in PACER_CREDENTIALS, and an ACL for /monitor/statistics.',
  'task ports':
    "Open the agents' task ports to Pacer, and check the app's port, path and field settings.",
  groups:
    'Check PACER_AGENT_GROUPS and the AWS region, the route to Auto Scaling and EC2, and that this AWS identity may describe groups, their activities and instances.',
  'outside signals': 'Check the settings and variables of those signals.',
};

const FOLDER_FIX = 'Do what the message says, or check PACER_STATE_DIR and who may write to it.';

const NO_LEADER_FIX =
  'Wait for the election, which takes seconds. If it lasts, check that the instances run and can reach ZooKeeper.';

const TIME_PER_CHECK = MINUTE / 3;
const TASKS_PER_APP = 3;

/** What a first deploy gets wrong, as seen from where this runs. Writes nothing. */
export async function checkCluster(
  connection: Connection,
  withStore: <Result>(use: (context: Context) => Promise<Result>) => Promise<Result>,
): Promise<Check[]> {
  const { config, cluster, clock } = connection;
  const soon = (): number => clock.now() + TIME_PER_CHECK;
  const checks: Check[] = [];

  /** `run` gives a value and words for it, or throws. */
  async function check<Value>(
    name: keyof typeof FIXES,
    run: () => Promise<[Value, string]>,
    fix = (): string => FIXES[name],
  ): Promise<Value | undefined> {
    try {
      const [value, detail] = await run();
      checks.push({ name, level: 'ok', detail });
      return value;
    } catch (error) {
      const advice = lacksLeader(error) ? NO_LEADER_FIX : fix();
      checks.push({ name, level: 'fault', detail: messageOf(error), fix: advice });
      return undefined;
    }
  }

  const credentials = await check('credentials', async () => {
    const parts = Object.entries(await loadCredentials(config.credentials, soon())).flatMap(
      ([part, given]) => (given ? [part] : []),
    );
    return [
      parts,
      parts.length > 0 ? `read, with ${parts.join(', ')}` : 'PACER_CREDENTIALS is not set',
    ];
  });
  const { stored, findings = [] } =
    (await check(
      'table',
      () =>
        withStore(async (context) => {
          const session = await openSession(context);
          const found = { stored: session.stored, findings: await checkStoredItems(session) };
          return [found, `${context.store.description} can be read`];
        }),
      () => (config.table ? FIXES.table : FOLDER_FIX),
    )) ?? {};
  checks.push(...findings);
  if (!credentials) return checks;

  const apps = await check('Marathon', async () => {
    const listed = await cluster.marathon().listApps(soon());
    return [listed, `lists ${plural(listed.length, 'app')}`];
  });
  const agents = await check('master', async () => {
    const listed = await (await cluster.master(soon())).agents(soon());
    return [listed, `lists ${plural(listed.length, 'agent')}`];
  });
  if (agents) {
    await check('agents', async () => {
      const faults = config.collectionDisabled
        ? (await readAgents(cluster, agents, soon())).map(({ error }) => error)
        : (
            await readEndpoints(connection, {
              agents: agents.map((agent) => ({ agent, taskIds: [] })),
              probes: [],
              deadline: soon(),
            })
          ).agents.map((result) => ('fault' in result ? result.fault : undefined));
      return [true, allAnswer(faults, 'agent')];
    });
  }
  if (config.agentGroups.length > 0) {
    const groups = await check('groups', async () => {
      const found = await openGroups().describe(config.agentGroups, soon());
      return [found, found.map(describeSize).join('; ')];
    });
    if (groups && agents) checks.push(...(await checkPool(connection, groups, soon())));
  }
  if (!apps) return checks;

  const { managed, failed, held } = selectManagedApps(
    apps,
    stored ?? new StoredSettings(),
    config,
    clock.now(),
  );
  await check('task ports', async () => [
    true,
    allAnswer(await probeFaults(connection, managed, soon()), 'probed task'),
  ]);
  const failing = new Set<string>();
  const advice = (): string =>
    EXTERNAL_SIGNALS.filter(({ name }) => failing.has(name))
      .map(({ name, checkAdvice }) => `For ${name}: ${checkAdvice}`)
      .join(' ') || FIXES['outside signals'];
  await check(
    'outside signals',
    async () => {
      const readingsOf = await measureExternalSignals(connection, managed, {
        deadline: soon(),
        dryRun: true,
        snapshots: new Map(),
      });
      const faults = managed.flatMap((one) =>
        readingsOf(one).map(({ name, gap }) => {
          if (gap?.kind !== 'no-data') return undefined;
          failing.add(name);
          return `${one.app.id}: ${gap.why}`;
        }),
      );
      return [true, allAnswer(faults, 'signal')];
    },
    advice,
  );
  return [
    ...checks,
    ...settingsChecks(apps, managed, failed, stored),
    ...settingsWarnings(managed, held),
    ...(await podChecks(connection, stored, soon())),
  ];
}

function settingsWarnings(managed: readonly ManagedApp[], held: readonly AppReport[]): Check[] {
  return [
    ...managed.flatMap(({ app, entries }) =>
      findDoubts(Object.values(entries)).map(({ message }) => `${app.id}: ${message}`),
    ),
    ...managed.flatMap((one) => {
      const warning = statefulWarning(one, one.app);
      return warning ? `${one.app.id} ${warning}` : [];
    }),
    ...held.map((app) => `${app.id}: ${whyText(app)}`),
  ].map((detail) => ({ name: 'settings', level: 'warning', detail }));
}

function allAnswer(results: readonly (string | undefined)[], noun: string): string {
  const faults = results.filter(Boolean);
  if (faults.length > 0) {
    throw new Error(
      `${faults.length} of ${plural(results.length, noun)} gave nothing: ${faults.slice(0, 3).join('; ')}`,
    );
  }
  return results.length > 0
    ? `${plural(results.length, noun)} answered`
    : 'no managed app needs any';
}

function probeFaults(
  { send }: Connection,
  managed: readonly ManagedApp[],
  deadline: number,
): Promise<(string | undefined)[]> {
  const probes = managed.flatMap((one) =>
    PROBED_SIGNALS.filter((signal) => uses(one.settings, signal)).flatMap((signal) =>
      one.warm
        .slice(0, TASKS_PER_APP)
        .map((task) => ({ id: one.app.id, probe: signal.probeFor(one, task) })),
    ),
  );
  return Promise.all(
    probes.map(async ({ id, probe }) => {
      if (!probe) return `${id}: ${NO_ADDRESS.missing}`;
      const result = await probeTask(send, probe, deadline);
      return hasValue(result)
        ? undefined
        : `${id} at ${probe.origin}: ${'missing' in result ? result.missing : 'timed out'}`;
    }),
  );
}

function settingsChecks(
  apps: readonly ListedApp[],
  managed: readonly ManagedApp[],
  failed: readonly AppReport[],
  stored: StoredSettings | undefined,
): Check[] {
  const name = 'settings';
  if (failed.length > 0) {
    return failed.map((app) => ({ name, level: 'fault', detail: `${app.id}: ${whyText(app)}` }));
  }
  if (managed.length === 0) {
    const fix = apps.some(({ id }) => stored?.leaveOf(id)?.hasLeft)
      ? 'Apps were handed back. "pacer leave APP --undo" manages one again.'
      : 'Label one with PACER_MAX, or run pacer export --all.';
    return [{ name, level: 'warning', detail: 'no app is managed', fix }];
  }
  const detail = `${managed.length} of ${plural(apps.filter(isReadable).length, 'app')} managed`;
  return [{ name, level: 'ok', detail }];
}

async function podChecks(
  { cluster }: Connection,
  stored: StoredSettings | undefined,
  deadline: number,
): Promise<Check[]> {
  const kind = { name: 'pods', level: 'warning' } as const;
  const hasSettings = (id: string): boolean => Object.keys(stored?.get(id).values ?? {}).length > 0;
  try {
    const pods = await cluster.marathon().listPods(deadline);
    const warnings = pods
      .filter(({ id, labels }) => hasSettings(id) || Object.keys(labels).some(isPacerLabel))
      .map(({ id }) => ({
        ...kind,
        detail: isAPod(id),
        fix: 'Remove its PACER_ labels and stored settings, or run it as an app.',
      }));
    if (warnings.length > 0 || pods.length === 0) return warnings;
    const detail = `${plural(pods.length, 'pod')}, which Pacer does not scale`;
    return [{ ...kind, level: 'ok', detail }];
  } catch (error) {
    return [{ ...kind, detail: `not checked: ${messageOf(error)}` }];
  }
}
