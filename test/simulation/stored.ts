// What people store, what that means for an app, and damage to the store's items.
import { inflateSync } from 'node:zlib';
import { isWithin } from './timing.js';
import { MINUTE } from './world.js';

export const PATTERN = '/team/*';
const DAMAGE = ['{', '{}', 'null', '{"values":{"max":30}}', '{"pause":null}', '[1'];
const DAMAGED_SETTINGS = ['{', '{"values":{"max":30}}', '{"pause":null}'];

const textsOf = ({ until, ...values } = {}) =>
  Object.fromEntries(
    Object.entries(values).map(([key, value]) => [key, { text: String(value), until }]),
  );

function bodyOf(stored) {
  if (typeof stored === 'string') return stored;
  const { values, timed, pausedUntil, leave } = stored;
  const pause = pausedUntil && { direction: true, until: pausedUntil };
  return JSON.stringify({ values: textsOf(values), timed: textsOf(timed), pause, leave });
}

export const settingsItems = (stored) =>
  [...stored].map(([scope, one]) => ({
    pk: { S: 'settings' },
    sk: { S: scope },
    format: { N: '1' },
    body: { S: bodyOf(one) },
  }));

/** The settings in force, or nothing if they are damaged. `min` and `max` follow the schedule. */
export function settingsInForce(app, stored, now) {
  const own = stored.get(app.id) ?? {};
  if (typeof own === 'string') return undefined;
  const pattern = app.id.startsWith(PATTERN.slice(0, -1)) ? stored.get(PATTERN) : undefined;
  const timed = now < own.timed?.until ? own.timed : undefined;
  const { min, max, floor, ceiling } = { ...app, ...pattern?.values, ...own.values, ...timed };
  const scheduled = isWithin(floor, now) ? floor.min : 0;
  // A timed `min` beats a ceiling as a floor does, and takes a timed `max` along.
  const lifted = Math.max(scheduled, timed?.min ? (timed.max ?? timed.min) : 0);
  const most = Math.min(max, isWithin(ceiling, now) ? Math.max(ceiling.max, lifted) : max);
  // The only order for an app that is leaving is the count that the model gave it at first.
  const isLeaving = stored.get('/*')?.leave !== undefined;
  return {
    min: isLeaving ? app.baseline : Math.min(most, Math.max(min, scheduled)),
    max: isLeaving ? app.baseline : most,
    suspends: min > 0,
    expiredMax: timed ? undefined : own.timed?.max,
    paused: app.paused || now < own.pausedUntil,
  };
}

export function storeEvents(world, court) {
  const { chance, clock, stored } = world;
  const soon = () => clock.now() + chance.whole(2, 25) * MINUTE;
  const store = (change) => {
    const id = chance.pick([...world.apps.keys()]);
    const before = stored.get(id);
    stored.set(id, { ...(typeof before === 'object' && before), ...change });
  };
  function damage() {
    const kind = chance.pick([/^cluster\|/, /^apps#/, /\|order$/, /./]);
    const key = chance.pick([...court.items.keys()].filter((key) => kind.test(key)));
    if (!key) return;
    court.items.set(key, { ...court.items.get(key), body: { S: chance.pick(DAMAGE) } });
    court.damagedAt.set(key.startsWith('apps#') ? 'records' : key, clock.now());
  }
  return [
    [0.02, () => store({ values: { min: chance.whole(1, 3), max: chance.whole(4, 10) } })],
    [0.02, () => store({ timed: { min: chance.whole(1, 6), max: 12, until: soon() } })],
    [0.01, () => store({ pausedUntil: soon() })],
    [0.005, () => stored.set(chance.pick([...world.apps.keys()]), chance.pick(DAMAGED_SETTINGS))],
    [0.015, damage],
  ];
}

/** The ids in the items that apps share. */
export const recordedIds = (items) =>
  [...items.values()]
    .filter(({ pk, body }) => pk.S.startsWith('apps#') && body.B)
    .flatMap(({ body }) => Object.keys(JSON.parse(inflateSync(body.B).toString())));
