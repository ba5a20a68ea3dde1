import { spawnSync } from 'node:child_process';
import { chmodSync, copyFileSync, cpSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { expect, it } from 'vitest';
import { capture, describeWith, findProgram } from '../support/needs.js';
import { eventually, startProgram, tempDir } from '../support/servers.js';
import { twoAgents } from './agents.setup.js';

describeWith(['promtool', '../shared'], 'promtool', () => {
  it.each(['agents', 'kpis --level advanced'])('accepts pacer %s', async (command) => {
    const cluster = await twoAgents(capture('agent-snapshot'));
    cluster.metrics = capture('master-snapshot');
    const { stdout } = await cluster.pacer([
      ...command.split(' '),
      '--format',
      'prometheus',
      '--cluster',
      'a"b\\\n',
    ]);
    expect(stdout).toMatch(/^mesos_\w+_cpus_ratio\{.*\} (1\.3666|0\.4333)/m);
    expect(
      spawnSync('promtool', ['check', 'metrics'], { input: stdout, encoding: 'utf8' }),
    ).toMatchObject({
      status: 0,
      stderr: '',
    });
  });
});

describeWith(['collectd'], 'a real collectd', () => {
  it('runs pacer agents --watch and stores its values', async () => {
    const cluster = await twoAgents();
    // The exec plugin refuses to run anything as root, so the program goes where anyone can read it.
    const dir = tempDir();
    chmodSync(dir, 0o755);
    cpSync('dist/cli', `${dir}/cli`, { recursive: true });
    copyFileSync(process.execPath, `${dir}/node`);
    writeFileSync(`${dir}/package.json`, '{"type":"module"}');
    const command = [
      `${dir}/node`,
      `${dir}/cli/pacer.js`,
      'agents',
      '--mesos-url',
      cluster.master.url,
      '--format',
      'collectd',
      '--derive',
      '--watch',
    ];
    const user = process.getuid() === 0 ? 'nobody' : userInfo().username;
    writeFileSync(
      `${dir}/conf`,
      `Hostname "test"\nFQDNLookup false\nInterval 1\nBaseDir "${dir}"\nTypesDB "/usr/share/collectd/types.db"\nLoadPlugin exec\nLoadPlugin csv
<Plugin csv>\nDataDir "${dir}/csv"\n</Plugin>\n<Plugin exec>\nExec ${[user, ...command].map((word) => `"${word}"`).join(' ')}\n</Plugin>\n`,
    );
    const collectd = await startProgram(findProgram('collectd'), ['-f', '-C', `${dir}/conf`]);

    const stored = (series) =>
      spawnSync('sh', ['-c', `cat "$0"-*`, `${dir}/csv/agent-1.invalid/mesos-slave/${series}`], {
        encoding: 'utf8',
      })
        .stdout.match(/(?<=\d,)[\d.]+/g)
        ?.map(Number);
    await eventually(() =>
      expect(stored('bytes-system_mem_total_bytes')?.slice(0, 2)).toEqual([
        8_239_603_712, 8_239_603_712,
      ]),
    );
    expect([
      stored('percent-slave_cpus_percent')[0],
      stored('derive-slave_tasks_failed')[0],
    ]).toEqual([0.25, 21]);
    expect(collectd.output()).not.toMatch(/exec plugin|error/i);
  });
});
