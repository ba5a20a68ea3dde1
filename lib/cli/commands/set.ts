import type { Command } from '@commander-js/extra-typings';
import { BadValue } from '../../base/values.js';
import { canonical, entriesOfPairs, keyOf } from '../../settings/entry.js';
import { parsePattern } from '../../settings/pattern.js';
import type { Note } from '../../settings/stored.js';
import { withContext } from '../connect.js';
import { configOf } from '../connection-flags.js';
import { define, JSON_FLAG, parsedBy, positiveDuration } from '../define.js';
import type { Shell } from '../shell.js';
import { printEditResult } from './set-text.js';

const MAX_REASON_LENGTH = 500;

export const reasonText = parsedBy((text) => {
  if (text.length > MAX_REASON_LENGTH) {
    throw new BadValue(`write at most ${MAX_REASON_LENGTH} characters`);
  }
  return text;
});

/** Adds the flags that `set` and `pause` share: how long a change lasts, and why it was made. */
export const withNoteFlags = <Args extends unknown[]>(command: Command<Args>) =>
  command
    .option('--for <duration>', 'undo it by itself after this long', positiveDuration)
    .option('--reason <text>', 'shown in status, explain and history', reasonText);

export const noteOf = (shell: Shell, lasting?: number, reason?: string): Note => ({
  until: lasting && shell.clock.now() + lasting,
  reason,
});

export const DRY_RUN_FLAG = ['--dry-run', 'show what would change, and store nothing'] as const;

export function addSet(program: Command, shell: Shell): void {
  withNoteFlags(
    define(program, 'set <app> <key=value...>', 'store settings; nothing restarts', [
      'pacer set /shop/web max=20 cpu=70%',
      "pacer set '/shop/*' min=10 --for 2h --reason 'TV spot'",
    ]),
  )
    .option(...DRY_RUN_FLAG)
    .option(...JSON_FLAG)
    .action(async (app, pairs, flags, command) => {
      const config = configOf(shell, command);
      const entries = entriesOfPairs(pairs).map((entry) => ({ ...entry, text: canonical(entry) }));
      const scope = parsePattern(app);
      const { setSettings } = await import('../../operate/edit/set.js');
      const { dryRun } = flags;
      const note = noteOf(shell, flags.for, flags.reason);
      const result = await withContext(shell, config, dryRun ? 'read' : 'write', (context) =>
        setSettings(context, scope, entries, note, { dryRun }),
      );
      printEditResult(shell, result, flags.json);
    });
}

export function addUnset(program: Command, shell: Shell): void {
  define(program, 'unset <app> [keys...]', 'remove stored settings; by default all', [
    'pacer unset /shop/web min',
    "pacer unset '/shop/*'",
    "pacer unset '/*' shadow --matching",
  ])
    .option('--matching', 'also edit every stored id that the pattern covers')
    .option(...DRY_RUN_FLAG)
    .option(...JSON_FLAG)
    .action(async (app, names, { matching, dryRun, json }, command) => {
      const config = configOf(shell, command);
      const keys = names.map((name) => keyOf(name, ''));
      const scope = parsePattern(app);
      const { unsetSettings } = await import('../../operate/edit/set.js');
      const result = await withContext(shell, config, dryRun ? 'read' : 'write', (context) =>
        unsetSettings(context, scope, keys, { matching, dryRun }),
      );
      printEditResult(shell, result, json);
    });
}
