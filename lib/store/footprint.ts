// What an app's tasks have been seen to use. Only a report's advice rests on it, and no count.

import * as z from 'zod';
import type { Throttling } from './periods.js';

/** The CPU seconds of the warm tasks since they started. `tasks` changes whenever the tasks do. */
const cpuTimeSchema = z.object({
  tasks: z.number(),
  /** Epoch seconds on the agents' clocks. */
  at: z.number(),
  mean: z.number(),
  most: z.number(),
});
export type CpuTime = z.infer<typeof cpuTimeSchema>;

/** `certain` is false for a SIGKILL, which is all that Docker's executor tells of such a kill. */
const memoryKillSchema = z.object({ at: z.number(), certain: z.boolean() });

/** It starts afresh whenever the app's definition changes, since new code has new needs. */
export const footprintSchema = z.object({
  /** The definition's `lastConfigChangeAt`, and the first pass that saw it. */
  definedAt: z.number().optional(),
  since: z.number(),
  /** For how long the memory of every task was known. */
  watched: z.number(),
  /** The most MiB that any one task used. */
  memoryPeak: z.number().optional(),
  sawStart: z.boolean().optional(),
  memoryKill: memoryKillSchema.optional(),
  /** As of the last pass. */
  cpuTime: cpuTimeSchema.optional(),
});
export type Footprint = z.infer<typeof footprintSchema>;

/** What one pass saw. `isWhole` says that it has the memory of every task. */
export type Usage = Omit<Footprint, 'since' | 'watched' | 'definedAt'> & {
  isWhole?: boolean;
  throttling?: Throttling;
};
