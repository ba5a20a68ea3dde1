import { describe, expect, it } from 'vitest';
import { DAY, HOUR } from '../../../lib/base/clock.js';
import { settingsLines } from '../../../lib/cli/commands/serve-text.js';
import { withContext } from '../../../lib/cli/connect.js';
import { readWithFindings } from '../../../lib/operate/check/read-files.js';
import { applySettings } from '../../../lib/operate/edit/apply.js';
import {
  pauseScope,
  resumeScope,
  setValues,
  unsetValues,
} from '../../../lib/operate/edit/edits.js';
import { followFile } from '../../../lib/operate/edit/follow-file.js';
import { commit, openSession } from '../../../lib/operate/session.js';
import { readSettingsFile } from '../../../lib/settings/settings-file.js';
import { editSettings, loadSettings } from '../../../lib/store/settings.js';
import { startCluster } from '../../support/cluster.js';
import { inProcessPacer } from '../../support/pass.js';

const scopesOf = (apps) => readWithFindings(JSON.stringify({ apps }), readSettingsFile).value;

const set = (values, note = {}) =>
  setValues(
    Object.entries(values).map(([key, value]) => ({ key, text: String(value) })),
    note,
  );

/** Two overloaded apps of 10 instances. `/a` has these labels. */
async function twoApps(labels = {}) {
  const cluster = await startCluster();
  await cluster.addApp('/a', labels, { http: 0.97 });
  await cluster.addApp('/b', {}, { http: 0.97 });
  const pacer = await inProcessPacer(cluster.env);
  const editing = (use) => withContext(pacer.context, pacer.context.config, 'write', use);
  return {
    ...pacer,
    apply: (apps) => editing((context) => applySettings(context, scopesOf(apps), {})),
    async follow(apps) {
      const result = await editing((context) => followFile(context, scopesOf(apps)));
      return result.faults ? result : { ...result, log: settingsLines(result) };
    },
    edit: async (scope, edit) => commit(await openSession(pacer.context), new Map([[scope, edit]])),
    async valuesOf(scope) {
      const { values = {} } = (await loadSettings(pacer.table())).get(scope);
      return Object.fromEntries(Object.entries(values).map(([key, { text }]) => [key, text]));
    },
  };
}

const LIVE = { max: 20, http: '80%' };
const STORED = { max: '20', http: '80%' };

describe('the file of serve --settings', () => {
  it('fails only the app whose label clashes with it', async () => {
    const { follow, pass } = await twoApps({ PACER_MIN: '8' });
    const { warnings } = await follow({ '/a': { max: 5 }, '/b': LIVE });
    expect(warnings).toEqual([expect.stringMatching(/^\/a is not scaled .*PACER_MIN="8"/)]);
    expect((await pass()).apps.map(({ outcome }) => outcome)).toEqual(['failed', 'scaled']);
  });

  it('changes nothing if it contradicts itself', async () => {
    const { follow, valuesOf } = await twoApps();
    await follow({ '/b': LIVE });
    const { faults } = await follow({ '/a': { min: 9, max: 5 } });
    expect(faults).toMatchObject([{ message: expect.stringContaining('is above max') }]);
    expect([await valuesOf('/a'), await valuesOf('/b')]).toEqual([{}, STORED]);
  });

  it('takes away the settings of an entry that leaves it, and no others', async () => {
    const { follow, apply, edit, valuesOf, pass, table } = await twoApps();
    await apply({ '/elsewhere': LIVE });
    await follow({ '/a': LIVE, '/b': LIVE, '/c/*': LIVE });
    await edit('/a', set({ max: 11 }));
    const { log } = await follow({});
    expect(log).toContain('/b stays at 10 (no longer managed)');
    expect(log).toContain('/a: kept what was done by hand (set max=11)');
    expect([...(await loadSettings(table())).scopes.keys()]).toEqual(['/a', '/elsewhere']);
    expect(await valuesOf('/a')).toEqual({ max: '11' });
    expect((await pass()).apps.map(({ id }) => id)).toEqual(['/a']);
  });

  it.each([
    ['set', set({ shadow: true }), { ...STORED, shadow: 'true' }, 'set shadow=true'],
    ['unset', unsetValues(['http']), { max: '20' }, 'unset http'],
    ['unset of everything', unsetValues([]), {}, 'unset max'],
  ])('undoes no %s until that entry changes', async (_name, byHand, expected, command) => {
    const { follow, edit, valuesOf } = await twoApps();
    await follow({ '/b': LIVE });
    await edit('/b', byHand);
    await edit('/b', pauseScope({ direction: true }));
    await edit('/b', resumeScope);
    await follow({ '/a': LIVE, 'B/': { HTTP: 0.8, max: '20' } });
    expect(await valuesOf('/b')).toEqual(expected);

    const { log } = await follow({ '/b': { ...LIVE, max: 30 } });
    expect(log).toContain(`/b: the file overrode what was done by hand (${command})`);
    expect(await valuesOf('/b')).toEqual({ ...STORED, max: '30' });
  });

  it('recognises its entries in a store that has no record of them', async () => {
    const { follow, apply, edit, valuesOf } = await twoApps();
    await apply({ '/a': LIVE, '/b': LIVE, '/left-earlier': LIVE });
    for (const id of ['/a', '/b']) await edit(id, set({ shadow: true }));
    const { warnings } = await follow({ '/a': { ...LIVE, max: 30 }, '/b': LIVE });
    expect(warnings).toEqual([expect.stringContaining('/left-earlier')]);
    expect(await valuesOf('/a')).toEqual({ ...STORED, max: '30' });
    expect(await valuesOf('/b')).toEqual({ ...STORED, shadow: 'true' });
    await follow({});
    expect(await valuesOf('/b')).toEqual({ shadow: 'true' });
  });

  it('finishes a reading that was cut short, and undoes nothing that came between', async () => {
    const { follow, edit, valuesOf } = await twoApps();
    await follow({ '/a': LIVE, '/b': LIVE, '/c': LIVE });
    const changed = { ...LIVE, max: 30 };
    // Each entry is one write, so this is what a kill after the first leaves.
    await follow({ '/a': changed, '/b': LIVE, '/c': LIVE });
    await edit('/a', set({ shadow: true }));
    const { changes } = await follow({ '/a': changed, '/b': changed });
    expect(changes.map(({ scope }) => scope)).toEqual(['/b', '/c']);
    expect(await valuesOf('/a')).toMatchObject({ shadow: 'true' });
  });

  it('leaves out only the entry whose stored item is damaged', async () => {
    const { follow, table, valuesOf } = await twoApps();
    await table().putMany([{ pk: 'settings', sk: '/a', body: 'damaged' }]);
    const { warnings } = await follow({ '/a': LIVE, '/b': LIVE });
    expect(warnings).toEqual([expect.stringMatching(/^\/a was left out: .*damaged/)]);
    expect(await valuesOf('/b')).toEqual(STORED);
  });
});

it('lets an item expire 30 days after its last end, unless something in it lasts', async () => {
  const { table, skip } = await twoApps();
  const now = Date.now();
  const short = set({ min: 2 }, { until: now + HOUR });
  const edits = {
    '/file': [(stored) => ({ ...stored, fileEntry: { max: '5' } }), short],
    '/lasting': [set({ max: 5 }), short],
    '/long-pause': [pauseScope({ direction: 'in', until: now + 2 * DAY }), short],
    '/long-value': [set({ min: 3 }, { until: now + 2 * DAY }), short],
    '/paused': [pauseScope({ direction: 'in' }), pauseScope({ direction: 'out', until: now + 1 })],
    '/short': [short],
  };
  for (const [scope, list] of Object.entries(edits)) {
    for (const edit of list) await editSettings(table(), scope, edit, now);
  }
  async function scopesAfter(days) {
    skip((days * DAY) / 1000);
    return [...(await loadSettings(table())).scopes.keys()];
  }
  expect(await scopesAfter(30)).toEqual(Object.keys(edits));
  expect(await scopesAfter(1)).toEqual(Object.keys(edits).slice(0, -1));
  expect(await scopesAfter(2)).toEqual(['/file', '/lasting', '/paused']);
});
