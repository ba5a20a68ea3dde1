import * as z from 'zod';
import { plural, printable } from '../base/text.js';
import { isExternal, isPerTask, type Reading } from '../signals/reading.js';
import { wordsFor } from './reason-text.js';
import type { Reason, ReasonCode } from './reasons.js';
import type { Proposal } from './types.js';

const signalReportSchema = z.object({
  name: z.string(),
  value: z.number().nullable(),
  target: z.number(),
  measured: z.number(),
  /** How many tasks are running, or how many external sources were asked. */
  tasks: z.number(),
  /** Set where an external signal's target is a percentage. */
  unit: z.enum(['share', 'amount']).optional(),
});
export type SignalReport = z.infer<typeof signalReportSchema>;

export const appReportSchema = z.object({
  id: z.string(),
  from: z.number(),
  to: z.number(),
  outcome: z.enum(['scaled', 'would-scale', 'held', 'failed']),
  signals: z.array(signalReportSchema),
  /** The index of the reason that settled the count, unless that is the first. */
  settledBy: z.number().optional(),
  reasons: z.array(
    z.object({
      // A stored report may have a code that a later release added.
      code: z.custom<ReasonCode>((code) => typeof code === 'string'),
      text: z.string(),
      /** The other colour, on a blue/green hold. */
      twin: z.string().optional(),
      /** Set once an order has waited too long for a deployment slot. */
      overdue: z.boolean().optional(),
      /** Set once a collapse, a leave, or tasks that sit at one core have lasted long enough to be trouble. */
      lasting: z.boolean().optional(),
    }),
  ),
});
export type AppReport = z.infer<typeof appReportSchema>;
export type Outcome = AppReport['outcome'];

/** The public shape of `pacer run --json`, which `collect` also returns. */
export type Report = {
  startedAt: string;
  durationMs: number;
  dryRun: boolean;
  /** Another pass was running, so this one did nothing. */
  skipped: boolean;
  /** This pass was put in shadow, because the scheduled passes on its table have PACER_SHADOW. */
  inheritsShadow?: true;
  /** How many of Marathon's apps `pacer leave` has handed back, if any. */
  handedBack?: number;
  apps: AppReport[];
  /** The pass failed after it had begun to decide. `apps` says what it did. */
  error?: string;
};

function reportSignal(reading: Reading): SignalReport {
  const { name, value, target, measured } = reading;
  return {
    name,
    value,
    target,
    measured,
    tasks: isExternal(reading) ? reading.sources : reading.tasks,
    ...(isPerTask(reading) && reading.fromMean && { unit: reading.unit }),
  };
}

export const reportReason = (reason: Reason): AppReport['reasons'][number] => ({
  code: reason.code,
  text: printable(wordsFor(reason)),
  ...('twin' in reason && { twin: reason.twin }),
  ...('overdue' in reason && reason.overdue && { overdue: true }),
  ...('lasting' in reason && reason.lasting && { lasting: true }),
});

type Subject = { id: string; instances: number; readings?: readonly Reading[] };

/** The report of an app that keeps its count. */
export const reportApp = (app: Subject, outcome: Outcome, reasons: Reason[]): AppReport =>
  reportDecision(app, outcome, { count: app.instances, reasons });

export const reportDecision = (
  app: Subject,
  outcome: Outcome,
  { count, reasons, settledBy = 0 }: Proposal,
): AppReport => ({
  id: app.id,
  from: app.instances,
  to: count,
  outcome,
  signals: (app.readings ?? []).map(reportSignal),
  reasons: reasons.map(reportReason),
  ...(settledBy > 0 && { settledBy }),
});

export const hasFailure = ({ apps, error }: Report): boolean =>
  error !== undefined || apps.some(({ outcome }) => outcome === 'failed');

/** The reasons in words, starting with the one that settled the count. */
export function whyText({ reasons, settledBy = 0 }: AppReport): string {
  const texts = reasons.map(({ text }) => text);
  return [...texts.splice(settledBy, 1), ...texts].join('; ');
}

export const allHandedBack = (count: number): string =>
  `No app is managed: ${plural(count, 'app')} handed back. "pacer leave APP --undo" manages one again.`;

export const SHADOW_NOTICE =
  'Shadow: the deployed Pacer has PACER_SHADOW, so no pass on its table scales anything.';
