import { longestStep, MINUTE } from '../../base/clock.js';
import { loadPool, type PoolAction, type PoolReport } from '../../store/pool.js';
import type { OperatorSession } from '../session.js';

/** The pool's last run. */
export type PoolStatus = Omit<PoolReport, 'at'> & {
  at: string;
  overdue: boolean;
  /** Its latest actions, and in shadow those that it would have taken, oldest first. */
  recent: (PoolAction & { at: string })[];
};

const iso = (at: number): string => new Date(at).toISOString();

export async function readPoolStatus({
  table,
  now,
}: OperatorSession): Promise<PoolStatus | undefined> {
  const pool = await loadPool(table);
  if (!pool) return undefined;
  const { report, recent, interval = MINUTE } = pool;
  return {
    ...report,
    at: iso(report.at),
    overdue: Math.abs(now - report.at) > longestStep(Math.max(MINUTE, interval)),
    recent: recent.map((action) => ({ ...action, at: iso(action.at) })),
  };
}
