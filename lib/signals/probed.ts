import { hasValue, type Sample } from './reading.js';

export type ProbeResult = Sample | { silent: 'timeout' | 'connect-timeout' };

/**
 * A task too busy to answer counts as full. One that can't even be connected to counts
 * so only if another task answered, since a firewall must not scale everything to `max`.
 */
export function settleSilence(results: readonly ProbeResult[]): Sample[] {
  const someAnswered = results.some(hasValue);
  return results.map((result) => {
    if (!('silent' in result)) return result;
    if (result.silent === 'timeout') return { value: 1, assumed: 'no answer in 10 s' };
    return someAnswered
      ? { value: 1, assumed: 'connection timed out' }
      : { missing: 'connection timed out, and no task answered: is a firewall in the way?' };
  });
}
