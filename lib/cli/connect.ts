import { UsageError } from '../base/errors.js';
import type { Connection } from '../cluster/cluster.js';
import type { CollectContext } from '../collect/context.js';
import { type Config, marathonAddresses } from '../config/config.js';
import type { EditingWithRoom } from '../operate/edit/edit-counts.js';
import type { Ask } from '../operate/questions.js';
import type { Access } from '../store/store.js';
import type { Shell } from './shell.js';

/** Opens the network for the length of `use`. This loads nothing of the store or the AWS SDK. */
export async function withConnection<Result>(
  { clock }: Shell,
  config: Config,
  use: (connection: Connection) => Promise<Result>,
): Promise<Result> {
  const { openNetwork } = await import('../http/network.js');
  const { Cluster } = await import('../cluster/cluster.js');
  const network = openNetwork(clock);
  try {
    const cluster = new Cluster(config, network.send, clock);
    return await use({ config, clock, send: network.send, cluster });
  } finally {
    await network.close();
  }
}

async function withStore<Result>(
  shell: Shell,
  connection: Connection,
  access: Access,
  use: (context: CollectContext) => Promise<Result>,
): Promise<Result> {
  const { openStore } = await import('../store/open.js');
  const { inProcess } = await import('../collect/context.js');
  const store = await openStore(connection.config, access, shell.complain);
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
  shell: Shell,
  config: Config,
  access: Access,
  use: (context: CollectContext & EditingWithRoom) => Promise<Result>,
): Promise<Result> {
  const { stage } = config;
  const table = stage ? await (await import('./stage.js')).tableOf(stage) : config.table;
  return withConnection(shell, { ...config, table }, (connection) => {
    const asking = (): Promise<Ask> => askingFor(shell, connection);
    return withStore(shell, connection, access, (context) =>
      use({
        ...context,
        listApps: async () => (await asking())('apps', {}),
        listPodIds: async () => (await asking())('podIds', {}),
        roomFor: async (wanted) => (await asking())('room', { wanted }),
      }),
    );
  });
}

/** Lets `use` ask about the cluster: from here, or with a stage through the `inspect` function. */
export const withQuestions = <Result>(
  shell: Shell,
  config: Config,
  use: (ask: Ask) => Promise<Result>,
): Promise<Result> =>
  withConnection(shell, config, async (connection) => use(await askingFor(shell, connection)));

async function askingFor(shell: Shell, connection: Connection): Promise<Ask> {
  const { stage } = connection.config;
  if (stage) return (await import('./stage.js')).askingInspect(stage);
  const { answering } = await import('../operate/questions.js');
  return answering({
    ...connection,
    withStore: (use) => withStore(shell, connection, 'read', use),
  });
}

/** Throws unless passes can run from here. It comes before a store is created for nothing. */
export function checkCanScale(config: Config, instead: string): void {
  if (config.stage) throw new UsageError(`a stage is scaled by its own schedule: ${instead}`);
  marathonAddresses(config);
}
