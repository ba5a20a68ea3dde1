import { readFileSync, writeFileSync } from 'node:fs';
import { CreateQueueCommand, SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { expect, it } from 'vitest';
import { codes, launch } from '../support/cli.js';
import { startCluster } from '../support/cluster.js';
import { useMoto } from '../support/moto.js';
import { describeWith } from '../support/needs.js';
import { eventually, freePort, tempDir } from '../support/servers.js';

describeWith(['moto_server'], 'real workers on a queue', () => {
  const motoUrl = useMoto();

  it('lose no long job through a scale-out and a scale-in', async () => {
    const sqs = new SQSClient({ endpoint: motoUrl() });
    const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: 'jobs' }));
    const folder = tempDir();
    const log = `${folder}/done`;
    writeFileSync(log, '');
    const done = () => readFileSync(log, 'utf8').split('\n').filter(Boolean).sort();
    const jobs = ['a', 'b', 'c', 'd'].map((name) => `${folder}/${name}`);
    for (const MessageBody of jobs) {
      await sqs.send(new SendMessageCommand({ QueueUrl, MessageBody }));
    }

    const cluster = await startCluster({ version: '1.10' });
    const { app } = await cluster.addApp('/worker', {}, { instances: 0 });
    const settings =
      'min=0 max=4 sqs=1 sqs_queue=jobs http=100% scale_in=idle down_window=0s down_step=100% warmup=0s';
    expect((await cluster.pacer(`set /worker ${settings}`)).code).toBe(0);

    // Each of the model's tasks is a process, which gets no time to finish when its task is killed.
    const workers = new Map();
    async function pass() {
      const [report] = (await cluster.run('', { AWS_ENDPOINT_URL: motoUrl() })).apps;
      cluster.model.update();
      for (const [id, { child }] of workers) {
        if (app.tasks.some((task) => task.id === id)) continue;
        child.kill('SIGKILL');
        workers.delete(id);
      }
      for (const task of app.tasks.filter(({ id }) => !workers.has(id))) {
        const port = await freePort();
        const args = ['test/support/queue-worker.js', String(port), motoUrl(), QueueUrl, log];
        workers.set(task.id, { ...launch(process.execPath, args), port });
        task.ports = [port];
      }
      return report;
    }
    const jobsInHand = () =>
      Promise.all(
        [...workers.values()].map(
          async ({ port }) => (await (await fetch(`http://127.0.0.1:${port}`)).json()).job,
        ),
      );

    expect((await pass()).to).toBe(4);
    await eventually(async () => expect((await jobsInHand()).sort()).toEqual(jobs));
    expect((await pass()).outcome).toBe('held');

    // Neither the oldest nor the youngest task is among those that finish.
    const early = (await jobsInHand()).slice(1, 3);
    for (const job of early) writeFileSync(job, '');
    await eventually(() => expect(done()).toHaveLength(2));
    await cluster.pacer('set /worker max=1');
    const report = await pass();
    expect([report.to, codes(report).at(-1)]).toEqual([2, 'busy']);

    for (const job of jobs) writeFileSync(job, '');
    await eventually(() => expect(done()).toEqual(jobs));
    expect((await pass()).to).toBe(0);
  });
});
