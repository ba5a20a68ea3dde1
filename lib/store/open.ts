import { hash } from 'node:crypto';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { UsageError } from '../base/errors.js';
import { type Config, marathonAddresses } from '../config/config.js';
import { describeAddress } from '../http/address.js';
import type { Access, Store, Tell } from './store.js';

/** The named table, else the embedded store. A command loads the driver of only the one that it uses. */
export async function openStore(config: Config, access: Access, tell?: Tell): Promise<Store> {
  if (config.table) return new (await import('./dynamo.js')).DynamoStore(config.table);
  return (await import('./sqlite/sqlite.js')).SqliteStore.open(stateDirOf(config), access, tell);
}

function stateDirOf(config: Config): string {
  if (config.stateDir) return resolve(config.stateDir);
  if (!config.marathon && !config.dcos) {
    throw new UsageError(
      'no cluster named: set PACER_TABLE or PACER_STAGE for a deployed Pacer, or MARATHON_URL or PACER_STATE_DIR for a local one',
    );
  }
  const cluster = marathonAddresses(config).map(describeAddress).sort().join(',');
  const readable = cluster
    .replace(/^\w+:\/\//, '')
    .replace(/[^\w.-]+/g, '-')
    .slice(0, 24);
  // Where env-paths puts logs is the XDG state folder.
  return join(
    envPaths('pacer', { suffix: '' })[process.platform === 'linux' ? 'log' : 'data'],
    `${readable}-${hash('sha1', cluster).slice(0, 8)}`,
  );
}
