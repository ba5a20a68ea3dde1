import { whyText } from '../../decision/report.js';
import { changeItem } from '../../store/history.js';
import type { ItemToWrite } from '../../store/item.js';
import { leftItem } from '../../store/left.js';
import type { ExecutedApp } from '../decide-all.js';

/** What ends Pacer's work on an app that has left. Until it is stored, later passes try again. */
export function leftItems({ app, hasLeft, report }: ExecutedApp, at: number): ItemToWrite[] {
  if (!hasLeft || !app.leaving) return [];
  return [
    changeItem(app.id, { at, kind: 'left', text: whyText(report) }),
    leftItem(app.id, app.leaving.askedAt, at),
  ];
}
