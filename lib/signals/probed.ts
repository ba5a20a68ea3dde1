import { hasValue, type Sample } from './reading.js';

export type ProbeResult = Sample | { silent: 'timeout' | keyof typeof DOUBTFUL };

/** Silence that a wrong set-up causes as readily as load does: what was seen, and what to ask. */
const DOUBTFUL = {
  'connect-timeout': ['connection timed out', 'is a firewall in the way?'],
  'raw-timeout': ['no statistics in 10 s', 'does that port speak HTTP?'],
} as const;

/**
 * A task too busy to answer counts as full. Doubtful silence counts
 * so only if another task answered, since a firewall must not scale everything to `max`.
 */
export function settleSilence(results: readonly ProbeResult[]): Sample[] {
  const someAnswered = results.some(hasValue);
  return results.map((result) => {
    if (!('silent' in result)) return result;
    if (result.silent === 'timeout') return { value: 1, assumed: 'no answer in 10 s' };
    const [seen, question] = DOUBTFUL[result.silent];
    return someAnswered
      ? { value: 1, assumed: seen }
      : { missing: `${seen}, and no task answered: ${question}`, timedOut: true };
  });
}
