import * as z from 'zod';
import { loadTrailSchema } from '../decision/load-trail.js';
import { appReportSchema } from '../decision/report.js';
import { type AppState, appStateSchema } from '../decision/state.js';
import { footprintSchema } from './footprint.js';
import { pointsSchema } from './history.js';
import { periodsSchema, throttlingSchema } from './periods.js';

/** A deployment that is probably Pacer's, from an order whose reply was lost. */
const unprovenSchema = z.object({ id: z.string(), at: z.number() });
export type Unproven = z.infer<typeof unprovenSchema>;

/** Apps share items, so settings at their default are left out. */
const settingsSchema = z.record(z.string(), z.string());

/** What one instance reserves. Memory is in MiB. */
const reservationSchema = z.object({ cpus: z.number(), mem: z.number() });
export type Reservation = z.infer<typeof reservationSchema>;

/** What `scale` keeps of one app. */
export const recordSchema = z.object({
  at: z.number(),
  report: appReportSchema,
  state: appStateSchema,
  /** The effective settings of the last pass that could resolve them, as a user would type them. */
  settings: settingsSchema.optional(),
  /** The same without those that expire, while there are any. */
  lastingSettings: settingsSchema.optional(),
  /** By key, where each setting that is not a default comes from. */
  sources: settingsSchema.optional(),
  /** Set while `settings` can't be resolved, and so may name another team. */
  team: z.string().optional(),
  reservation: reservationSchema.optional(),
  /** Set for an app that is stateful, or can write to a host volume. */
  keepsData: z.boolean().optional(),
  /** The count that it had before Pacer, or its `baseline` setting. */
  baseline: z.number().optional(),
  /** What the readings called for, before min and max. */
  needed: z.number().optional(),
  unproven: unprovenSchema.optional(),
  pastTroubles: z.record(z.string(), z.number().optional()).optional(),
  /** The report's troubles that have not reached a webhook yet. */
  untold: z.array(z.string()).optional(),
  /** The latest passes. Those after `filedUntil` are not in a history item yet. */
  points: pointsSchema.optional(),
  filedUntil: z.number().optional(),
  /** The history before this time is in the daily totals. */
  totalledUntil: z.number().optional(),
  /** The periods of the points that are not filed yet. */
  periods: periodsSchema.optional(),
  footprint: footprintSchema.optional(),
  throttling: throttlingSchema.optional(),
  trail: loadTrailSchema.optional(),
});
export type AppRecord = z.infer<typeof recordSchema>;

/**
 * What is kept of a state that was written under a wrong clock. It holds no time of Pacer's, and
 * still tells an app that Pacer put to sleep from one that was stopped on purpose.
 */
export function withoutTimes(state: AppState): AppState {
  const { instances, asleep, colour, lastConfigChangeAt, leftAboveMax } = state;
  return { instances, asleep, colour, lastConfigChangeAt, leftAboveMax };
}
