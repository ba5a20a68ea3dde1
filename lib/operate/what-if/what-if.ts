// `pacer report --settings`: what some files would have done to the recorded load. It writes nothing.

import { HOUR, MINUTE } from '../../base/clock.js';
import { dateOf } from '../../base/format.js';
import { byText, mapAtOnce, sum } from '../../base/lists.js';
import { joinPeriods } from '../../replay/app.js';
import { InvalidSettings, labelOf } from '../../settings/entry.js';
import { isHeldAsStateful } from '../../settings/fit.js';
import { KEYS } from '../../settings/keys.js';
import { matches } from '../../settings/pattern.js';
import { type Resolved, resolveSettings } from '../../settings/resolve.js';
import type { FileScope } from '../../settings/settings-file.js';
import type { StoredSettings } from '../../settings/stored.js';
import { typedSettings, withDefaults } from '../../settings/typed.js';
import { HISTORY_KEPT, loadPasses } from '../../store/history.js';
import { type AppRecord, Records } from '../../store/records.js';
import { StoreError } from '../../store/store.js';
import { Table } from '../../store/table.js';
import type { Fault } from '../check/check-file.js';
import type { InFile } from '../check/read-files.js';
import { planApply, warningsOnFile } from '../edit/apply.js';
import { whyNoApp } from '../edit/validate.js';
import type { AppOutline } from '../outline.js';
import type { Prices } from '../report/figures.js';
import { type Editing, type OperatorSession, openSession, tryListApps } from '../session.js';
import { type Comparison, compareOn, type Figures, figuresFrom } from './app.js';

export type WhatIfOptions = {
  /** An app's id or a pattern. */
  scope?: string;
  prune: readonly string[];
  from: number;
  to: number;
  prices: Prices;
};

export type ChangedApp = Comparison & {
  id: string;
  change: 'changed' | 'enrolled' | 'dropped';
  settings: { key: string; from: string | null; to: string | null }[];
  /** It is in shadow with and without the files. */
  shadow: boolean;
  /** The hours that its history covers. */
  hours: number;
};

export type WhatIf = {
  from: number;
  to: number;
  apps: ChangedApp[];
  /** Each total is of the apps that have that figure on both sides. */
  totals: { now: Figures; withFiles: Figures };
  /** False if Marathon could not be asked, so that the apps and their labels are as last recorded. */
  sawLabels: boolean;
  warnings: string[];
};

const APPS_AT_ONCE = 4;
const TIME_FOR_AN_APP = 2 * MINUTE;

export async function readWhatIf(
  context: Editing,
  scopes: readonly InFile<FileScope>[],
  { scope = '*', prune, prices, ...span }: WhatIfOptions,
): Promise<WhatIf | { faults: Fault[] }> {
  const [session, listing] = await Promise.all([openSession(context), tryListApps(context)]);
  const { now } = session;
  const [since, to] = [Math.max(span.from, now - HISTORY_KEPT), Math.min(span.to, now)];
  if (since >= to) {
    throw new Error(
      `files can be tried only on the detailed history, from ${dateOf(now - HISTORY_KEPT)} until now`,
    );
  }
  const noApp = scope !== '*' && (await whyNoApp(context, scope, listing.apps));
  if (noApp) throw new Error(noApp);
  const all = (await Records.load(session.table)).all();
  const records = new Map(all.map((record) => [record.report.id, record]));
  const outlines = listing.apps ?? all.map((record) => asRecorded(session, record));
  const plan = planApply(session.stored, scopes, { prune, apps: outlines, now });
  if ('faults' in plan) return plan;

  const changed = outlines
    .filter(({ id }) => matches(scope, id))
    .map((app) => {
      const [before, after] = [session.stored, plan.storedAfter].map((stored) =>
        lastingOf(session, stored, app),
      );
      return { app, before, after, settings: differences(before, after) };
    })
    .filter(({ settings }) => settings.length > 0)
    .sort((a, b) => byText(a.app.id, b.app.id));

  let from = to;
  const apps = await mapAtOnce(
    changed,
    APPS_AT_ONCE,
    async ({ app, before, after, settings }): Promise<ChangedApp> => {
      const { id, instances } = app;
      const table = new Table(context.store, context.clock, context.clock.now() + TIME_FOR_AN_APP);
      const { points, periods } = await loadPasses(table, id, since, records.get(id));
      const passes = joinPeriods({ points: points.filter(({ at }) => at <= to), periods }, to);
      const reservation = records.get(id)?.reservation ?? periods.at(-1);
      from = Math.min(from, passes[0]?.at ?? to);
      return {
        id,
        change: kindOfChange(before, after),
        settings,
        shadow: Boolean(before?.settings.shadow && after?.settings.shadow),
        hours: sum(passes.map(({ lasts }) => lasts)) / HOUR,
        ...compareOn({ passes, reservation, prices }, before?.settings, after?.settings, instances),
      };
    },
  );

  return {
    from,
    to,
    apps,
    totals: { now: totalOf(apps, 'now'), withFiles: totalOf(apps, 'withFiles') },
    sawLabels: listing.apps !== undefined,
    warnings: await warningsOnFile(context, session, listing, scopes, plan.storedAfter),
  };
}

/** The settings that Pacer would scale the app by, once every timed one has expired. */
function lastingOf(
  { now, config, state }: OperatorSession,
  stored: StoredSettings,
  app: AppOutline,
): Resolved | undefined {
  try {
    const entries = stored.entriesOf(app, now).filter(({ isTimed }) => !isTimed);
    if (config.shadow || state.deployedInShadow)
      entries.push({ key: 'shadow', text: 'true', source: 'PACER_SHADOW' });
    const resolved = resolveSettings(entries);
    return resolved && isHeldAsStateful(resolved, app) ? undefined : resolved;
  } catch (error) {
    // No pass scales an app whose settings are faulty or damaged.
    if (error instanceof InvalidSettings || error instanceof StoreError) return undefined;
    throw error;
  }
}

/** The app as the last pass left it. Its settings that are not stored must have been labels. */
function asRecorded({ stored, now }: OperatorSession, record: AppRecord): AppOutline {
  const { id, to } = record.report;
  const storedKeys = stored.keysOf(id, now);
  const labels = Object.entries(record.lastingSettings ?? record.settings ?? {})
    .filter(([key]) => !storedKeys.includes(key))
    .map(([key, text]) => [labelOf(key), text]);
  return { id, instances: to, labels: Object.fromEntries(labels) };
}

function kindOfChange(before?: Resolved, after?: Resolved): ChangedApp['change'] {
  if (!before) return 'enrolled';
  return after ? 'changed' : 'dropped';
}

function differences(
  before: Resolved | undefined,
  after: Resolved | undefined,
): ChangedApp['settings'] {
  const [old, current] = [before, after].map((one) => {
    const typed = one ? typedSettings(one) : {};
    return before && after ? withDefaults(typed) : typed;
  });
  return KEYS.map((key) => ({ key, from: old?.[key] ?? null, to: current?.[key] ?? null })).filter(
    ({ from, to }) => from !== to,
  );
}

const totalOf = (apps: readonly ChangedApp[], side: 'now' | 'withFiles'): Figures =>
  figuresFrom((measure) => {
    const known = apps.filter(
      ({ now, withFiles }) => now[measure] !== null && withFiles[measure] !== null,
    );
    return known.length > 0 ? sum(known.map((app) => app[side][measure] as number)) : null;
  });
