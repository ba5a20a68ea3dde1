import {
  type Alias,
  CST,
  type Document,
  isAlias,
  isCollection,
  Lexer,
  type Node,
  Parser,
  visit,
} from 'yaml';
import { LIMITS, MIB } from '../base/limits.js';

/** A limit that a file breaks, and where. */
export type Excess = { offset: number; message: string };

const TOO_DEEP = `nested deeper than the limit of ${LIMITS.nesting} levels`;
const TOO_LARGE = `its aliases stand for over the limit of ${LIMITS.aliasedBytes / MIB} MiB`;

/**
 * Checks depth and token count before the real parse, which recurses and uses hundreds of bytes of
 * memory for each token.
 */
export function excessOfSource(source: string): Excess | undefined {
  const parser = new Parser();
  let tokens = 0;
  for (const token of new Lexer().lex(source)) {
    for (const _ of parser.next(token));
    if (token !== CST.SCALAR && token[0] !== ' ') tokens++;
    if (parser.stack.length > LIMITS.nesting) return { offset: parser.offset, message: TOO_DEEP };
    if (tokens > LIMITS.fileTokens) {
      const message = `over the limit of ${LIMITS.fileTokens} keys, values, marks and lines: split the file`;
      return { offset: parser.offset, message };
    }
  }
  return undefined;
}

/**
 * Finds each alias's anchor, and checks how deep and large the file would be with all expanded. The
 * library's own bound counts uses and not bytes, and its time grows with the square of the aliases.
 */
export function resolveAliases(parsed: Document): { targets: Map<Alias, Node>; excess?: Excess } {
  const anchors = new Map<string, Node>();
  const targets = new Map<Alias, Node>();
  /** For each node that holds aliases, the bytes that they add, and how deep they reach. */
  const expansions = new Map<unknown, { bytes: number; depth: number }>();

  function whyRefused(alias: Alias, path: readonly unknown[]): string | undefined {
    const target = anchors.get(alias.source);
    if (!target) return `*${alias.source} is no anchor: put a pattern in quotes`;
    if (path.includes(target)) return `*${alias.source} is inside its own anchor`;
    targets.set(alias, target);
    const [start = 0, end = 0] = target.range ?? [];
    const inner = expansions.get(target) ?? { bytes: 0, depth: 0 };
    const parents = path.filter(isCollection);
    for (const [level, parent] of parents.entries()) {
      const outer = expansions.get(parent) ?? { bytes: 0, depth: 0 };
      const bytes = outer.bytes + inner.bytes + end - start;
      const depth = Math.max(outer.depth, inner.depth + parents.length - level);
      if (depth > LIMITS.nesting) return `with its aliases it is ${TOO_DEEP}`;
      if (bytes > LIMITS.aliasedBytes) return TOO_LARGE;
      expansions.set(parent, { bytes, depth });
    }
    return undefined;
  }

  let excess: Excess | undefined;
  visit(parsed, {
    Node(_key, node, path) {
      if (node.anchor) anchors.set(node.anchor, node);
      const message = isAlias(node) && whyRefused(node, path);
      if (message) excess ??= { offset: node.range?.[0] ?? 0, message };
    },
  });
  return { targets, excess };
}
