import type { Command } from '@commander-js/extra-typings';
import type { Config } from '../../config/config.js';

import { withQuestions } from '../connect.js';
import { configOf } from '../connection-flags.js';
import { define, JSON_FLAG } from '../define.js';
import type { Shell } from '../shell.js';
import { renderChecks, renderFindings } from './check-text.js';

export function addCheck(program: Command, shell: Shell): void {
  define(program, 'check [files...]', 'find faults in files or folders, or in the set-up', [
    'pacer check',
    'pacer check pacer/',
    'pacer check pacer.yml marathon/*.json',
  ])
    .option(...JSON_FLAG)
    .action(async (paths, { json = false }, command) => {
      const ok =
        paths.length > 0
          ? await printFileFindings(shell, paths, json)
          : await printClusterChecks(shell, configOf(shell, command), json);
      if (!ok) shell.exitCode = 1;
    });
}

const hasNoFault = (results: readonly { level: string }[]): boolean =>
  results.every(({ level }) => level !== 'fault');

async function printFileFindings(shell: Shell, paths: string[], json: boolean): Promise<boolean> {
  const { checkFiles } = await import('../../operate/check/check-file.js');
  const files = await checkFiles(paths, shell.clock.now());
  const findings = files.flatMap(({ file, findings }) =>
    findings.map((finding) => ({ file, ...finding })),
  );
  const ok = hasNoFault(findings);
  if (json) shell.printJson({ ok, findings });
  else shell.print(files.map(renderFindings).join('\n'));
  return ok;
}

async function printClusterChecks(shell: Shell, config: Config, json: boolean): Promise<boolean> {
  const checks = await withQuestions(shell, config, (ask) => ask('check', {}));
  const ok = hasNoFault(checks);
  if (json) shell.printJson({ ok, checks });
  else shell.print(renderChecks(checks, shell.screen()));
  return ok;
}
