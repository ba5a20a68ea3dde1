// `pacer report --settings`. The command `report` declares its flags.

import { UsageError } from '../../base/errors.js';
import type { Config } from '../../config/config.js';
import { loadSettingsFiles } from '../../operate/check/read-files.js';
import { readWhatIf, type WhatIfOptions } from '../../operate/what-if/what-if.js';
import { withContext } from '../connect.js';
import type { Shell } from '../shell.js';
import { paragraph } from '../table.js';
import { pathsAndPatterns, refuseFiles } from './apply.js';
import { renderWhatIf, whatIfJson, whatIfMarkdown } from './what-if-text.js';

type Flags = { settings?: string[]; prune?: string | string[]; markdown?: boolean; json?: boolean };

export async function reportOnFiles(
  shell: Shell,
  config: Config,
  flags: Flags,
  { overrides, ...options }: Omit<WhatIfOptions, 'prune'> & { overrides: readonly unknown[] },
): Promise<void> {
  if (!flags.settings)
    throw new UsageError(`${flags.markdown ? '--markdown' : '--prune'} needs --settings`);
  if (overrides.length > 0)
    throw new UsageError('give settings either in files or as key=value, not both');
  const { paths, prune } = pathsAndPatterns(flags.settings, [flags.prune ?? []].flat());
  const { scopes, faults } = await loadSettingsFiles(paths);
  if (faults.length > 0) refuseFiles(shell, faults);
  const report = await withContext(shell, config, 'read', (context) =>
    readWhatIf(context, scopes, { ...options, prune }),
  );
  if ('faults' in report) refuseFiles(shell, report.faults);

  if (flags.json) return shell.printJson(whatIfJson(report));
  shell.print(flags.markdown ? whatIfMarkdown(report) : renderWhatIf(report, shell.screen()));
  for (const warning of report.warnings)
    shell.note(paragraph(`Warning: ${warning}`, shell.screen()));
}
