import { writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { readWithFindings } from '../../../lib/operate/check/read-files.js';
import { readSettingsFile } from '../../../lib/settings/settings-file.js';
import { pacer } from '../../support/cli.js';
import { HTTP_APP, startCluster } from '../../support/cluster.js';
import { startDynalite } from '../../support/dynamo.js';
import { checkFile } from '../../support/files.js';
import { reply, tempDir } from '../../support/servers.js';

const read = (text) => {
  const { value, findings } = readWithFindings(text, readSettingsFile);
  return [
    findings,
    value?.map(({ scope, entries }) => [
      scope,
      Object.fromEntries(entries.map(({ key, text }) => [key, text])),
    ]),
  ];
};
const findings = (text) =>
  checkFile(text, 0).map(({ level, line, message }) => `${line} ${level} ${message}`);

it.each([
  'apps:\n  /shop/web:\n    max: 20\n    cpu: 70%\n    warmup: 90s\n',
  'Apps:\r\n  Shop/Web/:\r\n    MAX: "20"\r\n    Cpu: 0,7\r\n    warmup: 1m 30s\r\n',
  '{\n\t"apps": {\n\t\t"shop/web": {"max": 20, "cpu": 7e-1, "PACER_WARMUP": "1.5m"}\n\t}\n}',
  '---\n_base: &base { max: 5, cpu: 70 }\napps:\n  /shop/web: # ours\n    <<: *base\n    max: 20\n    warmup: 90 sec\n',
])('reads %j as the clean file', (text) =>
  expect(read(text)).toEqual([[], [['/shop/web', { max: '20', cpu: '70%', warmup: '90s' }]]]),
);

describe('check FILE gives the line', () => {
  const app = (fields) => JSON.stringify({ id: 'shop/web', ...fields }, null, 2);
  it.each([
    ['apps:\n  /a:\n    max: 5\n    min: 6\n', /^4 fault \/a: min="6".* is above max="5"/],
    ['apps:\n  /a: {max: 5}\n  a: {max: 6}\n', /^3 fault \/a is already on line 2/],
    ['apps:\n  /a:\n    max: 5\n    MAX: 6\n', /^4 fault .* disagree/],
    ['apps:\n  /a: {max: 5}\n/b: {max: 5}\n', /^3 fault "\/b" does not belong at the top/],
    ['apps:\n  /a:\n\tmax: 5\n', /^3 fault not valid YAML or JSON/],
    ['apps:\n  *-blue : {max: 5}\n', /^2 fault .*put a pattern in quotes/],
    ['apps:\n  /a:\n    max: [5]\n', /^3 fault max takes one value/],
    ['', /^1 fault a settings file has "apps:"/],
    [
      app({ labels: { TEAM: 'x', PACER_MAX: '5', PACER_CUP: '70%' } }),
      /^6 fault .*did you mean PACER_CPU\?/,
    ],
    [
      app({
        labels: { PACER_MAX: 5, PACER_HTTP: '70%', PACER_HTTP_PORT: 'admin' },
        portDefinitions: [{ name: 'web' }],
      }),
      /^6 fault .*the app has 0 \(web\)/,
    ],
    [
      app({ instances: '3', labels: { pacer_max: '5' } }),
      /^3 warning .*each deploy would reset the count/,
    ],
    [app({ containers: [], labels: { PACER_MAX: '5' } }), /^5 warning .* is a pod/],
    [
      app({ groups: [{ id: 'g', apps: [{ id: 'a', labels: { PACER_MAX: '0' } }] }] }),
      /^10 fault PACER_MAX="0"/,
    ],
  ])('%j', (text, expected) => expect(findings(text)).toEqual([expect.stringMatching(expected)]));

  it.each([
    app({ instances: 3 }),
    `[${app({ cpus: '0.5', labels: { PACER_MAX: '5', PACER_HTTP: '70%' } })}]`,
  ])('finds nothing in %j', (text) => {
    expect(findings(text)).toEqual([]);
  });

  it('exits 0 on warnings and 1 on faults, past a byte-order mark, with no cluster', async () => {
    const [warned, faulty] = ['a.json', 'b.yml'].map((name) => `${tempDir()}/${name}`);
    writeFileSync(warned, `\ufeff${app({ instances: 1, labels: { PACER_MAX: '5' } })}`);
    writeFileSync(faulty, Buffer.from('\ufeffapps:\r\n  a: {max: x}', 'utf16le'));
    expect(await pacer(`check ${warned}`)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('a.json:3: warning: '),
    });
    expect((await pacer(`check ${faulty}.gone ${faulty}`)).stdout).toMatch(
      /no such file[\s\S]*max="x"/,
    );
    expect(await pacer(`check ${warned} ${faulty}`)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('b.yml:2: error: max="x"'),
    });
  });
});

describe('check, with no file', () => {
  const faults = ({ checks }) =>
    checks
      .filter(({ level }) => level !== 'ok')
      .map(({ name, level, fix }) => [name, level, Boolean(fix)]);

  it('passes a sound set-up, and writes nothing', async () => {
    const cluster = await startCluster();
    await cluster.addApp('/web', HTTP_APP, { http: 0.97 });
    const { code, json } = await cluster.pacer('check --json');
    expect([code, faults(json()), cluster.writes()]).toEqual([0, [], []]);
  });

  it('finds each fault, with its fix', async () => {
    const cluster = await startCluster({ agents: 2 });
    await cluster.addApp('/web', HTTP_APP, { http: reply(404) });
    await cluster.addApp('/lb', { PACER_MAX: '5', PACER_HAPROXY: '5' });
    cluster.agents[1].intercept = () => reply(403);
    cluster.pods = [{ id: '/pod', labels: { PACER_MAX: '5' } }];
    const { code, json } = await cluster.pacer('check --json', {
      PACER_TABLE: 'nope',
      AWS_ENDPOINT_URL: await startDynalite(),
    });
    expect([code, faults(json())]).toEqual([
      1,
      [
        ...['table', 'agents', 'task ports', 'outside signals'].map((name) => [
          name,
          'fault',
          true,
        ]),
        ['pods', 'warning', true],
      ],
    ]);

    const names = async (env) =>
      faults((await cluster.pacer('check --json', env)).json()).map(([name]) => name);
    expect(await names({ MARATHON_URL: '127.0.0.1:1' })).toEqual(['Marathon', 'master']);
    expect(await names({ PACER_CREDENTIALS: '{' })).toEqual(['credentials']);
  });
});
