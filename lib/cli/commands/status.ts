import type { Command } from '@commander-js/extra-typings';
import { withContext } from '../connect.js';
import { configOf } from '../connection-flags.js';
import { define, JSON_FLAG } from '../define.js';
import type { Shell } from '../shell.js';
import { renderStatus } from './status-text.js';

export function addStatus(program: Command, shell: Shell): void {
  define(program, 'status', 'all apps at the last pass, trouble first', [
    'pacer status',
    'pacer status --table pacer-prod-Table-1ABC --json',
    'pacer status --trouble ',
  ])
    .option('--trouble', 'only apps in trouble; exit 1 if any are, in an outage, or if passes fail')
    .option(...JSON_FLAG)
    .action(async ({ trouble = false, json }, command) => {
      const config = configOf(shell, command);
      const { isInTrouble, needsAttention, readStatus } = await import(
        '../../operate/look/status.js'
      );
      const status = await withContext(shell, config, 'read', readStatus);
      if (!json) shell.print(renderStatus(status, shell.clock.now(), shell.screen(), trouble));
      else shell.printJson(trouble ? { ...status, apps: status.apps.filter(isInTrouble) } : status);
      if (trouble && needsAttention(status)) shell.exitCode = 1;
    });
}
