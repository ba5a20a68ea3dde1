import { expect, it } from 'vitest';
import { capture, describeWith } from '../support/needs.js';
import { twoAgents } from './agents.setup.js';

it('names an agent that does not answer, and prints the rest for collectd', async () => {
  const cluster = await twoAgents();
  cluster.agents[1].stop();
  const { code, stdout, stderr } = await cluster.pacer('agents --format collectd');
  expect(stdout.trim().split('\n')).toEqual(
    [
      'percent-slave_cpus_percent interval=60 N:0.25',
      'gauge-slave_cpus_total interval=60 N:4',
      'gauge-slave_gpus_used interval=60 N:1',
      'counter-slave_tasks_failed interval=60 N:21',
      'gauge-slave_uptime_secs interval=60 N:12.5',
      'bytes-system_mem_total_bytes interval=60 N:8239603712',
    ].map((rest) => `PUTVAL agent-0.invalid/mesos-slave/${rest}`),
  );
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/^pacer: agent-1.invalid did not answer: .*refused\n$/),
  ]);
});

it('gives collectd its counters as derive on request, and changes nothing else', async () => {
  const cluster = await twoAgents();
  const usual = await cluster.pacer('agents --format collectd');
  const { stdout } = await cluster.pacer('agents --format collectd --derive');
  expect(stdout).toContain('/derive-slave_tasks_failed interval=60 N:21');
  expect(stdout).toBe(usual.stdout.replaceAll('/counter-', '/derive-'));
  expect((await cluster.pacer('agents --derive')).stderr).toContain('needs --format collectd');
});

it.each([
  ['table', 'cluster eu "1"/x, instance a'],
  ['json', '"cluster": "eu \\"1\\"/x"'],
  ['prometheus', 'mesos_slave_tasks_failed_total{cluster="eu \\"1\\"/x",instance="a",'],
  ['collectd', 'PUTVAL 127.0.0.1/mesos-slave-eu__1__x-a/'],
])('names the series in %s, for one agent and with no master', async (format, expected) => {
  const cluster = await twoAgents();
  const args = [
    'agents',
    '--agent',
    cluster.agents[0].address,
    '--format',
    format,
    '--cluster',
    'eu "1"/x',
    '--instance',
    'a',
  ];
  expect((await cluster.pacer(args, { MARATHON_URL: '' })).stdout).toContain(expected);
});

describeWith(['../shared'], 'a recorded agent', () => {
  it('gives its 54 slave and system metrics, ten of them counters', async () => {
    const cluster = await twoAgents(capture('agent-snapshot'));
    const { metrics } = (await cluster.pacer('agents --json')).json().agents[0];
    expect(Object.keys(metrics)).toHaveLength(54);
    expect(metrics).toMatchObject({
      'slave/cpus_percent': 1.36666666666667,
      'slave/gpus_total': 0,
      'system/mem_free_bytes': 501_895_168,
    });
    expect(
      (await cluster.pacer('agents --format collectd')).stdout.match(/agent-0\S+counter-/g),
    ).toHaveLength(10);
  });
});
