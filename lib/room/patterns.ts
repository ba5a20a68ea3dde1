import { RE2JS } from 're2js';
import type { AgentCapacity } from '../cluster/capacity.js';

export type Matches = (value: string) => boolean;

const MAX_LENGTH = 4096;
/** A match takes at most a step for each instruction of the pattern and character of the value. */
const MAX_STEPS = 20_000_000;
/** Java reads `[a-z&&[^b]]` and `[a[b]]` as operations on classes, and RE2 as plain characters. */
const CLASS_OPERATION = /\[[^\]]*(\[|&&)/;

/**
 * The patterns of LIKE and UNLIKE. Any app's owner writes them, so they run on RE2, whose time is
 * linear, and only once for each value.
 */
export class Patterns {
  private readonly compiled = new Map<string, Matches | string>();
  private readonly characters = new Map<string, number>();

  constructor(private readonly agents: readonly AgentCapacity[]) {}

  /** Gives a test of a whole value, or says why the pattern can't be run. */
  on(field: string, pattern: string): Matches | string {
    const key = JSON.stringify([field, pattern]);
    const matches = this.compiled.get(key) ?? this.compile(field, pattern);
    this.compiled.set(key, matches);
    return matches;
  }

  private compile(field: string, pattern: string): Matches | string {
    const tooSlow = 'has a pattern that could take too long';
    const unknown = 'has a pattern that Pacer cannot run';
    if (pattern.length > MAX_LENGTH) return tooSlow;
    if (CLASS_OPERATION.test(pattern.replace(/\\./g, '_'))) return unknown;
    let program: RE2JS;
    try {
      program = RE2JS.compile(pattern);
    } catch {
      return unknown;
    }
    if (program.programSize() * this.charactersIn(field) > MAX_STEPS) return tooSlow;
    const results = new Map<string, boolean>();
    return (value) => {
      let result = results.get(value);
      if (result === undefined) {
        result = program.testExact(value);
        results.set(value, result);
      }
      return result;
    };
  }

  private charactersIn(field: string): number {
    const count =
      this.characters.get(field) ??
      [...new Set(this.agents.map(({ fields }) => fields.get(field)))].join().length;
    this.characters.set(field, count);
    return count;
  }
}
