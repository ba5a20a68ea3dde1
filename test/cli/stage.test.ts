import { expect, it } from 'vitest';
import { HTTP_APP } from '../support/cluster.js';
import { deployed, SECRET } from './stage.setup.js';

it('looks at the cluster through inspect, which writes nothing and shows no secret', async () => {
  const { cluster, aws, elsewhere, pacer } = await deployed();
  const expected = {
    'run --dry-run': { dryRun: true, apps: [{ id: '/web', outcome: 'would-scale', to: 13 }] },
    'explain web': { dryRun: { to: 13 }, store: 'DynamoDB table pacer-test-table' },
    check: { ok: true },
    'survey min=3': {
      apps: [{ id: '/other', needed: 3 }, { needed: 13 }],
      next: { command: expect.stringMatching(/^pacer --stage test .* && pacer --stage test /) },
    },
    'export --all': { apps: { '/other': { max: 4, shadow: true } } },
    kpis: { state: { leader: expect.stringContaining(cluster.master.address) } },
    agents: { agents: [{ id: cluster.agents[0].id }] },
    'top /other': { tasks: [{ app: '/other', cpuRate: expect.any(Number) }, {}] },
  };
  const ask = async ([command, answer]) => {
    const { code, stdout, stderr, json } = await pacer(`${command} --json`);
    expect([command, code, stderr]).toEqual([command, 0, '']);
    expect(json()).toMatchObject(answer);
    expect(stdout).not.toContain(SECRET);
  };
  await Promise.all(Object.entries(expected).map(ask));

  const { answer } = await aws.invoke('inspect', { question: 'apps', input: {} });
  expect(answer[0].labels).toEqual(HTTP_APP);
  expect(JSON.stringify(answer)).not.toContain(SECRET);
  const byInspect = aws.calls.filter(({ by }) => by === 'inspect');
  expect(byInspect.filter(({ action }) => !/^dynamodb:(.*Get|Query)/.test(action))).toEqual([]);
  expect([cluster.writes(), elsewhere.requests]).toEqual([[], []]);
});
