import { type Command, Option } from '@commander-js/extra-typings';
import { BadValue } from '../../base/values.js';
import type { CollectContext } from '../../collect/context.js';
import type { Listen } from '../../web/server.js';
import type { Turns } from '../../web/turns.js';
import { checkCanScale, withContext } from '../connect.js';
import { configOf } from '../connection-flags.js';
import { define, parsedBy } from '../define.js';
import type { Shell } from '../shell.js';
import { eachInterval, untilAborted, whenInterrupted } from '../watch.js';
import { PoolBesidePasses } from './serve-pool.js';
import { FollowedFile } from './serve-settings.js';
import { changeLog, log } from './serve-text.js';

const LOOPBACK = '127.0.0.1';
const DEFAULT_PORT = 9190;

function parseListen(text: string): Listen {
  const [, host, port] = /^(?:(?:http:\/\/)?(\[[^\]]+\]|[^:/\s]*):)?(\d+)\/?$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535) {
    throw new BadValue(`write a port, or a host and a port such as 0.0.0.0:${DEFAULT_PORT}`);
  }
  return { host: host?.replace(/^\[|\]$/g, '') || LOOPBACK, port: Number(port) };
}

/** Takes names with commas between them. Each may be pasted as a URL, or with a port. */
function parseHostNames(text: string): string[] {
  return text.split(',').map((typed) => {
    const url = `http://${typed.trim().replace(/^https?:\/\//i, '')}`;
    if (URL.canParse(url) && !url.includes('*')) return new URL(url).hostname;
    throw new BadValue('write a whole host name, such as pacer.example.com');
  });
}

export const listenOption = () =>
  new Option('--listen <host:port>', 'where to serve; a port alone is on loopback')
    .argParser(parsedBy(parseListen))
    .default({ host: LOOPBACK, port: DEFAULT_PORT }, `${LOOPBACK}:${DEFAULT_PORT}`);

export function addServe(program: Command, shell: Shell): void {
  define(program, 'serve', 'show the fleet in a browser, and with --run also scale it', [
    'PACER_TABLE=pacer-prod pacer serve',
    'MARATHON_URL=http://marathon:8080 pacer serve --run --settings pacer.yml',
  ])
    .addOption(listenOption())
    .option(
      '--allow-host <name>',
      "also answer to this name, such as a proxy's; may be repeated",
      (text, earlier: string[] = []) => [...earlier, ...parsedBy(parseHostNames)(text)],
    )
    .option('--run', 'also run a pass each interval')
    .option('--settings <path>', 'follow this file or folder: at the start, and on SIGHUP')
    .action(async ({ listen, allowHost, run, settings }, command) => {
      shell.outputIsLog = true;
      const file = settings === undefined ? undefined : new FollowedFile(shell, settings);
      const stop = whenInterrupted(shell, onHangUp(shell, file));
      const config = configOf(shell, command);
      if (run) checkCanScale(config, 'leave out --run');
      const { startServer } = await import('../../web/server.js');

      await withContext(shell, config, run || file ? 'write' : 'read', async (context) => {
        const server = await startServer(context, {
          ...listen,
          allowedHosts: allowHost,
          watchesMesos: run,
        });
        const pool = new PoolBesidePasses(shell, context);
        try {
          await file?.start(context);
          log(shell, `Serving ${context.store.description} at ${server.url}`);
          if (run) await runPasses(shell, context, stop, server.turns, () => pool.start());
          else await untilAborted(stop);
        } finally {
          server.stop();
          await Promise.all([file?.stop(), pool.finish()]);
        }
      });
    });
}

/** With no file to read, SIGHUP in a terminal means that it was closed, and ends the command. */
function onHangUp(shell: Shell, file: FollowedFile | undefined): (() => void) | undefined {
  if (file) return () => file.reload();
  if (shell.stdout.isTTY) return undefined;
  return () => log(shell, 'SIGHUP: there is no --settings file to read again.');
}

/**
 * Runs a pass each interval, and logs what changed.
 * The pass that is under way at `stop` is finished.
 */
export async function runPasses(
  shell: Shell,
  context: CollectContext,
  stop: AbortSignal,
  turns?: Turns,
  afterPass?: () => void,
): Promise<void> {
  const { collect } = await import('../../collect/collect.js');
  const { keepCapacity } = await import('../../collect/capacity.js');
  const { notify } = await import('../../collect/webhook.js');
  const linesFor = changeLog();
  async function runPass(): Promise<void> {
    const { report, notifications = [] } = await collect(context, { dryRun: false });
    for (const line of linesFor(report, notifications)) log(shell, line);
    if (report.error) shell.complain(report.error);
    const { failure } = await notify(context, notifications, Date.parse(report.startedAt));
    if (failure) shell.complain(failure);
    await keepCapacity(context, report);
  }
  await eachInterval(
    shell,
    context.config.interval,
    () => (turns ? turns.pass(runPass) : runPass()).finally(afterPass),
    stop,
  );
}
