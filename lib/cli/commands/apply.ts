import type { Command } from '@commander-js/extra-typings';
import { plural } from '../../base/text.js';
import type { applySettings } from '../../operate/apply.js';
import type { CountedEdit } from '../../operate/edit-counts.js';
import type { Editing } from '../../operate/session.js';
import type { Finding } from '../../settings/document.js';
import { withContext } from '../connect.js';
import { configOf } from '../connection-flags.js';
import { define, JSON_FLAG } from '../define.js';
import { note } from '../output.js';
import { findingLine } from './check-text.js';
import { DRY_RUN_FLAG, withRoom } from './set.js';
import { printEditResult } from './set-text.js';

export function addApply(program: Command): void {
  define(program, 'apply <file>', "store a YAML or JSON file's settings", [
    'pacer apply pacer.yml --dry-run',
    'pacer apply pacer.yml --prune',
  ])
    .option(...DRY_RUN_FLAG)
    .option('--prune', 'also remove the settings of ids that the file lacks')
    .option(...JSON_FLAG)
    .action(async (path, { dryRun, prune, json }, command) => {
      const config = configOf(command);
      const file = await readSettingsFile(path);
      const result = await withContext(config, dryRun ? 'read' : 'write', (context) =>
        applyFile(context, file, { prune, dryRun }),
      );
      printEditResult(result, json);
    });
}

type SettingsFile = { path: string; scopes: Parameters<typeof applySettings>[1] };

export async function readSettingsFile(path: string): Promise<SettingsFile> {
  const { loadSettingsFile } = await import('../../operate/apply.js');
  const { scopes, faults } = await loadSettingsFile(path);
  if (faults.length > 0) refuseFile(path, faults);
  return { path, scopes };
}

export async function applyFile(
  context: Editing,
  { path, scopes }: SettingsFile,
  options: { prune?: boolean; dryRun?: boolean },
): Promise<CountedEdit> {
  const { applySettings } = await import('../../operate/apply.js');
  const result = await applySettings(withRoom(context), scopes, options);
  if ('faults' in result) refuseFile(path, result.faults);
  return result;
}

function refuseFile(path: string, faults: readonly Finding[]): never {
  for (const fault of faults) note(findingLine(path, fault));
  throw new Error(`nothing was changed: ${path} has ${plural(faults.length, 'fault')}`);
}
