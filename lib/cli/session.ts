import type { Config } from '../config/config.js';
import { openNetwork } from '../network/network.js';
import type { CollectContext } from '../pass/context.js';
import { connect, inProcess } from '../pass/wiring.js';
import { openStore } from '../store/open.js';

/** Opens the network and the store for the length of `use`. */
export async function withContext<Result>(
  config: Config,
  access: 'read' | 'write',
  use: (context: CollectContext) => Promise<Result>,
): Promise<Result> {
  const store = await openStore(config, access);
  const network = openNetwork();
  try {
    return await use(inProcess(connect(config, network.send), store));
  } finally {
    await Promise.all([network.close(), store.close()]);
  }
}
