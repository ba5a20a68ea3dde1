import { DAY, isAhead, MINUTE } from '../base/clock.js';
import { type AppRecord, recordSchema, withoutTimes } from './app-record.js';
import { type ItemToWrite, NewerFormat, storable } from './item.js';
import { loadShards, SHARD_INDEXES, type Shard, shardItems, shardOf } from './shards.js';
import type { Key } from './store.js';
import type { Table } from './table.js';

export type { AppRecord, Unproven } from './app-record.js';

const KEPT_FOR = 30 * DAY;
/** An app that is missing for a moment, as during a redeploy, keeps its state. */
export const GONE_AFTER = 30 * MINUTE;

export class Records {
  /** Shards to write even if no app of the pass is in them. */
  private readonly changed = new Set<number>();

  private constructor(private readonly shards: Map<number, Shard<AppRecord> | NewerFormat>) {}

  /** Loads these apps' records, or everyone's. */
  static async load(table: Table, ids?: readonly string[]): Promise<Records> {
    const indexes = ids ? [...new Set(ids.map(shardOf))] : SHARD_INDEXES;
    return new Records(await loadShards(table, indexes, decode));
  }

  /** Loads them for a pass at `now`. A record from the future is dropped, and its app starts afresh. */
  static async loadForPass(table: Table, ids: string[] | undefined, now: number): Promise<Records> {
    const loaded = await Records.load(table, ids);
    for (const { at, report, state } of loaded.allReadable()) {
      if (isAhead(at, now)) loaded.put({ at: now - 1, report, state: withoutTimes(state) });
    }
    return loaded;
  }

  get(id: string): AppRecord | NewerFormat | undefined {
    const shard = this.shards.get(shardOf(id));
    return shard instanceof NewerFormat ? shard : shard?.records.get(id);
  }

  /** Nothing for one in a newer format. */
  readable(id: string): AppRecord | undefined {
    const record = this.get(id);
    return record instanceof NewerFormat ? undefined : record;
  }

  /** Every record that was loaded. Throws NewerFormat. */
  all(): AppRecord[] {
    return [...this.shards.values()].flatMap((shard) => {
      if (shard instanceof NewerFormat) throw shard;
      return [...shard.records.values()];
    });
  }

  /** The same without those in a newer format. */
  allReadable(): AppRecord[] {
    return this.readableShards().flatMap(([, { records }]) => [...records.values()]);
  }

  /** The items that could not be read in full. */
  damaged(): Key[] {
    return this.readableShards().flatMap(([, { damaged }]) => damaged);
  }

  /**
   * Takes out and returns the records of apps that have not been among the `managed` for a while.
   */
  removeGone(managed: ReadonlySet<string>, now: number): AppRecord[] {
    const gone: AppRecord[] = [];
    for (const [index, { records }] of this.readableShards()) {
      for (const [id, record] of records) {
        if (managed.has(id) || now - record.at < GONE_AFTER) continue;
        gone.push(record);
        records.delete(id);
        this.changed.add(index);
      }
    }
    return gone;
  }

  /**
   * The items that put these records beside the others that were loaded.
   * One in a newer format is left alone.
   */
  itemsWith(records: readonly AppRecord[], now: number): ItemToWrite[] {
    for (const record of records) this.put(record);
    return this.readableShards()
      .filter(([index, { damaged }]) => this.changed.has(index) || damaged.length > 0)
      .flatMap(([index, shard]) => shardItems(index, shard.records, encode))
      .map((item) => ({ ...item, expiresAt: now + KEPT_FOR }));
  }

  private put(record: AppRecord): void {
    const index = shardOf(record.report.id);
    const shard = this.shards.get(index);
    if (!shard || shard instanceof NewerFormat) return;
    shard.records.set(record.report.id, record);
    this.changed.add(index);
  }

  private readableShards(): [number, Shard<AppRecord>][] {
    return [...this.shards].flatMap(([index, shard]): [number, Shard<AppRecord>][] =>
      shard instanceof NewerFormat ? [] : [[index, shard]],
    );
  }
}

/** A record that does not fit the schema is left out, so that it can't fail its whole shard. */
function encode({ report, ...record }: AppRecord): unknown {
  const reasons = report.reasons.map((reason) => ({ ...reason, text: storable(reason.text) }));
  return recordSchema.safeEncode({ ...record, report: { ...report, reasons } }).data;
}

/** A damaged record counts as absent. That is safe, since it only starts the down window again. */
function decode(id: string, json: unknown): AppRecord | undefined {
  const { data } = recordSchema.safeParse(json);
  return data?.report.id === id ? data : undefined;
}
