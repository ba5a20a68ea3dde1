// What each app reserved on each day. It is kept long after the detailed history has expired.

import * as z from 'zod';
import { DAY } from '../base/clock.js';
import { dateOf } from '../base/format.js';
import { type ItemToWrite, jsonUnlessDamaged } from './item.js';
import type { Table } from './table.js';

export const TOTALS_KEPT = 400 * DAY;

/** What some course of counts reserves. CPUs and memory are null if an instance's size is unknown. */
export type Amount = { instanceHours: number; cpuHours: number | null; gibHours: number | null };

const rounded = (value: number): number => Number(value.toPrecision(8));

const amountSchema = z.codec(
  z.tuple([z.number(), z.number().nullable(), z.number().nullable()]),
  z.custom<Amount>(),
  {
    decode: ([instanceHours, cpuHours, gibHours]) => ({ instanceHours, cpuHours, gibHours }),
    encode: ({ instanceHours, cpuHours, gibHours }): [number, number | null, number | null] => [
      rounded(instanceHours),
      cpuHours && rounded(cpuHours),
      gibHours && rounded(gibHours),
    ],
  },
);

const tallySchema = z.object({
  used: amountSchema,
  /** By the recorded baseline. The setting `baseline` is applied when a report is made. */
  baseline: amountSchema,
  replayed: amountSchema.optional(),
  /** One instance throughout, and one for as long as the app was not suspended. */
  one: amountSchema,
  oneWhileRunning: amountSchema,
  peakInstances: z.number(),
  hoursAtMax: z.number().nullable(),
});
/** One app's figures for any stretch of time. They hold no prices, and can be added up. */
export type Tally = z.infer<typeof tallySchema>;

/** It says how the app was set up, so that it can still be reported when it has gone. */
const dayTotalSchema = tallySchema.extend({
  team: z.string(),
  shadow: z.boolean(),
  baselineCount: z.number().optional(),
  baselineSetting: z.number().optional(),
});
export type DayTotal = z.infer<typeof dayTotalSchema>;

/** All apps of a day share a partition, so a month takes one query for each day. */
const partitionOf = (day: number): string => `totals#${dateOf(day)}`;

export const totalItem = (id: string, day: number, total: DayTotal): ItemToWrite => ({
  pk: partitionOf(day),
  sk: id,
  body: dayTotalSchema.encode(total),
  expiresAt: day + DAY + TOTALS_KEPT,
});

/** Those of an app's totals that cover more hours than what is filed for their day. */
export async function fullerTotals(
  table: Table,
  id: string,
  totals: readonly (readonly [day: number, total: DayTotal])[],
): Promise<(readonly [day: number, total: DayTotal])[]> {
  const filed = await table.getMany(totals.map(([day]) => ({ pk: partitionOf(day), sk: id })));
  const hoursIn = new Map(
    filed.map((item) => [item.pk, jsonUnlessDamaged(item, dayTotalSchema)?.one.instanceHours]),
  );
  return totals.filter(
    ([day, { one }]) => rounded(one.instanceHours) > (hoursIn.get(partitionOf(day)) ?? -1),
  );
}

/** Each app's total of the UTC day that starts at `day`. */
export async function loadTotals(table: Table, day: number): Promise<Map<string, DayTotal>> {
  const totals = new Map<string, DayTotal>();
  for (const item of await table.query(partitionOf(day))) {
    const total = jsonUnlessDamaged(item, dayTotalSchema);
    if (total) totals.set(item.sk, total);
  }
  return totals;
}
