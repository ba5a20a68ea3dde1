import fc from 'fast-check';
import { expect } from 'vitest';

/** Seeded, so that a failure repeats. */
export const forAll = (...parts) =>
  fc.assert(fc.property(...parts), { seed: 7, numRuns: Number(process.env.RUNS ?? 200) });

export const between = (min, max) => fc.integer({ min, max });

/** Text that is close enough to a format to get deep into its parser. */
export const soup = (...words) =>
  fc
    .array(
      fc.oneof(
        { weight: 12, arbitrary: fc.constantFrom(...words) },
        { weight: 3, arbitrary: fc.nat(99).map(String) },
        { weight: 1, arbitrary: fc.string({ unit: 'binary', maxLength: 3 }) },
      ),
      { maxLength: 12 },
    )
    .map((parts) => parts.join(''));

/** What `parse` gives, or nothing if it refuses with its own kind of error. */
export function unlessRefused(Fault, parse) {
  try {
    return parse();
  } catch (error) {
    expect(error).toBeInstanceOf(Fault);
    return undefined;
  }
}
