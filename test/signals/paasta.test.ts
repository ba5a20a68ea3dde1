import { expect, it } from 'vitest';
import { hurryTimeouts } from '../support/clock.js';
import { startCluster } from '../support/cluster.js';
import { describeWith, sharedJson } from '../support/needs.js';
import { inProcessPacer } from '../support/pass.js';
import { freePort, HANG, reply, serve } from '../support/servers.js';

function expectAgreement(cases, report) {
  expect(report.apps.map(({ id }) => id)).toEqual(cases.map(({ name }) => `/${name}`).sort());
  for (const { name, expected } of cases) {
    const { value } = report.apps.find(({ id }) => id === `/${name}`).signals[0];
    if (expected === null) expect(value, name).toBeNull();
    else expect(Math.abs((value ?? Number.NaN) - expected), name).toBeLessThan(1e-9);
  }
}

describeWith(['../shared'], "PaaSTA's own results, through whole passes", () => {
  it('agrees on all 80 CPU cases', async () => {
    const cases = sharedJson('paasta/cpu.json');
    const cluster = await startCluster();
    const labels = { PACER_MAX: '99', PACER_CPU_BURST: 'unlimited', PACER_SHADOW: 'true' };
    for (const { name, cpus } of cases) {
      await cluster.addApp(`/${name}`, labels, { cpus, instances: 1 });
    }
    const [template] = cluster.apps[0].tasks;
    const show = (moment) => {
      const rows = cases.flatMap(({ name, cpus, elapsed_seconds, [moment]: tasks }, index) => {
        cluster.apps[index].tasks = Object.keys(tasks).map((id) => ({
          ...template,
          id: `${name}.${id}`,
        }));
        return Object.entries(tasks).map(([id, { user, system }]) => ({
          executor_id: `${name}.${id}`,
          statistics: {
            timestamp: 1_700_000_000 + (moment === 'current' ? elapsed_seconds : 0),
            cpus_user_time_secs: user,
            cpus_system_time_secs: system,
            cpus_limit: cpus + 0.1,
          },
        }));
      });
      cluster.agents[0].intercept = () => rows;
    };

    const pacer = await inProcessPacer({ ...cluster.env, PACER_INTERVAL: '10s' });
    show('previous');
    await pacer.pass();
    await new Promise((done) => setTimeout(done, 1700));
    show('current');
    expect(cases).toHaveLength(80);
    expectAgreement(cases, await pacer.pass());
  });

  it('agrees on all 40 HTTP and uWSGI cases', async () => {
    hurryTimeouts();
    const cases = sharedJson('paasta/http.json');
    const cluster = await startCluster();
    const refused = [];
    for (const { name, provider, tasks } of cases) {
      const { app } = await cluster.addApp(
        `/${name}`,
        { PACER_MAX: '99', [`PACER_${provider}`]: '80%' },
        { instances: tasks.length },
      );
      for (const [index, { kind, body }] of tasks.entries()) {
        if (kind === 'refused') {
          refused.push(app.tasks[index]);
        } else {
          app.tasks[index].ports = [
            (await serve(() => (kind === 'timeout' ? HANG : reply(200, body)))).port,
          ];
        }
      }
    }
    const closed = await freePort();
    for (const task of refused) task.ports = [closed];
    expect(cases).toHaveLength(40);
    expectAgreement(cases, await cluster.run('--dry-run'));
  });
});
