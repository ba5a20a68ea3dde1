import { roundResource } from '../../base/format.js';
import { sum } from '../../base/lists.js';
import type { RoomReport } from '../../decision/fleet/share.js';
import type { ExecutedApp } from '../decide-all.js';
import type { ScaleRequest } from '../request.js';

/**
 * The room that a pass leaves, once Marathon has carried out its orders. `checked` is what it found
 * if an app wanted room. Otherwise nothing is short, and the list of agents says what was free.
 */
export function roomAfterOrders(
  { totals, times }: ScaleRequest,
  checked: RoomReport | undefined,
  executed: readonly ExecutedApp[],
): RoomReport | undefined {
  const before =
    checked ?? (totals && { ...totals, shortage: { cpus: 0, mem: 0 }, at: times.startedAt });
  if (!before) return undefined;
  const scaled = executed.filter(({ report }) => report.outcome === 'scaled');
  function left(resource: 'cpus' | 'mem', free: number, total: number): number {
    const taken = scaled.map(({ app, report: { from, to } }) => {
      // Instances that were never launched give nothing back.
      const tasks = to > from ? to - from : Math.min(0, to - app.placed);
      return tasks * (app.reserved?.[resource] ?? 0);
    });
    return roundResource(Math.max(0, Math.min(total, free - sum(taken))));
  }
  return {
    ...before,
    freeCpus: left('cpus', before.freeCpus, before.cpus),
    freeMem: left('mem', before.freeMem, before.mem),
  };
}
