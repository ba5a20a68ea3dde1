import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { letGoOfClosedFiles } from '../../lib/store/sqlite/database.js';
import { HTTP_APP, startCluster } from '../support/cluster.js';
export const item = { pk: 'a', sk: 'b', format: 1, body: '1' };
export const databaseFiles = (dir) =>
  readdirSync(dir).filter((name) => name.startsWith('pacer.db'));

/** A cluster with an overloaded app that is paused in the store. */
export async function pausedApp() {
  const cluster = await startCluster();
  await cluster.addApp('/web', HTTP_APP, { http: 0.97 });
  const dir = cluster.env.PACER_STATE_DIR;
  // A command's process would end, and its connection with it.
  const pause = () => cluster.pacer('pause /web').finally(letGoOfClosedFiles);
  return { cluster, dir, file: join(dir, 'pacer.db'), pause };
}
