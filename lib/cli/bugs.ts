// Traces an unexpected error to its source lines, at no cost to a run that has none.

import { readFileSync } from 'node:fs';
import { SourceMap } from 'node:module';
import { isBug } from '../base/errors.js';

const framesOfBugs = new WeakMap<Error, NodeJS.CallSite[]>();

/**
 * Undici makes an error for each connection that it closes, and Node then reads that error's
 * stack. Formatting them all slows a large pass, so we format none and keep only a bug's frames.
 */
export function keepStacksOfBugs(): void {
  Error.prepareStackTrace = (error, frames) => {
    if (isBug(error)) framesOfBugs.set(error, frames);
    return `${error.name}: ${error.message}`;
  };
}

/** For a bug, says where it happened. It gives only positions, so no secret can be among them. */
export function sourceLines(error: unknown): string {
  // V8 hands over the frames when the stack is first read.
  if (!isBug(error) || !error.stack) return '';
  const positions = framesOfBugs.get(error)?.flatMap((frame) => sourcePosition(frame) ?? []) ?? [];
  const lines = positions.map((position) => `    at ${position}\n`).join('');
  return `This ${error.name} is a bug in Pacer. Please report it with these lines:\n${lines}`;
}

function sourcePosition(frame: NodeJS.CallSite): string | undefined {
  const file = frame.getFileName();
  const line = frame.getLineNumber();
  const column = frame.getColumnNumber();
  if (!file?.startsWith('file:') || !line || !column) return undefined;

  // V8 counts lines and columns from 1, and a source map counts them from 0.
  const entry = readSourceMap(file)?.findEntry(line - 1, column - 1);
  if (!entry || !('originalSource' in entry)) return `${file}:${line}:${column}`;
  const source = entry.originalSource.replace(/^(\.\.\/)+/, '');
  return `${source}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
}

/** Maps are read only here, since Node's `--enable-source-maps` would read them at every start. */
function readSourceMap(fileUrl: string): SourceMap | undefined {
  try {
    return new SourceMap(JSON.parse(readFileSync(new URL(`${fileUrl}.map`), 'utf8')));
  } catch {
    // Without a map, the position in the bundle is still worth printing.
    return undefined;
  }
}
