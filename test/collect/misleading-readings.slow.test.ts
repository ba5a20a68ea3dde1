import { expect, it } from 'vitest';
import { codes } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { inProcessPacer } from '../support/pass.js';

it.each(['5m', '1h'])(
  'stays put on memory that fills whatever the count, across redeploys, with a window of %s',
  async (window) => {
    const cluster = await startCluster();
    const labels = { PACER_MAX: '30', PACER_MIN: '2', PACER_MEMORY: '80%', PACER_HTTP: '80%' };
    const { app, load } = await cluster.addApp(
      '/web',
      { ...labels, PACER_DOWN_WINDOW: window },
      { instances: 4, http: 0.1 },
    );
    const { passIn, context } = await inProcessPacer(cluster.env);
    const counts = new Set();
    for (let minute = 0; minute < 45; minute++) {
      const age = minute % 15;
      if (age === 0) {
        app.version = new Date(context.clock.now()).toISOString();
        for (const task of app.tasks) task.startedAt = app.version;
      }
      load.memory = Math.min(0.9, 0.09 * age);
      if (minute < 10) load.memory = Math.max(load.memory, 0.75);
      const report = await passIn(60);
      if (minute >= 10) counts.add(report.to);
      if (minute === 28) expect(codes(report)).toContain('no-effect');
    }
    expect([...counts]).toEqual([5]);
  },
);
