#!/usr/bin/env node
import { CommanderError } from '@commander-js/extra-typings';
import { messageOf, UsageError } from '../base/errors.js';
import { keepStacksOfBugs, noteSourceLines } from './bugs.js';
import { complain, handleOutputErrors, printJson } from './output.js';
import { buildProgram } from './program.js';

const EXIT_GRACE_MS = 250;

keepStacksOfBugs();

// Node's own report would print the error's properties, which may hold a URL with its password.
process.on('uncaughtException', (error) => {
  complain(messageOf(error));
  noteSourceLines(error);
  process.exit(1);
});

handleOutputErrors();

const argv = process.argv.map(withDashes);
try {
  await buildProgram().parseAsync(argv);
} catch (error) {
  process.exitCode = exitCodeOf(error);
  if (!isHelpOrVersion(error)) reportFailure(error);
}
await endProcess();

/** Lets `--dry_run` stand for `--dry-run`. */
function withDashes(argument: string): string {
  return argument.replace(/^--\w[\w-]*/, (flag) => flag.replaceAll('_', '-'));
}

/** Commander throws after it has printed the help or the version. */
function isHelpOrVersion(error: unknown): boolean {
  return error instanceof CommanderError && /help|version/.test(error.code);
}

function exitCodeOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  return error instanceof UsageError ? 2 : 1;
}

function reportFailure(error: unknown): void {
  // A mistyped flag's value may be a password, so it is left out.
  const message = messageOf(error)
    .replace(/^error: /, '')
    .replace(/^(unknown option '[^=']*)=.*'/, "$1'");
  complain(message);
  noteSourceLines(error);
  if (argv.includes('--json')) printJson({ error: message });
}

/**
 * Lets Node end by itself, because straight after heavy work `process.exit()` can deadlock with a
 * compiler thread (nodejs/node#54918). We call it only if something still holds the process open,
 * as an abandoned connection attempt does for seconds.
 */
async function endProcess(): Promise<void> {
  const flush = (stream: NodeJS.WriteStream): Promise<unknown> =>
    new Promise((resolve) => stream.write('', resolve));
  await Promise.all([flush(process.stdout), flush(process.stderr)]);
  setTimeout(() => process.exit(), EXIT_GRACE_MS).unref();
}
