import { LIMITS } from '../base/limits.js';
import type { Setting, Settings } from '../base/values.js';
import { BadValue, clean, count, duration, formatDuration } from '../base/values.js';
import { hasValue, type Sample, type WaitGoal } from './reading.js';

/** What all signals share that can count waiting messages. */

export type WaitSettings<Name extends string> = {
  [Key in `${Name}_wait` | `${Name}_job_time`]?: number;
} & { [Key in `${Name}_concurrency`]: number };

const timeAboveZero: Setting<number> = {
  format: formatDuration,
  parse(text) {
    const value = duration(text);
    if (value === 0) throw new BadValue('write a duration above 0, such as 500ms, 30s or 5m');
    return value;
  },
};

/** Declares a signal's keys `_wait`, `_job_time` and `_concurrency`, and what follows from them. */
export function declareWaitGoal<Name extends string>(name: Name) {
  const waitKey = `${name}_wait` as const;
  const jobTimeKey = `${name}_job_time` as const;
  const concurrencyKey = `${name}_concurrency` as const;

  function goalOf(settings: WaitSettings<Name>): WaitGoal | undefined {
    const wait = settings[waitKey] as number | undefined;
    const jobTime = settings[jobTimeKey] as number | undefined;
    return wait === undefined || jobTime === undefined ? undefined : { wait, jobTime };
  }

  return {
    goalOf,
    settings: {
      [waitKey]: timeAboveZero,
      [jobTimeKey]: timeAboveZero,
      [concurrencyKey]: { parse: count(1), default: '1' },
    } as Settings<WaitSettings<Name>>,

    otherTarget: {
      keys: [waitKey, jobTimeKey],
      // With this many messages an instance, the last of them waits for as long as the goal allows.
      targetOf(settings: WaitSettings<Name>): number | undefined {
        const goal = goalOf(settings);
        return goal && (settings[concurrencyKey] as number) * (1 + goal.wait / goal.jobTime);
      },
    },

    /** Apps may share a queue, and each has its own way of working on it. */
    sampleFor(sample: Sample, settings: WaitSettings<Name>): Sample {
      if (!hasValue(sample) || !sample.queue) return sample;
      const concurrency = settings[concurrencyKey] as number;
      return { ...sample, queue: { ...sample.queue, concurrency, goal: goalOf(settings) } };
    },
  };
}

/** A list of queues, with commas between them. `advice` says how to write a name. */
export const queueNames = (
  isName: (text: string) => boolean,
  advice: string,
): Setting<string[]> => ({
  format: (names) => names.join(','),
  parse(text) {
    const names = [...new Set(text.split(',').map(clean))].filter((name) => name !== '');
    if (names.length === 0 || !names.every(isName)) {
      throw new BadValue(`${advice}, with commas between several`);
    }
    if (names.length > LIMITS.queues) throw new BadValue(`name at most ${LIMITS.queues} queues`);
    return names;
  },
});
