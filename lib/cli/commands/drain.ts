import type { Command } from '@commander-js/extra-typings';
import { withContext, withQuestions } from '../connect.js';
import { configOf } from '../connection-flags.js';
import { define, JSON_FLAG } from '../define.js';
import type { Shell } from '../shell.js';
import { DRY_RUN_FLAG } from './set.js';
import { printEditResult } from './set-text.js';

export function addDrain(program: Command, shell: Shell): void {
  define(program, 'drain <agent>', "move an agent's tasks elsewhere, without a dip", [
    'pacer drain agent-7.example.com --dry-run',
    'pacer drain 0a1b2c3d-S7 --stage prod',
  ])
    .option(...DRY_RUN_FLAG)
    .option(...JSON_FLAG)
    .action(async (agent, { dryRun = false, json }, command) => {
      const config = configOf(shell, command);
      const plan = await withQuestions(shell, config, (ask) => ask('drainPlan', { agent }));
      const { drain } = await import('../../operate/edit/drain.js');
      const result = await withContext(shell, config, dryRun ? 'read' : 'write', (context) =>
        drain(context, plan, dryRun),
      );
      printEditResult(shell, result, json);
    });
}

export function addUndrain(program: Command, shell: Shell): void {
  define(program, 'undrain <agent>', 'end a drain, so that the agent takes tasks again', [
    'pacer undrain agent-7.example.com',
  ])
    .option(...DRY_RUN_FLAG)
    .option(...JSON_FLAG)
    .action(async (agent, { dryRun = false, json }, command) => {
      const config = configOf(shell, command);
      const { undrain } = await import('../../operate/edit/drain.js');
      const result = await withContext(shell, config, dryRun ? 'read' : 'write', (context) =>
        undrain(context, agent, dryRun),
      );
      printEditResult(shell, result, json);
    });
}
