import * as z from 'zod';
import { DAY, MINUTE } from '../base/clock.js';
import { merged } from '../base/objects.js';
import { type AppRecord, recordSchema, storedRecord } from './app-record.js';
import { jumpAfter, recordAsOf } from './clock-jumps.js';
import { type ItemToWrite, NewerFormat } from './item.js';
import { loadShards, SHARD_INDEXES, type Shard, shardItems, shardOf } from './shards.js';
import type { Key } from './store.js';
import type { Table } from './table.js';

export type { AppRecord, Unproven } from './app-record.js';

const KEPT_FOR = 30 * DAY;
/** An app that is missing for a moment, as during a redeploy, keeps its state. */
const GONE_AFTER = 30 * MINUTE;

export class Records {
  /** Shards to write even if no app of the pass is in them. */
  private readonly changed = new Set<number>();
  private readonly jumps = new Map<string, AppRecord['jump']>();

  private constructor(private readonly shards: Map<number, Shard<AppRecord> | NewerFormat>) {}

  /** Loads these apps' records, or everyone's. */
  static async load(table: Table, ids?: readonly string[]): Promise<Records> {
    const indexes = ids ? [...new Set(ids.map(shardOf))] : SHARD_INDEXES;
    return new Records(await loadShards(table, indexes, decode));
  }

  /** Loads them for a pass at `now`, without what a pass under a wrong clock left in them. */
  static async loadForPass(
    table: Table,
    ids: readonly string[] | undefined,
    now: number,
    interval: number,
  ): Promise<Records> {
    const loaded = await Records.load(table, ids);
    for (const [index, { records }] of loaded.readableShards()) {
      for (const [id, stored] of records) {
        const record = recordAsOf(stored, now, interval);
        const clockIsBack = record.at === stored.jump?.before.at;
        loaded.jumps.set(id, jumpAfter(clockIsBack ? record : stored, now, interval));
        if (record === stored) continue;
        records.set(id, record);
        loaded.changed.add(index);
      }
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
    for (const record of records) {
      const { id } = record.report;
      const index = shardOf(id);
      const shard = this.shards.get(index);
      if (!shard || shard instanceof NewerFormat) continue;
      shard.records.set(id, merged(record, { jump: this.jumps.get(id) }));
      this.changed.add(index);
    }
    return this.readableShards()
      .filter(([index, { damaged }]) => this.changed.has(index) || damaged.length > 0)
      .flatMap(([index, shard]) => shardItems(index, shard.records, storedRecord))
      .map((item) => ({ ...item, expiresAt: now + KEPT_FOR }));
  }

  private readableShards(): [number, Shard<AppRecord>][] {
    return [...this.shards].flatMap(([index, shard]): [number, Shard<AppRecord>][] =>
      shard instanceof NewerFormat ? [] : [[index, shard]],
    );
  }
}

/** A pass reads every app's record. Commands that read none don't wait for the compiling. */
let compiledSchema: typeof recordSchema | undefined;

/** A damaged record counts as absent. That is safe, since it only starts the down window again. */
function decode(id: string, json: unknown): AppRecord | undefined {
  compiledSchema ??= z.compile(recordSchema);
  const { data } = compiledSchema.safeParse(json);
  return data?.report.id === id ? data : undefined;
}
