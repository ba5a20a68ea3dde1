import * as z from 'zod';
import { loadTrailSchema } from '../decision/fleet/load-trail.js';
import { appReportSchema } from '../decision/report.js';
import { appStateSchema, storedState } from '../decision/state.js';
import { pointsSchema, storedPoints } from './history.js';
import { storable } from './item.js';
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
const passRecordSchema = z.object({
  at: z.number(),
  report: appReportSchema,
  state: appStateSchema,
  /** The effective settings of the last pass that could resolve them, as a user would type them. */
  settings: settingsSchema.optional(),
  reservation: reservationSchema.optional(),
  /** Set for an app that is stateful, or can write to a host volume. */
  keepsData: z.boolean().optional(),
  /** What the readings called for, before min and max. */
  needed: z.number().optional(),
  unproven: unprovenSchema.optional(),
  pastTroubles: z.record(z.string(), z.number().optional()).optional(),
  /** The report's troubles for which the webhook's message had no room. */
  untold: z.array(z.string()).optional(),
  /** The latest passes. Those after `filedUntil` are not in a history item yet. */
  points: pointsSchema.optional(),
  filedUntil: z.number().optional(),
  /** The periods of the points that are not filed yet. */
  periods: periodsSchema.optional(),
  throttling: throttlingSchema.optional(),
  trail: loadTrailSchema.optional(),
});
export const recordSchema = passRecordSchema.extend({
  /**
   * The record as it was before the clock jumped, or before passes resumed, at `at`. Few records
   * have one, and being lazy keeps it out of what each pass compiles.
   */
  jump: z.object({ at: z.number(), before: z.lazy(() => passRecordSchema) }).optional(),
});
export type AppRecord = z.infer<typeof recordSchema>;

/**
 * The record in its stored form. It is checked when it is read. `recordSchema.encode` would check
 * it now as well, which makes a large pass several percent slower.
 */
export function storedRecord(record: AppRecord): z.input<typeof recordSchema> {
  const { jump, report, state, points } = record;
  const reasons = report.reasons.map((reason) => ({ ...reason, text: storable(reason.text) }));
  return {
    ...record,
    report: { ...report, reasons },
    state: storedState(state),
    points: points && storedPoints(points),
    jump: jump && { at: jump.at, before: storedRecord(jump.before) },
  };
}
