import type { Command } from '@commander-js/extra-typings';

import { splitAppAndOverrides } from '../../settings/overrides.js';
import { parsePattern } from '../../settings/pattern.js';
import { withQuestions } from '../connect.js';
import { configOf } from '../connection-flags.js';
import { define, JSON_FLAG } from '../define.js';
import type { Shell } from '../shell.js';
import { renderSurvey } from './survey-text.js';

export function addSurvey(program: Command, shell: Shell): void {
  define(program, 'survey [app] [key=value...]', 'what every app reserves, uses and needs now', [
    'MARATHON_URL=http://marathon:8080 pacer survey',
    "pacer survey '/shop/*' min=2 cpu=70%",
  ])
    .option(...JSON_FLAG)
    .action(async (first, rest, { json }, command) => {
      const config = configOf(shell, command);
      const { app, overrides } = splitAppAndOverrides(first, rest);
      const scope = app === undefined ? undefined : parsePattern(app);
      const settings = overrides.map(({ key, text }) => `${key}=${text}`);
      const result = await withQuestions(shell, config, (ask) =>
        ask('survey', { scope, settings }),
      );
      if (config.stage) {
        // The next command has to reach the same stack.
        const region = config.variables.AWS_REGION
          ? ` --region ${config.variables.AWS_REGION}`
          : '';
        const pacer = `$1pacer --stage ${config.stage}${region} `;
        result.next.command = result.next.command.replace(/(^|&& )pacer /g, pacer);
      }
      if (json) shell.printJson(result);
      else shell.print(renderSurvey(result, shell.screen()));
    });
}
