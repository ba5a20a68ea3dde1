import type { ReasonCode } from './reasons.js';
import type { AppReport } from './report.js';

const has = ({ reasons }: AppReport, code: ReasonCode): boolean =>
  reasons.some((reason) => reason.code === code);

const hasLasting = ({ reasons }: AppReport, code: ReasonCode): boolean =>
  reasons.some((reason) => reason.code === code && reason.lasting);

/** What someone should look at, gravest first. */
const TESTS = {
  'wrong-settings': (app) => has(app, 'invalid-settings'),
  failed: (app) =>
    has(app, 'marathon-error') || (app.outcome === 'failed' && !has(app, 'invalid-settings')),
  overloaded: (app) => has(app, 'overloaded'),
  'cluster-full': (app) => has(app, 'cluster-full'),
  constraint: (app) => has(app, 'constraint'),
  'waiting-for-slot': (app) => app.reasons.some(({ overdue }) => overdue),
  'over-target-at-max': (app) =>
    (has(app, 'above-target') && has(app, 'at-max')) ||
    has(app, 'was-at-max') ||
    hasLasting(app, 'one-core'),
  'below-min': (app) => has(app, 'below-min'),
  'cannot-leave': (app) => hasLasting(app, 'leaving'),
  collapsed: (app) => hasLasting(app, 'collapsed'),
  'no-data': (app) => has(app, 'no-data') || has(app, 'agents-unknown'),
  'blue-green': (app) => app.reasons.some(({ twin }) => twin),
} satisfies Record<string, (app: AppReport) => boolean>;

export type Trouble = keyof typeof TESTS;

export const TROUBLES = Object.keys(TESTS) as Trouble[];

export const troublesOf = (app: AppReport): Trouble[] =>
  TROUBLES.filter((trouble) => TESTS[trouble](app));

/** An app at zero that has nothing to measure is neither with nor without data. */
export const hasData = (app: AppReport): boolean =>
  app.signals.some(({ value }) => value !== null) && !has(app, 'no-data');

/** When each recent trouble was last seen, before the latest report. */
export type PastTroubles = Partial<Record<string, number>>;
