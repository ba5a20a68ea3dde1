import { watch } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { systemClock } from '../../lib/base/clock.js';
import { loadSettings } from '../../lib/store/settings.js';
import { SqliteStore } from '../../lib/store/sqlite/sqlite.js';
import { Table } from '../../lib/store/table.js';
import { spawnPacer } from '../support/cli.js';
import { eventually, tempDir } from '../support/servers.js';

/** Runs `set`, and kills it `delay` ms after `moment`: a name turning up in the folder, or its first output. */
async function killedSet(dir, id, moment, delay) {
  const watcher = watch(dir);
  const { child, done } = spawnPacer(['set', id, 'max=7', 'min=2'], { PACER_STATE_DIR: dir });
  const reached = new Promise((resolve) => {
    watcher.on(
      'change',
      (_event, name) => name.replace(/-[\da-f-]{36}$/, '') === moment && resolve(),
    );
    child.stdout.once('data', resolve);
  });
  await Promise.race([reached, done]);
  watcher.close();
  if (delay > 0) await sleep(delay);
  child.kill('SIGKILL');
  const { code, stdout } = await done;
  expect([0, null]).toContain(code);
  return { acknowledged: stdout.includes(id), killed: code === null };
}

/** The stored ids. Each must hold the whole of its write. */
async function storedIds(dir) {
  const store = await SqliteStore.open(dir, 'read');
  try {
    const { scopes } = await loadSettings(new Table(store, systemClock, Date.now() + 30_000));
    for (const { values } of scopes.values()) {
      expect(values).toMatchObject({ max: { text: '7' }, min: { text: '2' } });
    }
    return [...scopes.keys()];
  } finally {
    await store.close();
  }
}

it.each([
  ['pacer.db.new', 0],
  ['pacer.db', 0],
  ['pacer.db-wal', 0],
])('can be written after a kill in its creation: at %s, plus %i ms', async (moment, delay) => {
  // The command may finish before the kill lands.
  const dir = await eventually(async () => {
    const fresh = tempDir();
    expect((await killedSet(fresh, '/first', moment, delay)).killed).toBe(true);
    return fresh;
  });
  expect(['', '/first']).toContain(String(await storedIds(dir)));
  await killedSet(dir, '/second', 'output', 0);
  expect(await storedIds(dir)).toContain('/second');
});

it('keeps every acknowledged write through a series of kills', async () => {
  const dir = tempDir();
  const acknowledged = [];
  const moments = [0, 20, 50, 100].map((delay) => ['pacer.db-wal', delay]);
  for (const [index, [moment, delay]] of [['output', 0], ...moments, ['output', 0]].entries()) {
    if ((await killedSet(dir, `/app${index}`, moment, delay)).acknowledged) {
      acknowledged.push(`/app${index}`);
    }
  }
  expect(acknowledged).toContain('/app0');
  expect(await storedIds(dir)).toEqual(expect.arrayContaining(acknowledged));
});
