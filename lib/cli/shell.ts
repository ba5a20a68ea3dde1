import type { Clock } from '../base/clock.js';
import { codeOf, messageOf } from '../base/errors.js';
import { escapeInQuotes, printable } from '../base/text.js';
import type { Variables } from '../config/config.js';
import type { Screen } from './table.js';

/** What a command is given by whoever calls it. `signals` emits SIGINT, SIGTERM and SIGHUP. */
export type Surroundings = Pick<NodeJS.Process, 'stdout' | 'stderr'> & {
  /** Only `top` opens it, since that may make a pipe non-blocking for its other readers. */
  stdin(): NodeJS.ReadStream;
  env: Variables;
  clock: Clock;
  signals: NodeJS.EventEmitter;
};

export type Shell = ReturnType<typeof openShell>;

export const jsonText = (document: unknown, indent: number): string =>
  escapeInQuotes(JSON.stringify(document, null, indent), 'json');

/** One call's surroundings, with the ways to print to them. Calls share nothing. */
export function openShell(surroundings: Surroundings) {
  const { stdout, stderr } = surroundings;
  const outputLost = new AbortController();
  const shell = {
    ...surroundings,
    exitCode: 0,
    /** For a command whose job is not its output: it goes on, and succeeds, even if that is lost. */
    outputIsLog: false,
    /** Aborts once the command's result can no longer be printed. */
    whenOutputIsLost: outputLost.signal,
    screen: (): Screen =>
      stdout.isTTY
        ? { width: stdout.columns || 80, colour: stdout.hasColors() }
        : { colour: false },
    print: (text: string): void => void stdout.write(`${text}\n`),
    printJson: (document: unknown): void => shell.print(jsonText(document, 2)),
    /** Progress and faults go to standard error, so that standard output can be piped. */
    note: (text: string): void =>
      void stderr.write(`${text.split('\n').map(printable).join('\n')}\n`),
    complain: (message: string): void => shell.note(`pacer: ${printable(message)}`),
    /** A terminal gets one line that is rewritten, and a log a line at each quarter. */
    showProgress(text: string, done: number, total: number): void {
      if (stderr.isTTY) stderr.write(`\r\x1b[K${done < total ? text : ''}`);
      else if (done === 1 || done % Math.ceil(total / 4) === 0) shell.note(text);
    },
  };

  // A failed write must not end the process, since a pass that is under way has to finish. Node
  // tries each later write anew, so a log resumes when the disk has room again.
  for (const stream of [stdout, stderr]) stream.on('error', () => {});
  stdout.once('error', (error) => {
    const message = `cannot write the output: ${messageOf(error)}`;
    if (shell.outputIsLog) return shell.complain(`${message}. Pacer goes on without it`);
    outputLost.abort();
    // A reader such as `head` may leave early.
    if (codeOf(error) === 'EPIPE') return;
    shell.complain(message);
    shell.exitCode = 1;
  });
  return shell;
}
