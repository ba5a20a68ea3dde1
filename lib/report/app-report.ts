import type { Reason } from '../decision/reasons.js';
import type { Reading } from '../signals/reading.js';
import { printable } from '../text.js';
import { wordsFor } from './reasons.js';
import type { AppReport, Outcome, Report } from './types.js';

type Subject = { id: string; instances: number; readings?: readonly Reading[] };

export const reportReason = (reason: Reason): AppReport['reasons'][number] => ({
  code: reason.code,
  text: printable(wordsFor(reason)),
  ...('twin' in reason && { twin: reason.twin }),
});

export function reportApp(app: Subject, outcome: Outcome, reasons: readonly Reason[], to = app.instances): AppReport {
  return {
    id: app.id,
    from: app.instances,
    to,
    outcome,
    signals: (app.readings ?? []).map(({ name, value, target, measured, tasks }) => ({
      name,
      value,
      target,
      measured,
      tasks,
    })),
    reasons: reasons.map(reportReason),
  };
}

export const hasFailure = ({ apps, error }: Report): boolean =>
  error !== undefined || apps.some(({ outcome }) => outcome === 'failed');

export const whyText = ({ reasons }: AppReport): string => reasons.map(({ text }) => text).join('; ');
