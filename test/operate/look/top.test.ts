import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { takeMoment, usageBetween } from '../../../lib/operate/look/top.js';
import { startCluster } from '../../support/cluster.js';
import { inProcessPacer } from '../../support/pass.js';

it('shows each task, with what is not reported or has vanished as unknown', async () => {
  const cluster = await startCluster();
  const { app } = await cluster.addApp('/web', {}, { instances: 4 });
  Object.assign(app.tasks[3], { state: 'TASK_STAGING', startedAt: null });
  cluster.agents[0].intercept = () => {
    const n = cluster.agents[0].requests.length;
    const bare = { timestamp: 10 * n, cpus_user_time_secs: 3 * n, cpus_system_time_secs: n };
    const full = {
      ...bare,
      cpus_user_time_secs: 4 * n,
      mem_rss_bytes: 2 ** 27,
      disk_used_bytes: 2048,
      threads: 9,
      cpus_nr_periods: 100 * n,
      cpus_nr_throttled: 25 * n,
    };
    app.tasks = app.tasks.filter(({ id }) => id !== 'web.2');
    return [bare, full, bare].map((statistics, index) => ({
      executor_id: `web.${index}`,
      statistics,
    }));
  };
  const { stdout, stderr } = await cluster.pacer('top web');
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) =>
        line
          .replace(/\d+d(\d+h)?/, 'AGE')
          .split(/ +/)
          .join(' '),
      ),
  ).toEqual([
    'CPU USER SYS THROT RSS/MEM DISK THR STATE AGE AGENT TASK',
    '0.50/0.5 8.0 2.0 25% 128M/256M 2K 9 running AGE 127.0.0.1 web.1',
    '0.40/0.5 6.0 2.0 ? ?/256M ? ? running AGE 127.0.0.1 web.0',
    '?/0.5 ? ? ? ?/256M ? ? ? ? 127.0.0.1 web.2',
    '?/0.5 ? ? ? ?/256M ? ? staging ? 127.0.0.1 web.3',
  ]);
  expect(stderr).toContain('1 task: it vanished');
});

it('never mixes two rows or two moments, however samples overlap', async () => {
  const cluster = await startCluster({ agents: 4 });
  const { app } = await cluster.addApp('/web', {}, { instances: 40 });
  let replies = 0;
  // Each field of a row spells out its task and its reply; each task has a CPU rate of its own.
  for (const agent of cluster.agents) {
    agent.intercept = async () => {
      const moment = ++replies;
      await sleep((moment * 37) % 50);
      const rows = app.tasks.map(({ id }, task) => {
        const mark = moment * 1000 + task;
        const marked = {
          mem_rss_bytes: mark,
          disk_used_bytes: mark,
          threads: mark,
          cpus_throttled_time_secs: mark,
        };
        return {
          executor_id: id,
          statistics: {
            timestamp: moment,
            cpus_user_time_secs: moment * task,
            cpus_system_time_secs: moment,
            ...marked,
          },
        };
      });
      return moment % 2 ? rows : rows.reverse();
    };
  }
  const { context } = await inProcessPacer(cluster.env);
  const sample = async () => usageBetween(await takeMoment(context), await takeMoment(context));
  const usages = (await Promise.all(Array.from({ length: 60 }, sample))).flat();

  expect(usages).toHaveLength(60 * 40);
  for (const usage of usages) {
    const [task, moment] = [Number(usage.id.split('.')[1]), usage.systemSeconds];
    const mark = moment * 1000 + task;
    expect(usage).toMatchObject({
      cpuRate: task + 1,
      userSeconds: moment * task,
      rssBytes: mark,
      diskBytes: mark,
      threads: mark,
      throttledSeconds: mark,
    });
  }
});
