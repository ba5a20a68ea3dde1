import {
  type Alias,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
} from 'yaml';
import { isFence, withoutFence, withPlainSpaces } from '../base/pasted.js';
import { findComment } from './comments.js';
import { type Excess, excessOfSource, resolveAliases } from './document-bounds.js';

/** YAML 1.1's tags are turned off, because `!!omap` takes quadratic time. */
const OPTIONS = { schema: 'core', resolveKnownTags: false, uniqueKeys: false, prettyErrors: false };

export type Finding = { level: 'fault' | 'warning'; line: number; message: string };

export type Field = { name: string; line: number; node: unknown };

export class DocumentFault extends Error {
  constructor(
    readonly line: number,
    message: string,
  ) {
    super(message);
  }
}

/** A parsed YAML or JSON file. It keeps the line of each node, and each scalar as it was typed. */
export class Document {
  readonly root: unknown;
  private readonly lines = new LineCounter();
  private readonly targets: ReadonlyMap<Alias, unknown>;
  private readonly merged = new Map<unknown, Field[]>();

  /** Throws DocumentFault. */
  constructor(text: string) {
    const source = withoutFence(withPlainSpaces(text.replace(/\r\n?/g, '\n')));
    refuse(source, excessOfSource(source) ?? findComment(source));
    const parsed = withoutStackTraces(() =>
      parseDocument(source, { lineCounter: this.lines, ...OPTIONS }),
    );
    const [error] = parsed.errors;
    if (error) {
      const fence = source.split('\n').findIndex(isFence);
      if (fence !== -1) {
        throw new DocumentFault(
          fence + 1,
          'this is a Markdown fence with text around it: keep only what is inside the fence',
        );
      }
      throw new DocumentFault(
        this.lines.linePos(error.pos[0]).line,
        `not valid YAML or JSON: ${error.message}`,
      );
    }

    const { targets, excess } = resolveAliases(parsed);
    refuse(source, excess);
    this.targets = targets;
    this.root = parsed.contents;
  }

  lineOf(node: unknown): number {
    return isNode(node) && node.range ? this.lines.linePos(node.range[0]).line : 1;
  }

  /** The text of a scalar, or undefined for any other node. A missing value is an empty string. */
  text(node: unknown): string | undefined {
    const scalar = this.follow(node);
    if (scalar === null) return '';
    if (!isScalar(scalar)) return undefined;
    // A program that writes JSON may spell 0.7 as 7e-1.
    const hasExponent = typeof scalar.value === 'number' && /\de/i.test(scalar.source ?? '');
    if (scalar.value === null) return '';
    return String(hasExponent ? scalar.value : (scalar.source ?? scalar.value));
  }

  /** The items of a list, or undefined for any other node. */
  items(node: unknown): unknown[] | undefined {
    const list = this.follow(node);
    return isSeq(list) ? list.items : undefined;
  }

  /**
   * The fields of a map, or undefined for any other node. They include the fields merged in with
   * `<<`, unless the map overrides them. The library merges only into plain data, which has no lines.
   */
  fields(node: unknown): Field[] | undefined {
    const map = this.follow(node);
    if (!isMap(map)) return undefined;
    const known = this.merged.get(map);
    if (known) return known;

    const written = map.items.map(({ key, value }) => ({
      name: this.text(key) ?? '',
      line: this.lineOf(key),
      node: value,
    }));
    const fields = written.filter(({ name }) => name !== '<<');
    const names = new Set(fields.map(({ name }) => name));
    const sources = written
      .filter(({ name }) => name === '<<')
      .flatMap((merge) => this.items(merge.node) ?? [merge.node]);
    for (const field of sources.flatMap((source) => this.fields(source) ?? [])) {
      if (!names.has(field.name)) fields.push(field);
      names.add(field.name);
    }
    this.merged.set(map, fields);
    return fields;
  }

  /** Finds a field by its name, ignoring case. */
  field(node: unknown, name: string): Field | undefined {
    return this.fields(node)?.find(
      (field) => field.name.trim().toLowerCase() === name.toLowerCase(),
    );
  }

  /** Converts a node to plain data, with aliases and merges expanded. */
  plain(node: unknown): unknown {
    const target = this.follow(node);
    if (isScalar(target)) return target.value;
    const fields = this.fields(target);
    if (fields) {
      return Object.fromEntries(fields.map((field) => [field.name, this.plain(field.node)]));
    }
    return this.items(target)?.map((item) => this.plain(item)) ?? null;
  }

  private follow(node: unknown): unknown {
    return isAlias(node) ? this.targets.get(node) : node;
  }
}

/**
 * A broken file can have an error at every character, and that many stack traces would fill the
 * memory.
 */
function withoutStackTraces<Value>(run: () => Value): Value {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return run();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

function refuse(source: string, excess: Excess | undefined): void {
  if (excess) {
    throw new DocumentFault(source.slice(0, excess.offset).split('\n').length, excess.message);
  }
}
