import { writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { EditComparison } from '../../../lib/operate/edit/count-effects.js';
import { StoredSettings } from '../../../lib/settings/stored.js';
import { HTTP_APP, startCluster } from '../../support/cluster.js';
import { NOON } from '../../support/deciding.js';
import { inProcessPacer } from '../../support/pass.js';
import { reply, tempDir } from '../../support/servers.js';

describe('the effects of an edit at noon', () => {
  const NIGHT = '20:00-07:00 UTC';
  const DAY = '08:00-18:00 UTC';
  const at = (time) => `2026-03-02T${time}:00.000Z`;
  const layer = (texts, until?) =>
    Object.fromEntries(
      Object.entries(texts).map(([key, text]) => [key, { text: `${text}`, until }]),
    );
  const storeOf = ({ timed = {}, ...values }) =>
    new StoredSettings(
      new Map([['/web', { values: layer(values), timed: layer(timed, Date.parse(at('14:00'))) }]]),
    );
  const asleep = { instances: 0, needed: undefined, state: { asleep: true, instances: 0 } };
  const suspended = { instances: 0, needed: undefined, state: { instances: 0 } };

  // Each row has the settings before, what the edit adds, the app, and the effects.
  it.each([
    [{}, { max: 2 }, {}, ['2 max now']],
    [{}, { max: 8 }, {}, []],
    [{}, { max: 5 }, { needed: 3 }, ['5 max now']],
    [{}, { max: 7 }, { needed: 9 }, ['7 max now']],
    [{ max: 7 }, { max: 30 }, { needed: 9 }, ['9 load now']],
    [{}, { min: 12 }, {}, ['12 min now']],
    [{ shadow: true }, { max: 2 }, {}, []],
    [{ shadow: true }, { shadow: false }, { needed: 3 }, ['3 load now']],
    [{}, { shadow: true }, {}, ['7 shadow now']],
    [{}, { managed: false }, {}, ['7 not-managed now']],
    [{}, { schedule: `${NIGHT} max=0` }, {}, [`0 ceiling ${at('20:00')}`]],
    [
      {},
      { schedule: `${DAY} min=9; ${NIGHT} max=2` },
      {},
      ['9 floor now', `2 ceiling ${at('20:00')}`],
    ],
    [{}, { schedule: '2026-11-27 UTC min=15' }, {}, ['15 floor 2026-11-27T00:00:00.000Z']],
    [{ timed: { max: 30 } }, { max: 2 }, {}, [`2 max ${at('14:00')}`]],
    [{ paused: true }, { max: 2 }, {}, ['2 max resumed']],
    [{ paused: 'in' }, { min: 12 }, {}, ['12 min now']],
    [{ paused: true, max: 2 }, { paused: false }, {}, ['2 max now']],
    [{ schedule: `${DAY} max=0` }, { timed: { min: 2 } }, asleep, ['2 min now']],
    [{ schedule: `${DAY} max=0` }, { min: 2 }, asleep, [`2 min ${at('18:00')}`]],
    [{ schedule: `${DAY} max=0` }, { paused: 'out' }, asleep, [`0 paused ${at('18:00')}`]],
    [{ schedule: `${DAY} max=0` }, { managed: false }, asleep, ['0 not-managed now asleep']],
    [
      { schedule: `${DAY} max=0`, paused: true },
      { managed: false },
      asleep,
      ['0 not-managed resumed asleep'],
    ],
    [{ schedule: `${DAY} max=7` }, { shadow: true }, {}, ['7 shadow now ceiling']],
    [{ schedule: `${NIGHT} min=9` }, { managed: false }, {}, ['7 not-managed now floor']],
    [{}, { timed: { min: 2 } }, suspended, []],
  ])('%j, then %j, on %j', (before, edit, fields, expected) => {
    const stored = [storeOf({ max: 20, ...before }), storeOf({ max: 20, ...before, ...edit })];
    const app = { id: '/web', labels: {}, instances: 7, needed: 7, state: {}, ...fields };
    const effects = new EditComparison(stored, NOON).effectsOn(app);
    expect(
      effects.map(({ to, cause, when, stranded = '' }) =>
        `${to} ${cause} ${when} ${stranded}`.trim(),
      ),
    ).toEqual(expected);
  });
});

const TEN_AGENTS = { agents: Array(10).fill({ cpus: 32, mem: 262_144 }) };

it('warns of a max below the need, in a dry run too, and without Marathon', async () => {
  const cluster = await startCluster();
  await cluster.addApp('/web', HTTP_APP, { instances: 7 });
  const { pass } = await inProcessPacer(cluster.env);
  await pass();
  const warning = '/web needed 7 at the last pass, and gets only 2';

  const dry = await cluster.pacer('set /web max=2 --dry-run');
  expect(dry.stdout).toContain('Counts\n  /web goes from 7 to 2 (its max; needs 7)\nDry run');
  expect(dry.stderr).toBe(`Warning: ${warning}\n`);
  expect((await pass({ dryRun: true })).apps[0].to).toBe(7);

  cluster.intercept = () => reply(503, '');
  const stored = (await cluster.pacer('set /web max=2 --json')).json();
  expect(stored.counts).toEqual([
    { id: '/web', from: 7, to: 2, when: 'now', cause: 'max', needed: 7 },
  ]);
  expect(stored.warnings).toContain(warning);
  expect(stored.unchecked).toEqual([expect.stringContaining('Marathon could not be asked')]);

  cluster.intercept = () => undefined;
  expect((await pass()).apps[0].to).toBe(2);
  const unset = await cluster.pacer('unset /web --dry-run');
  expect(unset.stdout).toContain('/web goes from 2 to 7 (as its load calls for)');
  expect((await pass({ dryRun: true })).apps[0].to).toBe(2);
});

it('counts all apps against one room, and keeps the text short', async () => {
  const cluster = await startCluster(TEN_AGENTS);
  for (let index = 10; index < 40; index++) {
    await cluster.addApp(`/app-${index}`, { PACER_MAX: '999' }, { instances: 1, cpus: 1 });
  }
  expect((await cluster.pacer('set /* min=10 --dry-run')).stderr).toBe('');

  const { stdout, stderr } = await cluster.pacer('set /* min=11 --dry-run');
  expect(stderr).toMatch(/no room for 10 instances of \/app-39\. It has 290 of 320 CPUs/);
  expect(stdout).toContain('Counts\n  /app-39 goes from 1 to 11 (its min; room for 1)\n');
  expect(stdout).toContain('  and 10 more, which --json lists\n');

  const { counts } = (await cluster.pacer('set /* min=500 --json')).json();
  expect(counts).toHaveLength(30);
  expect(counts.reduce((total, { room }) => total + room, 0)).toBe(320);
});

it('stores an edit while the master is away, and says that it did not check the room', async () => {
  const cluster = await startCluster(TEN_AGENTS);
  await cluster.addApp('/web', HTTP_APP);
  cluster.model.master = () => ({ status: 503, body: '' });
  const { code, stdout } = await cluster.pacer('set /web min=50');
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /from 10 to 50 \(its min\)\nNot checked: the cluster's room \(.*\nStored/s,
  );
});

it('names the apps that a prune strands', async () => {
  const cluster = await startCluster();
  for (const id of ['/asleep', '/kept', '/small']) await cluster.addApp(id, {});
  const file = `${tempDir()}/pacer.yml`;
  const entry = (id, ceiling) => `  ${id}: { max: 20, http: 80%, schedule: UTC max=${ceiling} }\n`;
  writeFileSync(file, `apps:\n${entry('/kept', 0)}${entry('/asleep', 0)}${entry('/small', 2)}`);
  await cluster.pacer(`apply ${file}`);
  await cluster.run();

  writeFileSync(file, `apps:\n${entry('/kept', 0)}`);
  const dry = (await cluster.pacer(`apply ${file} --prune --dry-run --json`)).json();
  expect(dry.counts).toMatchObject([
    { id: '/asleep', to: 0, cause: 'not-managed', stranded: 'asleep' },
    { id: '/small', to: 2, cause: 'not-managed', stranded: 'ceiling', needed: 10 },
  ]);
  const { stderr } = await cluster.pacer(`apply ${file} --prune`);
  expect(stderr).toMatch(/\/asleep is stranded at 0: it is asleep.*\/small is stranded at 2/s);
});
