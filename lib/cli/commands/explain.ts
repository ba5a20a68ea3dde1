import type { Command } from '@commander-js/extra-typings';
import { normalizeId } from '../../cluster/app.js';

import { withQuestions } from '../connect.js';
import { configOf } from '../connection-flags.js';
import { define, JSON_FLAG } from '../define.js';
import type { Shell } from '../shell.js';
import { renderExplanation } from './explain-text.js';

export function addExplain(program: Command, shell: Shell): void {
  define(program, 'explain <app>', 'why an app was or was not scaled', [
    'pacer explain /shop/web',
    'pacer explain /shop/web --json',
  ])
    .option(...JSON_FLAG)
    .action(async (app, { json }, command) => {
      const config = configOf(shell, command);
      const explanation = await withQuestions(shell, config, (ask) =>
        ask('explain', { app: normalizeId(app) }),
      );
      if (json) shell.printJson(explanation);
      else shell.print(renderExplanation(explanation, shell.clock.now(), shell.screen()));
      if (explanation.error || explanation.dryRun?.outcome === 'failed') shell.exitCode = 1;
    });
}
