import { codeOf, messageOf } from '../base/errors.js';
import { escapeInQuotes, printable } from '../base/text.js';
import type { Screen } from './table.js';

let outputIsLog = false;

/** For a command whose job is not its output: it goes on, and succeeds, even if that is lost. */
export function treatOutputAsLog(): void {
  outputIsLog = true;
}

const outputLost = new AbortController();

/** Aborts once a command's result can no longer be printed. */
export const whenOutputIsLost = outputLost.signal;

/** Keeps a failed write from ending the process, since a pass that is under way has to finish. */
export function handleOutputErrors(): void {
  let hasFailed = false;
  process.stderr.on('error', () => {});
  // Node tries each later write anew, so a log resumes when the disk has room again.
  process.stdout.on('error', (error) => {
    if (hasFailed) return;
    hasFailed = true;
    const message = `cannot write the output: ${messageOf(error)}`;
    if (outputIsLog) return complain(`${message}. Pacer goes on without it`);
    outputLost.abort();
    // A reader such as `head` may leave early.
    if (codeOf(error) === 'EPIPE') return;
    complain(message);
    process.exitCode = 1;
  });
}

export function screen(): Screen {
  const { isTTY, columns } = process.stdout;
  return isTTY ? { width: columns || 80, colour: process.stdout.hasColors() } : { colour: false };
}

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export const jsonText = (document: unknown, indent: number): string =>
  escapeInQuotes(JSON.stringify(document, null, indent), 'json');

export const printJson = (document: unknown): void => print(jsonText(document, 2));

/** Progress and faults go to standard error, so that standard output can be piped. */
export function note(text: string): void {
  process.stderr.write(`${text.split('\n').map(printable).join('\n')}\n`);
}

/**
 * A terminal gets one line that is rewritten. A log gets a line at the start and at each quarter.
 */
export function showProgress(text: string, done: number, total: number): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${done < total ? text : ''}`);
  else if (done === 1 || done % Math.ceil(total / 4) === 0) note(text);
}

export const complain = (message: string): void => note(`pacer: ${printable(message)}`);
