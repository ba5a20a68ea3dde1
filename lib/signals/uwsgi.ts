import * as z from 'zod';
import type { Sample } from './reading.js';

const statsSchema = z.object({
  workers: z.array(
    z.object({ status: z.string(), cores: z.array(z.object({ in_request: z.number().optional() })).optional() }),
  ),
});

/**
 * The busy share of a uWSGI's workers, or of their threads where it lists several.
 * A `cheap` worker is spare capacity that starts on demand. A paused one is no capacity at all.
 */
export function uwsgiValue(body: unknown): Sample {
  const stats = statsSchema.safeParse(body);
  if (!stats.success) return { missing: 'reply is not uWSGI statistics' };

  let slots = 0;
  let busy = 0;
  for (const { status, cores = [] } of stats.data.workers) {
    if (status === 'pause') continue;
    const threads = Math.max(1, cores.length);
    slots += threads;
    if (status.startsWith('sig')) busy += threads;
    else if (status === 'busy') busy += Math.max(1, cores.filter((core) => core.in_request).length);
  }
  return slots > 0 ? { value: busy / slots } : { missing: 'uWSGI has no worker that can serve' };
}
