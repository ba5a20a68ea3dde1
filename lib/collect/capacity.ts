import { isAhead } from '../base/clock.js';
import { describeCaught } from '../base/errors.js';
import { timetable } from '../base/timetable.js';
import type { Report } from '../decision/report.js';
import { planCapacity } from '../pool/capacity.js';
import { agentUseOf, figureOf } from '../pool/figure.js';
import { readPicture } from '../pool/picture.js';
import { type Figure, loadFigure, saveAgentUse, saveFigure } from '../store/capacity.js';
import { loadSettings } from '../store/settings.js';
import { type Context, Table } from '../store/table.js';

/** Packing the cluster on paper takes a second list of all apps, so most passes leave it out. */
const EVERY_PASSES = 10;
const SHARE_OF_INTERVAL = 1 / 6;

/**
 * Gives how many agents are needed, and works that out anew if it is due. Call it after a pass over
 * all apps, when the orders and the news have gone out. No count depends on it, so it never rejects.
 */
export async function keepCapacity(context: Context, report: Report): Promise<Figure | undefined> {
  const { clock, config, store } = context;
  if (!config.checkRoom || report.dryRun || report.skipped || report.error) return undefined;
  const {
    startedAt: at,
    actBy,
    storeBy,
  } = timetable(Date.parse(report.startedAt), config.interval);
  const table = new Table(store, clock, storeBy);
  try {
    const last = await loadFigure(table);
    const isCurrent =
      last && !isAhead(last.at, at) && at - last.at < EVERY_PASSES * config.interval;
    const deadline = clock.now() + config.interval * SHARE_OF_INTERVAL;
    if (isCurrent) return last.figure;
    if (deadline > actBy) return undefined;

    const outcome = await workOut(context, table, at, deadline).then(
      (figure) => ({ figure }),
      (error) => ({ figure: undefined, fault: describeCaught(error) }),
    );
    await saveFigure(table, { at, ...outcome });
    return outcome.figure;
  } catch {
    // The passes report a store that fails.
    return undefined;
  }
}

async function workOut(
  context: Context,
  table: Table,
  at: number,
  deadline: number,
): Promise<Figure> {
  const picture = await readPicture(context, await loadSettings(table), deadline);
  const plan = planCapacity(picture, { survive: context.config.survive });
  await saveAgentUse(table, at, agentUseOf(picture, plan));
  return figureOf(plan);
}
