import type { Command } from '@commander-js/extra-typings';
import { messageOf, UsageError } from '../../base/errors.js';
import { boolean, oneOf } from '../../base/values.js';
import type { Config } from '../../config/config.js';
import { readConfig } from '../../config/config.js';
import { masterInConfFile } from '../../monitor/conf-file.js';
import { LEVELS } from '../../monitor/kpis.js';
import { withQuestions } from '../connect.js';
import { configOf } from '../connection-flags.js';
import { define, JSON_FLAG, parsedBy } from '../define.js';
import type { Shell } from '../shell.js';
import { kpiDocument, kpiLines, kpiSeries } from './kpis-text.js';

const FORMATS = ['text', 'json', 'prometheus'] as const;

/** Adds the flags that `kpis` and `agents` share, which label the series that they print. */
export const withNamingFlags = <Args extends unknown[]>(command: Command<Args>) =>
  command
    .option('--cluster <name>', 'a cluster name for the series')
    .option('--instance <name>', 'an instance name for the series');

export function addKpis(program: Command, shell: Shell): void {
  withNamingFlags(
    define(program, 'kpis', "the leading master's KPIs", [
      'pacer kpis -m zk://a,b,c:2181/mesos --level intermediate',
      'pacer kpis -c /etc/mesos/mesos.conf --prefix mesos. --flatten_separator .',
      'pacer kpis --format prometheus --cluster prod',
    ]),
  )
    .option('-m, --master <address>', 'host:port, a URL, or zk://hosts/path')
    .option('-c, --conf <file>', 'a file with a --master= or --zk= line')
    .option('--level <level>', LEVELS.join(', '), parsedBy(oneOf(...LEVELS)), 'basic')
    .option('--flatten-separator <text>', 'between state or stats and the name', '_')
    .option('--prefix <text>', 'written directly before each line', '')
    .option('--include-type [yes]', "add each KPI's type", parsedBy(boolean))
    .option(
      '--verbose [value]',
      'say on standard error who answered',
      (text) => !/^(false|no|off|0)$/i.test(text),
    )
    .option('--format <format>', FORMATS.join(', '), parsedBy(oneOf(...FORMATS)), 'text')
    .option(...JSON_FLAG)
    .action(async (flags, command) => {
      const config = configOf(shell, command);
      const mesos = (await masterOfFlags(flags.master, flags.conf)) ?? config.mesos;
      if (config.stage && mesos) {
        throw new UsageError('a stage has its own master: leave out -m and -c');
      }
      const kpis = await withQuestions(shell, { ...config, mesos }, (ask) =>
        ask('kpis', { level: flags.level }),
      );

      if (flags.verbose) {
        const { leader } = kpiDocument(kpis).state;
        shell.note(`Read ${kpis.length} KPIs at level ${flags.level} from ${leader}`);
      }
      const naming = { cluster: flags.cluster, instance: flags.instance };
      if (flags.json || flags.format === 'json')
        shell.printJson({ ...naming, ...kpiDocument(kpis) });
      else if (flags.format === 'prometheus') shell.print(kpiSeries(kpis, naming));
      else shell.print(kpiLines(kpis, flags));
    });
}

async function masterOfFlags(
  master: string | undefined,
  confPath: string | undefined,
): Promise<Config['mesos']> {
  if (master !== undefined) return parseMaster(master);
  if (confPath !== undefined) return parseMaster(await masterInConfFile(confPath));
  return undefined;
}

/** Takes whatever MESOS_URL takes, and also a bare host name. */
function parseMaster(text: string): Config['mesos'] {
  const withPort = /^[\w.-]+$/.test(text.trim()) ? `${text.trim()}:5050` : text;
  try {
    return readConfig({ MESOS_URL: withPort }).mesos;
  } catch (error) {
    throw new UsageError(messageOf(error).replace('MESOS_URL', "the master's address"));
  }
}
