import { MIB } from '../base/limits.js';
import { shareSetting } from '../base/values.js';
import type { Sample } from './reading.js';
import type { AgentSignal, TaskStatistics } from './signal.js';

/** No task survives using ten times its memory, so a larger figure is an accounting fault. */
const MAX_SHARE = 10;

/** A task's resident memory, as a share of the app's `mem`. */
export const memory: AgentSignal<{ memory?: number }> = {
  name: 'memory',
  source: 'agent',
  unit: 'share',
  followsLoad: false,
  settings: { memory: shareSetting(1, 100) },

  findMisfit(_settings, app) {
    if (app.mem > 0) return undefined;
    return { key: 'memory', why: "is a share of the app's mem, which is 0: give the app mem" };
  },

  measure: ({ app, warm }, { statisticsOf }) => ({
    samples: warm.map((task) => memoryUse(statisticsOf(task), app.mem)),
  }),
};

export function memoryUse(task: TaskStatistics, memMib: number): Sample {
  if ('missing' in task) return task;
  const { rssBytes } = task.statistics;
  if (rssBytes === undefined) return { missing: 'the agent reports no RSS' };
  const value = rssBytes / (memMib * MIB);
  return value <= MAX_SHARE ? { value } : { missing: `RSS is over ${MAX_SHARE} times mem` };
}
