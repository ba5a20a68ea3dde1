import { type Command, Option } from '@commander-js/extra-typings';
import { DAY } from '../../base/clock.js';
import { writeUserFile } from '../../base/files.js';
import { amount, date, month, oneOf } from '../../base/values.js';
import { normalizeId } from '../../cluster/app.js';
import type { Days } from '../../operate/report/report.js';
import { splitAppAndOverrides } from '../../settings/overrides.js';
import { withContext } from '../connect.js';
import { configOf } from '../connection-flags.js';
import { define, JSON_FLAG, parsedBy, positiveDuration } from '../define.js';
import type { Shell } from '../shell.js';
import { pruneOption } from './apply.js';

/** A report of fewer apps is over before anyone waits. */
const FEWEST_APPS_FOR_PROGRESS = 10;

function daysOf({
  from,
  to,
  month,
}: {
  from?: number;
  to?: number;
  month?: Days;
}): Days | undefined {
  if (from === undefined && to === undefined) return month;
  if ((from ?? 0) > (to ?? Infinity)) throw new Error('--from is after --to');
  return { from, until: to === undefined ? undefined : to + DAY };
}

export function addReport(program: Command, shell: Shell): void {
  define(program, 'report [app] [key=value...]', 'what the apps used, and what Pacer saves', [
    'pacer report --cpu-price 0.04 --memory-price 0.005 --html savings.html',
    'pacer report --month 2027-03 --by team --csv',
    'pacer report --settings pacer/ --markdown',
    "pacer report '/shop/*' min=2 cpu=70% --since 30d",
  ])
    .addOption(
      new Option('--since <duration>', 'how far back; default 7d, at most 30d')
        .argParser(positiveDuration)
        .conflicts(['from', 'to', 'month']),
    )
    .option('--from <date>', 'the first day, in UTC', parsedBy(date))
    .option('--to <date>', 'the last day', parsedBy(date))
    .addOption(
      new Option('--month <month>', 'such as 2027-03')
        .argParser(parsedBy(month))
        .conflicts(['from', 'to']),
    )
    .option('--by <group>', 'app (default) or team', parsedBy(oneOf('app', 'team')))
    .option('--cpu-price <price>', 'of a CPU-hour, in any currency', parsedBy(amount))
    .option('--memory-price <price>', 'of a GiB-hour', parsedBy(amount))
    .option('--agent-price <price>', "of an hour of one of the pool's agents", parsedBy(amount))
    .option('--html <file>', 'write the report as one page')
    .addOption(new Option('--csv', 'a row for each app or team').conflicts(['json', 'agentPrice']))
    .addOption(
      new Option(
        '--settings <files...>',
        'what these files would do to the recorded load',
      ).conflicts(['csv', 'html', 'by', 'agentPrice']),
    )
    .addOption(pruneOption('with --settings: as for apply'))
    .addOption(new Option('--markdown', 'with --settings: for a pull request').conflicts('json'))
    .option(...JSON_FLAG)
    .action(async (first, rest, flags, command) => {
      const { app, overrides } = splitAppAndOverrides(first, rest);
      const config = configOf(shell, command);
      if (flags.settings || flags.markdown || flags.prune) {
        const { reportOnFiles } = await import('./what-if.js');
        const now = shell.clock.now();
        const { from = 0, until = now } = daysOf(flags) ?? { from: now - (flags.since ?? 7 * DAY) };
        return reportOnFiles(shell, config, flags, {
          scope: app && normalizeId(app),
          from,
          to: until,
          overrides,
          prices: { cpu: flags.cpuPrice, memory: flags.memoryPrice },
        });
      }
      const { readReport } = await import('../../operate/report/report.js');
      const { renderReport, reportCsv, reportJson } = await import('./report-text.js');
      const report = await withContext(shell, config, 'read', (context) =>
        readReport(context, {
          scope: app === undefined ? undefined : normalizeId(app),
          span: flags.since ?? 7 * DAY,
          days: daysOf(flags),
          byTeam: flags.by === 'team',
          overrides,
          prices: { cpu: flags.cpuPrice, memory: flags.memoryPrice },
          agentPrice: flags.agentPrice,
          onProgress(done, total) {
            if (total < FEWEST_APPS_FOR_PROGRESS) return;
            shell.showProgress(`Replaying: ${done} of ${total} apps`, done, total);
          },
        }),
      );

      if (flags.json) shell.printJson(reportJson(report));
      else shell.print(flags.csv ? reportCsv(report) : renderReport(report, shell.screen()));
      if (flags.agentPrice !== undefined && !report.agents) {
        shell.note(
          'No agent-hours: they need a report of all apps, and a pool that ran in that time.',
        );
      }
      if (flags.html) {
        const { reportPage } = await import('../../web/report-page.js');
        await writeUserFile(flags.html, reportPage(report));
        shell.note(`Wrote ${flags.html}`);
      }
    });
}
