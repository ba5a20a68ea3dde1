import type { Command } from '@commander-js/extra-typings';
import { amount } from '../../base/values.js';
import { parseSurvive } from '../../config/config.js';
import { withQuestions } from '../connect.js';
import { configOf } from '../connection-flags.js';
import { define, JSON_FLAG, parsedBy } from '../define.js';
import type { Shell } from '../shell.js';

export function addCapacity(program: Command, shell: Shell): void {
  define(program, 'capacity', 'how many agents are needed, and which could go', [
    'MARATHON_URL=http://marathon:8080 pacer capacity',
    'pacer capacity --survive rack --agent-price 0.34',
  ])
    .option(
      '--survive <loss>',
      'agent, none, or an attribute such as rack or @zone; default agent [PACER_SURVIVE]',
      parsedBy(parseSurvive),
    )
    .option('--agent-price <price>', 'of an agent-hour, in any currency', parsedBy(amount))
    .option(...JSON_FLAG)
    .action(async ({ survive, agentPrice, json }, command) => {
      const config = configOf(shell, command);
      const look = await withQuestions(shell, config, (ask) => ask('capacity', { survive }));
      const { renderCapacity, savingOf } = await import('./capacity-text.js');
      const saving = agentPrice === undefined ? undefined : savingOf(look, agentPrice);
      if (json) shell.printJson({ ...look, saving });
      else shell.print(renderCapacity(look, saving, shell.screen()));
    });
}
