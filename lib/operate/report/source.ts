// What the two ways of making a report take: from history, and from daily totals.

import type { Entry } from '../../settings/entry.js';
import type { AppRecord } from '../../store/app-record.js';
import type { Baseline } from '../../store/baselines.js';
import type { Table } from '../../store/table.js';
import type { Prices } from './figures.js';

/** Only so many histories are in memory at a time, however large the fleet is. */
export const APPS_AT_ONCE = 4;

export type Source = {
  scope: string;
  since: number;
  until: number;
  now: number;
  overrides: readonly Entry[];
  prices: Prices;
  records: ReadonlyMap<string, AppRecord>;
  baselines: ReadonlyMap<string, Baseline | undefined>;
  /** A report may take long, so each read gets a deadline of its own. */
  table(): Table;
  onProgress?(done: number, total: number): void;
};
