import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Command, Option } from '@commander-js/extra-typings';
import { SECOND } from '../../base/clock.js';
import type { CollectContext } from '../../collect/context.js';
import { readConfig } from '../../config/config.js';
import type { Report } from '../../decision/report.js';

import type { Fleet } from '../../demo/fleet.js';
import {
  APP,
  CPU_MS_PER_REQUEST,
  INTERVAL,
  MAX_SECONDS,
  requestRate,
  SECONDS,
} from '../../demo/scenario.js';
import type { Listen } from '../../web/server.js';
import { withContext } from '../connect.js';
import { define, JSON_FLAG } from '../define.js';
import type { Shell } from '../shell.js';
import { paragraph } from '../table.js';
import { eachInterval, sleepUnless, whenInterrupted } from '../watch.js';
import { DEMO_HEAD, demoIntro, demoRow, demoSummary, MADE_UP } from './demo-text.js';
import { listenOption, runPasses } from './serve.js';

export function addDemo(program: Command, shell: Shell): void {
  define(program, 'demo', 'watch Pacer scale a local stand-in cluster', [
    'pacer demo',
    'pacer demo --serve',
  ])
    .option(...JSON_FLAG)
    .addOption(
      new Option('--serve', 'show a made-up fleet in a browser, until stopped').conflicts('json'),
    )
    .addOption(listenOption().implies({ serve: true }))
    .action(async ({ json, serve, listen }) => {
      const interrupted = whenInterrupted(shell);
      const stateDir = await mkdtemp(join(tmpdir(), 'pacer-demo-'));
      try {
        await (serve
          ? serveMadeUpFleet(shell, stateDir, listen, interrupted)
          : scaleOneApp(shell, stateDir, json, interrupted));
      } finally {
        await rm(stateDir, { recursive: true, force: true });
      }
    });
}

// Neither demo reads the user's own variables: it must never reach a real cluster or table.

async function serveMadeUpFleet(
  shell: Shell,
  stateDir: string,
  listen: Listen,
  stop: AbortSignal,
): Promise<void> {
  const { MADE_UP_URL } = await import('../../demo/made-up-cluster.js');
  const { makeUpHistory } = await import('../../demo/made-up-history.js');
  const { openStore } = await import('../../store/open.js');
  const { startServer } = await import('../../web/server.js');
  const config = readConfig({ MARATHON_URL: MADE_UP_URL, PACER_STATE_DIR: stateDir });
  const store = await openStore(config, 'write');
  try {
    shell.print(
      paragraph(`${MADE_UP} Deciding through the last few hours takes a moment.`, shell.screen()),
    );
    const context = await makeUpHistory(config, store, shell.clock, stop);
    if (stop.aborted) return;
    const server = await startServer(context, listen, MADE_UP);
    const report = `pacer report --by team --cpu-price 0.04 --state-dir '${stateDir}'`;
    shell.print(
      `\nOpen ${server.url}\nFor its saving, run in another terminal: ${report}\nCtrl-C stops the demo.\n`,
    );
    await runPasses(shell, context, stop, server.turns).finally(server.stop);
  } finally {
    await store.close();
  }
}

async function scaleOneApp(
  shell: Shell,
  stateDir: string,
  json: boolean | undefined,
  interrupted: AbortSignal,
): Promise<void> {
  const { Fleet } = await import('../../demo/fleet.js');
  const { startStandIn } = await import('../../demo/stand-in.js');
  const show = json ? shell.note : shell.print;
  const fleet = new Fleet(new URL('demo-task.js', import.meta.url), CPU_MS_PER_REQUEST);
  const standIn = await startStandIn(APP, fleet);
  const config = readConfig({
    MARATHON_URL: standIn.url,
    PACER_STATE_DIR: stateDir,
    PACER_INTERVAL: INTERVAL,
  });

  try {
    show(`${demoIntro(APP.id, APP.labels, shell.screen())}\n\n${DEMO_HEAD}`);
    await fleet.resize(Number(APP.labels.PACER_MIN));
    const passes = await withContext(shell, config, 'write', (context) =>
      playScenario(shell, context, fleet, interrupted, show),
    );
    if (json) shell.printJson({ passes });
    else shell.print(`\n${demoSummary(passes, shell.screen())}`);
    if (interrupted.aborted) shell.exitCode = 130;
  } finally {
    standIn.stop();
    await fleet.stop();
  }
}

/** Sends traffic and runs passes until the app has scaled in again, or the time is up. */
async function playScenario(
  shell: Shell,
  context: CollectContext,
  fleet: Fleet,
  interrupted: AbortSignal,
  show: (line: string) => void,
): Promise<Report[]> {
  const { collect } = await import('../../collect/collect.js');
  const { sendTraffic } = await import('../../demo/traffic.js');
  const start = performance.now();
  const elapsed = (): number => (performance.now() - start) / SECOND;
  const traffic = sendTraffic(fleet, () => requestRate(elapsed()));
  const finished = new AbortController();
  sleepUnless(shell, interrupted, MAX_SECONDS * SECOND).then(() => finished.abort());

  const passes: Report[] = [];
  let before = { second: 0, sent: 0 };
  async function runPass(): Promise<void> {
    const now = { second: elapsed(), sent: traffic.sent() };
    const rate = (now.sent - before.sent) / (now.second - before.second);
    before = now;
    const { report } = await collect(context, { dryRun: false });
    passes.push(report);
    const hasScaledIn = passes.some(({ apps }) => apps.some(({ from, to }) => to < from));
    if (hasScaledIn && elapsed() >= SECONDS) finished.abort();
    if (!interrupted.aborted) {
      for (const app of report.apps) show(demoRow(now.second, rate, app, shell.screen()));
    }
  }

  await sleepUnless(shell, interrupted, SECOND);
  await eachInterval(shell, context.config.interval, runPass, finished.signal);
  traffic.stop();
  return passes;
}
