import { describe, expect, it } from 'vitest';
import { codes, pacer } from '../../support/cli.js';
import { HTTP_APP, startCluster } from '../../support/cluster.js';
import { inProcessPacer } from '../../support/pass.js';
import { tempDir } from '../../support/servers.js';

describe('pause', () => {
  it('stops an app or the cluster until resumed or expired, and works with Marathon down', async () => {
    const cluster = await startCluster();
    await cluster.addApp('/web', HTTP_APP, { http: 0.97 });
    const { passIn } = await inProcessPacer(cluster.env);
    await cluster.pacer('pause web --reason incident', { MARATHON_URL: '127.0.0.1:1' });
    expect((await passIn(0)).reasons[1].text).toBe('scaling is paused (pause of /web: incident)');
    await cluster.pacer('pause --for 1h');
    expect((await cluster.pacer('resume /web')).stderr).toContain(
      'the whole cluster is still paused',
    );
    expect(codes(await passIn(60))).toEqual(['above-target', 'paused']);
    expect((await passIn(3600)).outcome).toBe('scaled');
  });

  it('for a while leaves a longer one in place', async () => {
    const cluster = await startCluster();
    await cluster.addApp('/web', HTTP_APP, { http: 0.97 });
    for (const args of ['pause', 'pause --only in --for 1h']) await cluster.pacer(args);
    const { passIn } = await inProcessPacer(cluster.env);
    const first = await passIn(0);
    expect([first.to, (await passIn(7200)).to]).toEqual([10, 10]);
    expect(first.reasons[1].text).toMatch(
      /pause of the whole cluster; pause of the whole cluster \(in only\) until/,
    );
  });

  it('by a timed setting that lies under another is lifted too', async () => {
    const cluster = await startCluster();
    await cluster.addApp('/web', HTTP_APP, { http: 0.97 });
    for (const args of [
      'set /web paused=true --for 6h',
      'set /web paused=false --for 1ms',
      'resume /web',
    ]) {
      await cluster.pacer(args);
    }
    expect((await cluster.run()).apps[0].to).toBe(13);
  });

  it.each([
    [
      ['--for 2h', '--only in'],
      ['both', 'in'],
    ],
    [
      ['--only out --for 1h', '--only in --for 1h'],
      ['out', 'in'],
    ],
    [
      ['--only in', '--for 6h', '--for 10m'],
      ['in', 'both', 'both'],
    ],
    [['--only in --for 1h', '--for 2h'], ['both']],
  ])('%j leaves %j in force', async (calls, directions) => {
    const cluster = await startCluster();
    for (const flags of calls) await cluster.pacer(`pause ${flags}`);
    const { pauses } = (await cluster.pacer('status --json')).json();
    expect(pauses.map(({ direction }) => (direction === true ? 'both' : direction))).toEqual(
      directions,
    );
  });

  it('of the cluster gives a mistyped id no history', async () => {
    const cluster = await startCluster();
    await cluster.pacer('pause');
    expect(await cluster.pacer('history /wbe --csv')).toMatchObject({ code: 1, stdout: '' });
  });

  it('warns of an id that no pass has seen, when Marathon is down', async () => {
    const cluster = await startCluster();
    expect((await cluster.pacer('pause /shop', { MARATHON_URL: '127.0.0.1:1' })).stderr).toContain(
      'may pause nothing',
    );
  });

  it("refuses a laptop's own store until that has seen a pass", async () => {
    const cluster = await startCluster();
    const env = { MARATHON_URL: cluster.marathon.url, HOME: tempDir(), XDG_STATE_HOME: tempDir() };
    expect(await pacer('pause', env)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('set PACER_TABLE'),
    });
    await pacer('run', env);
    expect(await pacer('pause', env)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Last pass:'),
    });
  });
});
