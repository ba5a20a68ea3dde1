import type { Command } from '@commander-js/extra-typings';
import { normalizeId } from '../../cluster/app.js';

import { hasFailure, type Report } from '../../decision/report.js';
import { checkCanScale, withContext, withQuestions } from '../connect.js';
import { configOf } from '../connection-flags.js';
import { define, JSON_FLAG, repeated } from '../define.js';
import { jsonText, type Shell } from '../shell.js';
import { onceOrWatching } from '../watch.js';
import { renderPass } from './run-text.js';

export function addRun(program: Command, shell: Shell): void {
  define(program, 'run', 'measure, decide and scale', [
    'MARATHON_URL=http://marathon:8080 pacer run --dry-run',
    'pacer run --app /shop/web --json',
    'pacer run --watch',
  ])
    .option('--dry-run', 'say what would be done, and write nothing')
    .option('--app <id>', 'only this app; may be repeated', repeated)
    .option('--watch', 'run a pass each interval until stopped')
    .option(...JSON_FLAG)
    .action(async ({ dryRun = false, app, watch, json }, command) => {
      const config = configOf(shell, command);
      const apps = app && [...new Set(app.map(normalizeId))];

      /** Prints a pass, and says whether all went well. */
      function show(report: Report): boolean {
        if (!json) shell.print(renderPass(report, shell.screen()) + (watch ? '\n' : ''));
        else if (watch) shell.print(jsonText(report, 0));
        else shell.printJson(report);
        if (report.error) shell.complain(report.error);
        return !hasFailure(report);
      }

      if (dryRun) {
        return withQuestions(shell, config, (ask) =>
          onceOrWatching(shell, watch, config.interval, async () =>
            show(await ask('dryRun', { apps })),
          ),
        );
      }
      checkCanScale(config, 'add --dry-run');
      if (watch) shell.outputIsLog = true;
      const { collect } = await import('../../collect/collect.js');
      const { keepCapacity } = await import('../../collect/capacity.js');
      const { notify } = await import('../../collect/webhook.js');
      await withContext(shell, config, 'write', (context) =>
        onceOrWatching(shell, watch, config.interval, async () => {
          const { report, notifications = [] } = await collect(context, { dryRun, apps });
          const wentWell = show(report);
          const { failure } = await notify(context, notifications, Date.parse(report.startedAt));
          if (failure) shell.complain(failure);
          if (!apps) await keepCapacity(context, report);
          return wentWell;
        }),
      );
    });
}
