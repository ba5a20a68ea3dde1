import type { Command } from '@commander-js/extra-typings';
import { UsageError } from '../../base/errors.js';
import { parsePattern } from '../../settings/pattern.js';
import { withContext } from '../connect.js';
import { configOf } from '../connection-flags.js';
import { define, JSON_FLAG } from '../define.js';
import type { Shell } from '../shell.js';
import { DRY_RUN_FLAG, reasonText } from './set.js';
import { printEditResult } from './set-text.js';

export function addLeave(program: Command, shell: Shell): void {
  define(program, 'leave [app]', 'hand apps back at their baseline', [
    'pacer leave --all --dry-run',
    "pacer leave '/shop/*' --reason 'moving to Kubernetes'",
    'pacer leave /shop/web --undo',
  ])
    .option('--all', 'every app')
    .option('--undo', 'cancel, or manage the apps again')
    .option('--reason <text>', 'shown in status and history', reasonText)
    .option(...DRY_RUN_FLAG)
    .option(...JSON_FLAG)
    .action(async (app, { all = false, json, ...options }, command) => {
      if (all === (app !== undefined)) {
        throw new UsageError('give either an id or a pattern, or --all');
      }
      const config = configOf(shell, command);
      const scope = parsePattern(app ?? '/*');
      const { leave } = await import('../../operate/edit/leave.js');
      const result = await withContext(
        shell,
        config,
        options.dryRun ? 'read' : 'write',
        (context) => leave(context, scope, options),
      );
      printEditResult(shell, result, json);
    });
}
