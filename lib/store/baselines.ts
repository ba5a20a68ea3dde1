// The count that each app had before Pacer. It has an item of its own, because an app's record is
// dropped when it is damaged or no longer managed, and a baseline can't be learnt again.

import * as z from 'zod';
import { DAY } from '../base/clock.js';
import { type ItemToWrite, instant, isNewer, jsonUnlessDamaged } from './item.js';
import type { Table } from './table.js';

const PARTITION = 'baselines';
const KEPT_WHILE_MISSING = 30 * DAY;

const baselineSchema = z.object({
  count: z.number(),
  /** The most of that count that has been seen launched. The rest never reserved anything. */
  launched: z.number(),
  since: instant,
  /** `history` is the earliest recorded count of an app that Pacer was already managing. */
  source: z.enum(['first-pass', 'history', 'owner', 'other-colour']),
  /** Its last count while it is in shadow, so that a pass that can't write here loses no change. */
  inShadowAt: z.number().optional(),
  /** Since when Marathon has not listed the app. */
  missingSince: instant.optional(),
});
export type Baseline = z.infer<typeof baselineSchema>;

export const baselineItem = (id: string, baseline: Baseline): ItemToWrite => ({
  pk: PARTITION,
  sk: id,
  body: baseline,
  expiresAt: baseline.missingSince && baseline.missingSince + KEPT_WHILE_MISSING,
});

/** Damaged ones are left out. One in a newer format has its id in the map, but no value. */
export async function loadBaselines(table: Table): Promise<Map<string, Baseline | undefined>> {
  const baselines = new Map<string, Baseline | undefined>();
  for (const item of await table.query(PARTITION)) {
    const baseline = isNewer(item) ? undefined : jsonUnlessDamaged(item, baselineSchema);
    if (baseline || isNewer(item)) baselines.set(item.sk, baseline);
  }
  return baselines;
}
