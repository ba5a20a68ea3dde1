// Traces an error to its source lines. Node's `--enable-source-maps` would read the maps at every
// start, and this waits for the first error.

import { readFileSync } from 'node:fs';
import { SourceMap } from 'node:module';
import { isBug } from './errors.js';

const POSITION = /(file:\/\/\S+):(\d+):(\d+)/g;

const maps = new Map<string, SourceMap>();

function sourcePosition([position = '', url = '', line, column]: string[]): string {
  try {
    const map =
      maps.get(url) ?? new SourceMap(JSON.parse(readFileSync(new URL(`${url}.map`), 'utf8')));
    maps.set(url, map);
    // A stack counts lines and columns from 1, and a map counts them from 0.
    const entry = map.findEntry(Number(line) - 1, Number(column) - 1);
    if (!('originalSource' in entry)) return position;
    const file = entry.originalSource.replace(/^(\.\.\/)+/, '');
    return `${file}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
  } catch {
    // A missing map must not hide the error that is being reported.
    return position;
  }
}

/** The message may hold a secret, or anyone's text that looks like a position, so it is left out. */
const framesOf = ({ stack = '', message }: Error): string =>
  stack.slice(stack.indexOf(message) + message.length);

/** The error's stack, with positions in the source in place of those in a bundle. */
export function stackWithSourceLines(error: Error): string {
  const frames = framesOf(error).replace(POSITION, (...match) => sourcePosition(match));
  return `${error.name}: ${error.message}${frames}`;
}

/** For a bug, says where it happened. It gives only positions, so no secret can be among them. */
export function sourceLines(error: unknown): string {
  if (!isBug(error)) return '';
  const lines = [...framesOf(error).matchAll(POSITION)].map(
    (at) => `    at ${sourcePosition(at)}\n`,
  );
  return `This ${error.name} is a bug in Pacer. Please report it with these lines:\n${lines.join('')}`;
}
