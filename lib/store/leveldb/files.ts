// The formats of LevelDB's files, as its doc/log_format.md and doc/table_format.md give them.
// LevelDB itself is no use for a migration: it rewrites a folder that it opens, skips the damaged
// part of a log in silence, and has no option in Node to verify a table's checksums.
import crc32c from 'crc-32/crc32c.js';
import snappy from 'snappyjs';

/** One write of a key. A deletion has no value, and the highest sequence number is the latest. */
export type Entry = { key: Buffer; sequence: number; value?: Buffer };

export class DamagedFile extends Error {}

/** Reads LevelDB's integers and strings from the front of a buffer. */
export class Cursor {
  private offset = 0;

  constructor(private readonly buffer: Buffer) {}

  get hasMore(): boolean {
    return this.offset < this.buffer.length;
  }

  varint(): number {
    let value = 0;
    for (let weight = 1; ; weight *= 128) {
      const byte = this.buffer[this.offset++] ?? 0;
      value += (byte & 127) * weight;
      if (byte < 128) return value;
    }
  }

  /** By default, the length stands before the bytes. */
  bytes(length = this.varint()): Buffer {
    this.offset += length;
    return this.buffer.subarray(this.offset - length, this.offset);
  }
}

/** LevelDB stores each CRC rotated, and with a constant added. */
const masked = (crc: number): number => (((crc >>> 15) | (crc << 17)) + 0xa282ead8) >>> 0;

const LOG_BLOCK_BYTES = 32 * 1024;
const LOG_HEADER_BYTES = 7;
const FRAGMENT = { full: 1, first: 2, middle: 3, last: 4 };

/**
 * The records of a log or a manifest. A kill can cut the last one short, and a power failure can
 * leave zeros in its place. That record was never written, which is no damage.
 */
export function* logRecords(name: string, file: Buffer): Generator<Buffer> {
  let fragments: Buffer[] = [];
  for (let offset = 0; offset + LOG_HEADER_BYTES <= file.length; ) {
    const room = LOG_BLOCK_BYTES - (offset % LOG_BLOCK_BYTES) - LOG_HEADER_BYTES;
    if (room < 0) {
      offset += room + LOG_HEADER_BYTES;
      continue;
    }
    const checksum = file.readUInt32LE(offset);
    const length = file.readUInt16LE(offset + 4);
    const type = file.readUInt8(offset + 6);
    const end = offset + LOG_HEADER_BYTES + length;
    const typeAndData = file.subarray(offset + 6, end);
    const startsRecord = type === FRAGMENT.full || type === FRAGMENT.first;
    const isInOrder = startsRecord === (fragments.length === 0);

    if (end > file.length || masked(crc32c.buf(typeAndData)) !== checksum || !isInOrder) {
      // A damaged length can reach past the end too, but then the checksum fits fewer bytes.
      const isCutShort = end > file.length && length <= room && !fitsPrefix(checksum, typeAndData);
      if (isCutShort || file.subarray(offset).every((byte) => byte === 0)) return;
      throw new DamagedFile(`${name} has a bad record at byte ${offset}`);
    }
    fragments.push(typeAndData.subarray(1));
    if (type === FRAGMENT.full || type === FRAGMENT.last) {
      yield Buffer.concat(fragments);
      fragments = [];
    }
    offset = end;
  }
}

function fitsPrefix(checksum: number, bytes: Buffer): boolean {
  let crc = 0;
  return bytes.some((byte) => {
    crc = crc32c.buf([byte], crc);
    return masked(crc) === checksum;
  });
}

/** Each record of a log is a batch of writes, with the sequence number of the first. */
export function* logEntries(name: string, file: Buffer): Generator<Entry> {
  for (const batch of logRecords(name, file)) {
    const cursor = new Cursor(batch.subarray(12));
    for (let sequence = Number(batch.readBigUInt64LE()); cursor.hasMore; sequence++) {
      const isPut = cursor.varint() === 1;
      yield { key: cursor.bytes(), sequence, value: isPut ? cursor.bytes() : undefined };
    }
  }
}

const TABLE_FOOTER_BYTES = 48;

/** A table's entries, in order. Its footer points to its index, and the index to each block. */
export function* tableEntries(name: string, file: Buffer): Generator<Entry> {
  function blockAt(handle: Cursor): Buffer {
    const start = handle.varint();
    const end = start + handle.varint();
    // A byte that says whether the block is compressed follows it, and then the checksum of both.
    const isSound =
      end + 5 <= file.length &&
      masked(crc32c.buf(file.subarray(start, end + 1))) === file.readUInt32LE(end + 1);
    if (!isSound) throw new DamagedFile(`${name} has a bad block at byte ${start}`);
    const block = file.subarray(start, end);
    return file[end] === 1 ? snappy.uncompress(block) : block;
  }

  const footer = new Cursor(file.subarray(-TABLE_FOOTER_BYTES));
  // The footer begins with the offset and size of a block that only speeds up searches.
  footer.varint();
  footer.varint();
  for (const [, handle] of blockPairs(blockAt(footer))) {
    for (const [key, value] of blockPairs(blockAt(new Cursor(handle)))) {
      yield entryOf(key, value);
    }
  }
}

/** In a table and in the manifest, a key ends in a byte for put or delete and 7 for the sequence. */
export function entryOf(taggedKey: Buffer, value?: Buffer): Entry {
  const tag = taggedKey.readBigUInt64LE(taggedKey.length - 8);
  const isPut = (tag & 0xffn) === 1n;
  return {
    key: taggedKey.subarray(0, -8),
    sequence: Number(tag >> 8n),
    value: isPut ? value : undefined,
  };
}

/** Each key leaves out what it shares with the one before. A list of offsets ends the block. */
function* blockPairs(block: Buffer): Generator<[key: Buffer, value: Buffer]> {
  const offsets = block.readUInt32LE(block.length - 4);
  const cursor = new Cursor(block.subarray(0, -4 * (offsets + 1)));
  let key = Buffer.alloc(0);
  while (cursor.hasMore) {
    const [shared, unshared, valueLength] = [cursor.varint(), cursor.varint(), cursor.varint()];
    key = Buffer.concat([key.subarray(0, shared), cursor.bytes(unshared)]);
    yield [key, cursor.bytes(valueLength)];
  }
}
