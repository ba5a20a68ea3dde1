// Times what operators do on a large cluster: the pages, and `apply`.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { dailyLoad, seedHistory } from '../test/support/history.js';
import { startStandIn } from './harness.js';
import { record } from './results.js';

const PACER = 'dist/cli/pacer.js';
/** By then each app's record holds as many points as it does on average. */
const PASSES = 12;

async function secondsToLoad(url) {
  const start = performance.now();
  const page = await (await fetch(url)).text();
  if (!page.includes('of 5000 apps')) throw new Error('the page does not show the fleet');
  return (performance.now() - start) / 1000;
}

const REPORT_CPU = `process.on('exit', () => {
  const { user, system } = process.cpuUsage();
  console.error('\\ncpu', (user + system) / 1e6);
});`;

const SCOPES = {
  ids: (index) => `/team-${index % 40}/service-${index}`,
  patterns: (index) => `/team-${index % 40}/service-${index}*`,
};

/** The CPU seconds of a dry run whose file changes the count of each of these many apps. */
async function cpuOfApply(apps, scopeOf) {
  const standIn = await startStandIn({ apps, tasks: 1, agents: 50, signal: 'http' });
  const dir = mkdtempSync(join(tmpdir(), 'pacer-bench-'));
  const env = { ...process.env, MARATHON_URL: standIn.url, PACER_STATE_DIR: dir };
  const file = join(dir, 'pacer.yml');
  async function apply(min, ...flags) {
    const entryOf = (_, index) => `  ${scopeOf(index)}: { min: ${min}, max: 9 }`;
    writeFileSync(file, ['apps:', ...Array.from({ length: apps }, entryOf)].join('\n'));
    const preload = `--import=data:text/javascript,${encodeURIComponent(REPORT_CPU)}`;
    const args = [preload, PACER, 'apply', file, '--json', ...flags];
    return promisify(execFile)('node', args, { env, maxBuffer: 1e8 });
  }
  try {
    await apply(1);
    const { stdout, stderr } = await apply(2, '--dry-run');
    if (JSON.parse(stdout).counts.length !== apps) throw new Error('not every count changes');
    return Number(/^cpu (.*)$/m.exec(stderr)[1]);
  } finally {
    standIn.stop();
    rmSync(dir, { recursive: true });
  }
}

/** Asks for a page on 100 connections, and closes them a moment later. */
async function abandonLoads(url, path) {
  const sockets = Array.from({ length: 100 }, () => connect(new URL(url).port, '127.0.0.1'));
  for (const socket of sockets) socket.write(`GET ${path} HTTP/1.1\r\nHost: localhost\r\n\r\n`);
  await sleep(100);
  for (const socket of sockets) socket.destroy();
}

export const PAGES = {
  async applyDryRun() {
    const start = await cpuOfApply(1, SCOPES.ids);
    for (const [kind, scopeOf] of Object.entries(SCOPES)) {
      const [small, large] = [await cpuOfApply(1000, scopeOf), await cpuOfApply(5000, scopeOf)];
      const detail = `${large.toFixed(2)} s against ${small.toFixed(2)} s, less ${start.toFixed(2)} s for one app`;
      const ratio = (large - start) / (small - start);
      // Linear is 5, and the rest allows for noise. Quadratic is 25.
      record(`apply --dry-run, 5,000 ${kind} against 1,000: CPU`, ratio, 6, detail);
    }
  },

  async abandonedPages() {
    const interval = 5000;
    const standIn = await startStandIn({ apps: 200, tasks: 1, agents: 10, signal: 'http' });
    const dir = mkdtempSync(join(tmpdir(), 'pacer-bench-'));
    const env = { ...process.env, MARATHON_URL: standIn.url, PACER_STATE_DIR: dir };
    const pointAt = (minute) => ({ load: dailyLoad(minute, 2, 8), instances: 10 });
    await seedHistory(env, [{ id: '/old', passes: 30 * 1440, pointAt }]);
    const words = ['serve', '--run', '--listen', '0', '--interval', '5s'];
    const server = spawn('node', [PACER, ...words], { env });
    try {
      const [url] = /http:\S+/.exec(await once(server.stdout, 'data'));
      server.stdout.resume();
      /** Waits for a pass that began after `time`, and says when it began and was seen to end. */
      async function passAfter(time) {
        for (; ; await sleep(20)) {
          const metrics = await (await fetch(`${url}metrics`)).text();
          const began = 1000 * /^pacer_last_pass_timestamp_seconds (.*)$/m.exec(metrics)[1];
          if (began > time) return { began, ended: Date.now() };
        }
      }
      const page = '/apps/old?since=30d';
      if (!(await fetch(new URL(page, url))).ok) throw new Error('the page is not there');
      const warm = await passAfter(Date.now() + interval);
      const quiet = await passAfter(warm.began);
      const due = quiet.began + interval;
      await sleep(due - 500 - Date.now());
      await abandonLoads(url, page);
      const loaded = await passAfter(quiet.began);
      const [before, after] = [quiet.ended - quiet.began, Math.round(loaded.ended - due)];
      const detail = `${after} ms from when it was due, against ${Math.round(before)} ms`;
      record(
        'A pass after 100 abandoned 30-day pages, against a quiet one',
        after / before,
        2,
        detail,
      );
    } finally {
      server.kill();
      await once(server, 'exit');
      standIn.stop();
      rmSync(dir, { recursive: true });
    }
  },

  async fleetPage() {
    const standIn = await startStandIn({ apps: 5000, tasks: 1, agents: 50, signal: 'http' });
    const dir = mkdtempSync(join(tmpdir(), 'pacer-bench-'));
    const env = { ...process.env, MARATHON_URL: standIn.url, PACER_STATE_DIR: dir };
    const pass = () => promisify(execFile)('node', [PACER, 'run'], { env, maxBuffer: 1e8 });
    for (let count = 0; count < PASSES; count++) await pass();
    standIn.stop();

    const server = spawn('node', [PACER, 'serve', '--listen', '0'], { env });
    try {
      const [url] = /http:\S+/.exec(await once(server.stdout, 'data'));
      const first = await secondsToLoad(url);
      const again = await secondsToLoad(`${url}?q=service&sort=load`);
      const detail = `${again.toFixed(2)} s for a sorted search before the next pass`;
      record('The fleet page of 5,000 apps, first answer: seconds', first, 1, detail);
    } finally {
      server.kill();
      await once(server, 'exit');
      rmSync(dir, { recursive: true });
    }
  },
};
