import type { Command } from '@commander-js/extra-typings';
import { plural } from '../../base/text.js';
import type { Finding } from '../../settings/document.js';
import { withContext } from '../connect.js';
import { configOf } from '../connection-flags.js';
import { define, JSON_FLAG } from '../define.js';
import type { Shell } from '../shell.js';
import { findingLine } from './check-text.js';
import { DRY_RUN_FLAG } from './set.js';
import { printEditResult } from './set-text.js';

export function addApply(program: Command, shell: Shell): void {
  define(program, 'apply <file>', "store a YAML or JSON file's settings", [
    'pacer apply pacer.yml --dry-run',
    'pacer apply pacer.yml --prune',
  ])
    .option(...DRY_RUN_FLAG)
    .option('--prune', 'also remove the settings of ids that the file lacks')
    .option(...JSON_FLAG)
    .action(async (path, { dryRun, prune, json }, command) => {
      const config = configOf(shell, command);
      const { applySettings, loadSettingsFile } = await import('../../operate/edit/apply.js');
      const { scopes, faults } = await loadSettingsFile(path);
      if (faults.length > 0) refuseFile(shell, path, faults);
      const result = await withContext(shell, config, dryRun ? 'read' : 'write', (context) =>
        applySettings(context, scopes, { prune, dryRun }),
      );
      if ('faults' in result) refuseFile(shell, path, result.faults);
      printEditResult(shell, result, json);
    });
}

export function refuseFile(shell: Shell, path: string, faults: readonly Finding[]): never {
  for (const fault of faults) shell.note(findingLine(path, fault));
  throw new Error(`nothing was changed: ${path} has ${plural(faults.length, 'fault')}`);
}
