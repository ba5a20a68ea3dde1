import { existsSync } from 'node:fs';
import { type Command, Option } from '@commander-js/extra-typings';
import { UsageError } from '../../base/errors.js';
import { plural, printable, quote } from '../../base/text.js';
import type { Fault } from '../../operate/check/check-file.js';
import { parsePattern } from '../../settings/pattern.js';
import { withContext } from '../connect.js';
import { configOf } from '../connection-flags.js';
import { define, JSON_FLAG, repeated } from '../define.js';
import type { Shell } from '../shell.js';
import { findingLine } from './check-text.js';
import { DRY_RUN_FLAG, reasonText } from './set.js';
import { printEditResult } from './set-text.js';

const EVERY_ID = '/*';

export const pruneOption = (help: string) =>
  new Option('--prune [pattern]', help).preset(EVERY_ID).argParser<string[]>(repeated);

export function addApply(program: Command, shell: Shell): void {
  define(program, 'apply [files...]', 'store the settings of files or folders', [
    'pacer apply pacer.yml --dry-run',
    'pacer apply pacer/ --prune',
    "pacer apply shop.yml --prune '/shop/*' --reason 'Raise max for the sale'",
  ])
    .usage('[options] <files...>')
    .option(...DRY_RUN_FLAG)
    .option('--exit-code', 'with --dry-run: exit 1 if anything would change')
    .addOption(pruneOption('also remove the settings of such ids, if the files lack them'))
    .option('--reason <text>', 'shown in history', reasonText)
    .option(...JSON_FLAG)
    .action(async (files, flags, command) => {
      const { dryRun, exitCode, reason, json } = flags;
      if (exitCode && !dryRun) throw new UsageError('--exit-code needs --dry-run');
      const { paths, prune } = pathsAndPatterns(files, [flags.prune ?? []].flat());
      const config = configOf(shell, command);
      const { loadSettingsFiles } = await import('../../operate/check/read-files.js');
      const { applySettings } = await import('../../operate/edit/apply.js');
      const { scopes, faults } = await loadSettingsFiles(paths);
      if (faults.length > 0) refuseFiles(shell, faults);
      const result = await withContext(shell, config, dryRun ? 'read' : 'write', (context) =>
        applySettings(context, scopes, { prune, reason, dryRun }),
      );
      if ('faults' in result) refuseFiles(shell, result.faults);
      printEditResult(shell, result, json);
      if (exitCode && result.changes.length > 0) shell.exitCode = 1;
    });
}

/**
 * In `apply --prune pacer.yml`, the word after `--prune` is the only file. Beside other files we
 * don't guess: a pattern that is taken for a file would prune every other team's apps.
 */
export function pathsAndPatterns(
  files: string[],
  words: string[],
): { paths: string[]; prune: string[] } {
  if (files.length === 0) {
    if (words.length === 1 && words[0] !== EVERY_ID) return { paths: words, prune: [EVERY_ID] };
    throw new UsageError('name a settings file or a folder, as in: pacer apply pacer.yml');
  }
  const path = words.find((word) => /\.(ya?ml|json)$/i.test(word) || existsSync(word));
  if (path !== undefined) {
    throw new UsageError(
      `${quote(path)} after --prune looks like a file or a folder: put --prune after the files, and a pattern in quotes, as in --prune '/shop/*'`,
    );
  }
  return { paths: files, prune: words.map(parsePattern) };
}

export function refuseFiles(shell: Shell, faults: readonly Fault[]): never {
  for (const fault of faults) {
    shell.note(
      'file' in fault ? findingLine(fault.file, fault) : printable(`error: ${fault.message}`),
    );
  }
  const [file, ...others] = new Set(faults.map((fault) => ('file' in fault ? fault.file : '')));
  const subject = file && others.length === 0 ? `${file} has` : 'the settings have';
  throw new Error(`nothing was changed: ${subject} ${plural(faults.length, 'fault')}`);
}
