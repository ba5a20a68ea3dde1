import type { Outage } from '../decision/outage.js';
import { type Draft, type Item, jsonUnlessDamaged } from './item.js';
import type { Table } from './table.js';

const LAST_PASS = { pk: 'cluster', sk: 'last-pass' };
const OUTAGE = { pk: 'cluster', sk: 'outage' };

export type LastPass = {
  at: number;
  interval: number;
  /** The last pass over all apps. An app whose record is older is no longer managed. */
  wholeAt?: number;
};

export type ClusterState = { lastPass?: LastPass; outage?: Outage; outageItem?: Item };

export async function loadClusterState(table: Table): Promise<ClusterState> {
  const items = await table.getMany([LAST_PASS, OUTAGE]);
  const outageItem = items.find(({ sk }) => sk === OUTAGE.sk);
  return {
    lastPass: jsonUnlessDamaged(items.find(({ sk }) => sk === LAST_PASS.sk)),
    outage: jsonUnlessDamaged(outageItem),
    outageItem,
  };
}

export const lastPassDraft = (body: LastPass): Draft => ({ ...LAST_PASS, body });

/** False if someone else wrote it first. */
export const writeOutage = async (table: Table, seen: ClusterState, body: Outage): Promise<boolean> =>
  (await table.swap(seen.outageItem, { ...OUTAGE, body })) !== undefined;
