// What is new in a run's report. The same thing is said once, and not every minute.

import { MINUTE } from '../base/clock.js';
import type { Config } from '../config/config.js';
import type { PoolReport, PoolState } from '../store/pool.js';

const MOST_RECENT = 50;
/** Trouble that comes back within this time counts as the same. */
const REPEAT_AFTER = 15 * MINUTE;

/** `trouble` is the code of the trouble that it tells of. */
export type PoolNotification = {
  text: string;
  isOfPool: true;
  trouble?: string;
  isRepeat?: boolean;
};

type News = Pick<PoolState, 'recent' | 'told'> & {
  notifications: PoolNotification[];
  lines: string[];
};

/** An action's text begins with what it is, and goes on with why, which may change each minute. */
const gistOf = ({ text }: { text: string }): string | undefined => text.split(': ')[0];

export function newsOf(report: PoolReport, before: PoolState, notify: Config['notify']): News {
  const { at, troubles } = report;
  const { actions: earlier = [], reasons: earlierReasons = [] } = before.report ?? {};
  const actions = report.actions.filter(
    (action) => action.outcome === 'done' || !earlier.map(gistOf).includes(gistOf(action)),
  );
  const told = before.told.filter((one) => Math.abs(at - one.at) < REPEAT_AFTER);
  const newTroubles = troubles.filter(({ code }) => !told.some((one) => one.code === code));
  const lost = troubles.filter(({ code }) => told.some((one) => one.code === code && one.isLost));
  const newReasons = report.reasons.filter(
    ({ code }) => !earlierReasons.some((one) => one.code === code),
  );
  const having = (outcome: string) => actions.filter((action) => action.outcome === outcome);
  const lineOf = ({ text }: { text: string }): string => `Pool: ${text}`;
  const notificationOf = (note: { text: string }) => ({
    text: lineOf(note),
    isOfPool: true as const,
  });
  const codes = new Set(troubles.map(({ code }) => code));
  return {
    recent: [...before.recent, ...actions.map((action) => ({ ...action, at }))].slice(-MOST_RECENT),
    told: [
      ...told.filter(({ code }) => !codes.has(code)),
      ...[...codes].map((code) => ({ code, at })),
    ],
    notifications: [
      ...newTroubles.map((note) => ({ ...notificationOf(note), trouble: note.code })),
      ...lost.map((note) => ({ ...notificationOf(note), trouble: note.code, isRepeat: true })),
      ...(notify === 'all' ? having('done') : []).map(notificationOf),
    ],
    lines: [...new Set([...newTroubles, ...actions, ...newReasons].map(lineOf))],
  };
}
