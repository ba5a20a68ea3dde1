import type { Command } from '@commander-js/extra-typings';
import { UsageError } from '../../base/errors.js';
import { printable } from '../../base/text.js';
import { parseOverrides } from '../../settings/overrides.js';
import { withContext, withQuestions } from '../connect.js';
import { configOf } from '../connection-flags.js';
import { define, JSON_FLAG } from '../define.js';
import type { Shell } from '../shell.js';

export function addExport(program: Command, shell: Shell): void {
  define(program, 'export [key=value...]', 'print the stored settings as a file', [
    'pacer export > pacer.yml',
    'pacer export --all > pacer.yml && pacer apply pacer.yml',
    'pacer export --all min=2 cpu=70% > pacer.yml',
  ])
    .option('--all', 'add a shadow proposal for each app that is not managed')
    .option(...JSON_FLAG)
    .action(async (pairs, { all, json }, command) => {
      const config = configOf(shell, command);
      const overrides = parseOverrides(pairs);
      if (overrides.length > 0 && !all) throw new UsageError('key=value settings need --all');
      const { exportSettings } = await import('../../operate/edit/export.js');
      const { settingsFileText } = await import('./export-text.js');
      const { scopes: apps, notes } = all
        ? await withQuestions(shell, config, (ask) => ask('exportAll', { settings: pairs }))
        : await withContext(shell, config, 'read', (context) => exportSettings(context, {}));
      if (json) shell.printJson({ apps });
      else shell.print(settingsFileText(apps).trimEnd());
      for (const line of notes) shell.note(printable(line));
    });
}
