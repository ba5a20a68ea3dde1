import { Command } from '@commander-js/extra-typings';
import manifest from '../../package.json' with { type: 'json' };
import { addAgents } from './commands/agents.js';
import { addApply } from './commands/apply.js';
import { addBackup, addRestore } from './commands/backup.js';
import { addCheck } from './commands/check.js';
import { addDemo } from './commands/demo.js';
import { addExplain } from './commands/explain.js';
import { addExport } from './commands/export.js';
import { addHistory } from './commands/history.js';
import { addKpis } from './commands/kpis.js';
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
  addServe,
  addCheck,
  addSet,
  addUnset,
  addPause,
  addResume,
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
export function buildProgram(): Command {
  const program = new Command('pacer')
    .description('Keeps every Marathon app at the size its load needs.')
    .version(commit ? `${manifest.version}+${commit}` : manifest.version)
    .exitOverride()
    .configureOutput({ outputError: () => {} });
  addConnectionFlags(program);
  for (const addCommand of COMMANDS) addCommand(program);
  return program;
}
