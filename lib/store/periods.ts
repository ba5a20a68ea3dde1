// What a report needs beside the points. It changes slowly, so it is kept for a run of passes.

import * as z from 'zod';

/** An app's passes from `from` to `until`, under one reservation and one `max`. */
export const periodSchema = z.object({
  from: z.number(),
  until: z.number(),
  /** What one instance reserved. Memory is in MiB. */
  cpus: z.number(),
  mem: z.number(),
  /** The cores that a task could really use, where `cpu` was read as a share of those. */
  cores: z.number().optional(),
  max: z.number(),
  shadow: z.boolean().optional(),
  /** How many instances would have run without Pacer, by the recorded baseline. */
  baseline: z.number().optional(),
  /** Set while its owner has stopped the app, which is no saving of Pacer's. */
  suspended: z.boolean().optional(),
  /** By signal, the target that its load was divided by, or the offset that was taken off it. */
  terms: z.record(z.string(), z.number()).optional(),
  /** The most CPUs that a warm task used from one pass to the next. */
  cpuPeak: z.number().optional(),
  /** The most that the `memory` signal read, in instances at 100%. */
  memoryLoad: z.number().optional(),
  /** How many of the kernel's scheduling periods the tasks ran in, and were throttled in. */
  cfsPeriods: z.number().optional(),
  cfsThrottled: z.number().optional(),
});
export type Period = z.infer<typeof periodSchema>;

export const periodsSchema = z.array(periodSchema);

/** The same two counters since the tasks started. `tasks` changes whenever the tasks do. */
export const throttlingSchema = z.object({
  tasks: z.number(),
  cfsPeriods: z.number(),
  cfsThrottled: z.number(),
});
export type Throttling = z.infer<typeof throttlingSchema>;
