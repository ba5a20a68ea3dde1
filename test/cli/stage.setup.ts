import { HTTP_APP, startCluster } from '../support/cluster.js';
import { serve } from '../support/servers.js';
import { startFunctions } from '../support/stack.js';
import { startLaptop } from '../support/stage.js';

export const SECRET = 's3cr3t-word';

export async function deployed() {
  const cluster = await startCluster();
  const labels = { ...HTTP_APP, HAPROXY_0_AUTH: `realm:user:${SECRET}` };
  await cluster.addApp('/web', labels, { http: 0.97, env: { PASSWORD: SECRET } });
  await cluster.addApp('/other', {}, { instances: 2 });
  const aws = await startFunctions({
    MARATHON_URL: cluster.marathon.url.replace('//', `//pacer:${SECRET}@`),
  });
  const laptop = await startLaptop(aws);
  // The laptop's own variables name another cluster, which must be left alone.
  const elsewhere = await serve(() => ({}));
  laptop.env.MARATHON_URL = laptop.env.MESOS_URL = elsewhere.url;
  return { cluster, aws, elsewhere, ...laptop };
}
