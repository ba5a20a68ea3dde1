import { systemClock } from '../base/clock.js';
import { UsageError } from '../base/errors.js';
import type { Connection } from '../cluster/cluster.js';
import type { CollectContext } from '../collect/context.js';
import { type Config, marathonAddresses } from '../config/config.js';
import type { Ask } from '../operate/questions.js';
import type { Editing } from '../operate/session.js';
import type { Access } from '../store/store.js';

/** Opens the network for the length of `use`. This loads nothing of the store or the AWS SDK. */
export async function withConnection<Result>(
  config: Config,
  use: (connection: Connection) => Promise<Result>,
): Promise<Result> {
  const { openNetwork } = await import('../http/network.js');
  const { Cluster } = await import('../cluster/cluster.js');
  const network = openNetwork();
  try {
    const cluster = new Cluster(config, network.send, systemClock);
    return await use({ config, clock: systemClock, send: network.send, cluster });
  } finally {
    await network.close();
  }
}

async function withStore<Result>(
  connection: Connection,
  access: Access,
  use: (context: CollectContext) => Promise<Result>,
): Promise<Result> {
  const { openStore } = await import('../store/open.js');
  const { inProcess } = await import('../collect/context.js');
  const store = await openStore(connection.config, access);
  try {
    return await use(inProcess(connection, store));
  } finally {
    await store.close();
  }
}

/**
 * Opens the network and the store for the length of `use`. With a stage, that is the stack's table.
 */
export async function withContext<Result>(
  config: Config,
  access: Access,
  use: (context: CollectContext & Editing) => Promise<Result>,
): Promise<Result> {
  const { stage } = config;
  const table = stage ? await (await import('./stage.js')).tableOf(stage) : config.table;
  return withConnection({ ...config, table }, (connection) => {
    const listApps: Editing['listApps'] = async () => (await askingFor(connection))('apps', {});
    return withStore(connection, access, (context) => use({ ...context, listApps }));
  });
}

/** Lets `use` ask about the cluster: from here, or with a stage through the `inspect` function. */
export const withQuestions = <Result>(
  config: Config,
  use: (ask: Ask) => Promise<Result>,
): Promise<Result> =>
  withConnection(config, async (connection) => use(await askingFor(connection)));

async function askingFor(connection: Connection): Promise<Ask> {
  const { stage } = connection.config;
  if (stage) return (await import('./stage.js')).askingInspect(stage);
  const { answering } = await import('../operate/questions.js');
  return answering({ ...connection, withStore: (use) => withStore(connection, 'read', use) });
}

/** Throws unless passes can run from here. It comes before a store is created for nothing. */
export function checkCanScale(config: Config, instead: string): void {
  if (config.stage) throw new UsageError(`a stage is scaled by its own schedule: ${instead}`);
  marathonAddresses(config);
}
