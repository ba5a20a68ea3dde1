import { probeTask } from '../../lib/collect/probe.js';
import { network } from '../support/pass.js';
import { serve } from '../support/servers.js';

export async function probe(answer, field = 'utilization', time = 20_000) {
  const { url } = await serve(() => answer);
  return probeTask(
    network(),
    { signal: 'http', origin: url, path: '/status', field },
    Date.now() + time,
  );
}
