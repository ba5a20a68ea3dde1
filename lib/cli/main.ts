#!/usr/bin/env node
import { systemClock } from '../base/clock.js';
import { caughtBugs, messageOf } from '../base/errors.js';
import { sourceLines } from '../base/source-lines.js';
import { printable } from '../base/text.js';
import { runPacer } from './program.js';

const EXIT_GRACE_MS = 250;
const { argv, env, stdout, stderr } = process;

caughtBugs.subscribe((bug) => stderr.write(sourceLines(bug)));

// Node's own report would print the error's properties, which may hold a URL with its password.
process.on('uncaughtException', (error) => {
  stderr.write(`pacer: ${printable(messageOf(error))}\n${sourceLines(error)}`);
  process.exit(1);
});

const surroundings = { env, stdin: () => process.stdin, stdout, stderr, signals: process };
process.exitCode = await runPacer(argv.slice(2), { ...surroundings, clock: systemClock });

// Node ends by itself if it can, because straight after heavy work `process.exit()` can deadlock
// with a compiler thread (nodejs/node#54918). An abandoned connection attempt would hold it open.
setTimeout(() => process.exit(), EXIT_GRACE_MS).unref();
