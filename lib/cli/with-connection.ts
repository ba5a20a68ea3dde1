import type { Config } from '../config/config.js';
import { openNetwork } from '../network/network.js';
import type { Connection } from '../pass/context.js';
import { connect } from '../pass/wiring.js';

/** Opens the network for the length of `use`. */
export async function withConnection<Result>(
  config: Config,
  use: (connection: Connection) => Promise<Result>,
): Promise<Result> {
  const network = openNetwork();
  try {
    return await use(connect(config, network.send));
  } finally {
    await network.close();
  }
}
