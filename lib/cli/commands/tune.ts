import type { Command } from '@commander-js/extra-typings';
import { percent } from '../../base/format.js';
import { amount, BadValue, oneOf, tidy } from '../../base/values.js';
import { define, JSON_FLAG, parsedBy } from '../define.js';
import type { Shell } from '../shell.js';
import { withTraceFlags, writeReplayPage } from './replay.js';

const DEFAULT_BUDGET = 0.001;

/** Budgets are so small that `0.1` could mean 0.1% as well as 10%. */
const unservedBudget = parsedBy((text) => {
  const value = amount(text.replace(/\s*%$/, ''));
  if (!text.endsWith('%') && value > 0.01) {
    throw new BadValue(
      `it is ambiguous: write ${value}% or ${Number((value * 100).toPrecision(9))}%`,
    );
  }
  if (value > 100) throw new BadValue('write a percentage up to 100%');
  return text.endsWith('%') ? tidy(value / 100) : value;
});

export function addTune(program: Command, shell: Shell): void {
  withTraceFlags(
    define(program, 'tune <trace> [key=value...]', 'find the cheapest target and policy', [
      'pacer tune web.csv --app /shop/web',
      'pacer tune requests.csv min=4 max=60 --capacity 250 --unserved 1%',
    ]),
  )
    .option(...JSON_FLAG)
    .option('--unserved <percent>', 'the load that may go unserved; default 0.1%', unservedBudget)
    .option('--app <id>', 'the app to name in the resulting command', 'APP')
    .option(
      '--signal <name>',
      'the signal to name in it: cpu, http or uwsgi',
      parsedBy(oneOf('cpu', 'http', 'uwsgi')),
      'cpu',
    )
    .option('--html <file>', 'write the replay page of the cheapest settings')
    .action(async (path, pairs, flags) => {
      const { prepareReplay } = await import('../../replay/setup.js');
      const { precisePercent } = await import('../../replay/describe.js');
      const { cheapestWithin, highestTarget, isGiven, sweep, unservedWithMinOfOne } = await import(
        '../../replay/sweep.js'
      );
      const { renderTuning, setCommand } = await import('./tune-text.js');
      const setup = await prepareReplay(path, pairs, flags);
      const budget = flags.unserved ?? DEFAULT_BUDGET;
      for (const line of setup.notes) shell.note(line);
      if (setup.hidesLoad) {
        shell.note(
          `So tune tries no target above ${percent(highestTarget(setup))}. Give the app's present target as cpu=, and tune again once it has had room.`,
        );
      } else if (isGiven(setup, 'cpu')) {
        shell.note('The cpu that you gave is not used: tune tries every target.');
      }

      const points = sweep(setup, (policy, done, total) =>
        shell.showProgress(`Trying ${policy}: ${done} of ${total} targets`, done, total),
      );
      const best = cheapestWithin(points, budget);
      if (best) {
        const unserved = isGiven(setup, 'min') ? 0 : unservedWithMinOfOne(setup, best);
        if (unserved > budget) {
          shell.note(
            `These settings need a min of ${setup.model.min} or more: the default, 1, leaves ${precisePercent(unserved)} unserved.`,
          );
        }
        const settings = { ...setup.settings, policy: best.policy, cpu: best.target };
        if (flags.html) await writeReplayPage(shell, flags.html, path, { ...setup, settings });
      }

      const command = best && setCommand(flags.app, flags.signal, setup.entries, best);
      if (flags.json) shell.printJson({ points, best: best ?? null, command: command ?? null });
      else shell.print(renderTuning(setup, { points, budget, best, command }, shell.screen()));
      if (!best) {
        const least = Math.min(...points.map(({ unservedShare }) => unservedShare));
        shell.complain(
          `no target leaves at most ${precisePercent(budget)} unserved; the least is ${precisePercent(least)}. Raise min, max, down_window or --unserved`,
        );
        shell.exitCode = 1;
      }
    });
}
