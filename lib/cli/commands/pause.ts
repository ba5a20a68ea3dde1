import type { Command } from '@commander-js/extra-typings';
import { oneOf } from '../../base/values.js';
import { parsePattern } from '../../settings/pattern.js';
import { CLUSTER } from '../../settings/stored.js';
import { withContext } from '../connect.js';
import { configOf } from '../connection-flags.js';
import { define, JSON_FLAG, parsedBy } from '../define.js';
import type { Shell } from '../shell.js';
import { noteOf, withNoteFlags } from './set.js';
import { printEditResult } from './set-text.js';

const scopeOf = (app: string | undefined): string =>
  app === undefined ? CLUSTER : parsePattern(app);

export function addPause(program: Command, shell: Shell): void {
  withNoteFlags(
    define(program, 'pause [app]', 'stop scaling an app, or all', [
      'pacer pause',
      "pacer pause /shop/web --only in --for 2h --reason 'database is down'",
    ]),
  )
    .option(...JSON_FLAG)
    .option('--only <direction>', 'stop only scaling in, or out', parsedBy(oneOf('in', 'out')))
    .action(async (app, flags, command) => {
      const config = configOf(shell, command);
      const scope = scopeOf(app);
      const { pause } = await import('../../operate/edit/pause.js');
      const result = await withContext(shell, config, 'write', (context) =>
        pause(context, scope, {
          direction: flags.only ?? true,
          ...noteOf(shell, flags.for, flags.reason),
        }),
      );
      printEditResult(shell, result, flags.json);
    });
}

export function addResume(program: Command, shell: Shell): void {
  define(program, 'resume [app]', 'end a pause, or else a hold on scale-in', [
    'pacer resume',
    'pacer resume /shop/web',
  ])
    .option(...JSON_FLAG)
    .action(async (app, { json }, command) => {
      const config = configOf(shell, command);
      const scope = scopeOf(app);
      const { resume } = await import('../../operate/edit/pause.js');
      const result = await withContext(shell, config, 'write', (context) => resume(context, scope));
      printEditResult(shell, result, json);
    });
}
