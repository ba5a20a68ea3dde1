import { Command, CommanderError } from '@commander-js/extra-typings';
import manifest from '../../package.json' with { type: 'json' };
import { messageOf, UsageError } from '../base/errors.js';
import { sourceLines } from '../base/source-lines.js';
import { addAgents } from './commands/agents.js';
import { addApply } from './commands/apply.js';
import { addBackup, addRestore } from './commands/backup.js';
import { addCapacity } from './commands/capacity.js';
import { addCheck } from './commands/check.js';
import { addDemo } from './commands/demo.js';
import { addDrain, addUndrain } from './commands/drain.js';
import { addExplain } from './commands/explain.js';
import { addExport } from './commands/export.js';
import { addHistory } from './commands/history.js';
import { addKpis } from './commands/kpis.js';
import { addLeave } from './commands/leave.js';
import { addPause, addResume } from './commands/pause.js';
import { addReplay } from './commands/replay.js';
import { addReport } from './commands/report.js';
import { addRun } from './commands/run.js';
import { addServe } from './commands/serve.js';
import { addSet, addUnset } from './commands/set.js';
import { addStatus } from './commands/status.js';
import { addSurvey } from './commands/survey.js';
import { addTop } from './commands/top.js';
import { addTune } from './commands/tune.js';
import { addConnectionFlags } from './connection-flags.js';
import { openShell, type Shell, type Surroundings } from './shell.js';

/** The build fills this in. It is empty if the tree's commit is unknown. */
declare const BUILT_COMMIT: string | undefined;
const commit = typeof BUILT_COMMIT === 'string' ? BUILT_COMMIT : '';

/** In the order that `pacer --help` lists them. */
const COMMANDS = [
  addSurvey,
  addRun,
  addDemo,
  addStatus,
  addExplain,
  addHistory,
  addReport,
  addCapacity,
  addServe,
  addCheck,
  addSet,
  addUnset,
  addPause,
  addResume,
  addLeave,
  addDrain,
  addUndrain,
  addApply,
  addExport,
  addBackup,
  addRestore,
  addKpis,
  addAgents,
  addTop,
  addReplay,
  addTune,
];

/**
 * Every command's file is loaded at start-up. So a command imports whatever needs the AWS SDK,
 * undici, yaml or csv-parse inside its action, and the others don't wait for it.
 */
function buildProgram(shell: Shell): Command {
  const program = new Command('pacer')
    .description('Keeps every Marathon app at the size its load needs.')
    .version(commit ? `${manifest.version}+${commit}` : manifest.version)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => shell.stdout.write(text),
      writeErr: (text) => shell.stderr.write(text),
      getOutHelpWidth: () => shell.screen().width ?? 80,
      outputError: () => {},
    });
  addConnectionFlags(program, shell);
  for (const addCommand of COMMANDS) addCommand(program, shell);
  return program;
}

/** Runs the command, and returns its exit code once all is written. Several may run at once. */
export async function runPacer(args: string[], surroundings: Surroundings): Promise<number> {
  const shell = openShell(surroundings);
  // This lets `--dry_run` stand for `--dry-run`.
  const words = args.map((word) =>
    word.replace(/^--\w[\w-]*/, (flag) => flag.replaceAll('_', '-')),
  );
  try {
    await buildProgram(shell).parseAsync(words, { from: 'user' });
  } catch (error) {
    shell.exitCode = exitCodeOf(error);
    // Commander also throws after it has printed the help or the version.
    const isHelp = error instanceof CommanderError && /help|version/.test(error.code);
    if (!isHelp) reportFailure(shell, error, words.includes('--json'));
  }
  for (const stream of [shell.stdout, shell.stderr]) {
    await new Promise((flushed) => stream.write('', flushed));
  }
  return shell.exitCode;
}

function exitCodeOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  return error instanceof UsageError ? 2 : 1;
}

function reportFailure(shell: Shell, error: unknown, json: boolean): void {
  // A mistyped flag's value may be a password, so it is left out.
  const message = messageOf(error)
    .replace(/^error: /, '')
    .replace(/^(unknown option '[^=']*)=.*'/, "$1'");
  shell.complain(message);
  shell.stderr.write(sourceLines(error));
  if (json) shell.printJson({ error: message });
}
