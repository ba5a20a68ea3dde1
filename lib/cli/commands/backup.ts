import type { Command } from '@commander-js/extra-typings';
import { dateTime } from '../../base/format.js';
import { plural, printable } from '../../base/text.js';
import { withContext } from '../connect.js';
import { configOf } from '../connection-flags.js';
import { define, JSON_FLAG } from '../define.js';
import type { Shell } from '../shell.js';

export function addBackup(program: Command, shell: Shell): void {
  define(program, 'backup <file>', 'write all that the store holds to a file', [
    'pacer backup pacer.backup',
    'pacer backup prod.backup --stage prod',
  ])
    .option(...JSON_FLAG)
    .action(async (file, { json }, command) => {
      const { backup } = await import('../../operate/edit/backup.js');
      const result = await withContext(shell, configOf(shell, command), 'read', (context) =>
        backup(context, file),
      );
      const { items, store, damage, unreadable } = result;
      if (json) shell.printJson(result);
      else shell.print(printable(`Wrote ${plural(items, 'item')} of ${store} to ${result.file}.`));
      for (const name of unreadable)
        shell.complain(`the item ${name} is damaged, and was left out`);
      if (damage) {
        shell.complain(`the backup may lack items, since ${damage}`);
        shell.exitCode = 1;
      }
    });
}

export function addRestore(program: Command, shell: Shell): void {
  define(program, 'restore <file>', 'load a backup into a store of either kind', [
    'pacer restore pacer.backup --state-dir /var/lib/pacer',
    'pacer restore pacer.backup --stage prod --replace',
  ])
    .option('--replace', 'also if the store is in use; all that it holds is replaced')
    .option(...JSON_FLAG)
    .action(async (file, { replace, json }, command) => {
      const config = configOf(shell, command);
      const { checkBackup, restore } = await import('../../operate/edit/backup.js');
      const checked = await checkBackup(file);
      const result = await withContext(shell, config, 'restore', (context) =>
        restore(context, checked, { replace }),
      );
      for (const scope of result.resumed)
        shell.complain(`the pause of ${scope} is lifted, since the backup lacks it`);
      if (json) return shell.printJson(result);
      const { items, backupAt, store, removed } = result;
      const taken = `${dateTime(Date.parse(backupAt))} UTC`;
      const others = removed > 0 ? `, and removed ${plural(removed, 'other item')}` : '';
      shell.print(
        printable(`Restored ${plural(items, 'item')} from ${taken} to ${store}${others}.`),
      );
      shell.print(
        'An app that has gone to 0 since then counts as suspended: see pacer status after a pass.',
      );
    });
}
