import * as z from 'zod';
import { printable } from '../base/text.js';
import type { Reading } from '../signals/reading.js';
import { isExternal, isPerTask } from '../signals/reading.js';
import { wordsFor } from './reason-text.js';
import type { Reason, ReasonCode } from './reasons.js';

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
  reasons: z.array(
    z.object({
      // A stored report may have a code that a later release added.
      code: z.custom<ReasonCode>((code) => typeof code === 'string'),
      text: z.string(),
      /** The other colour, on a blue/green hold. */
      twin: z.string().optional(),
      /** Set once an order has waited too long for a deployment slot. */
      overdue: z.boolean().optional(),
      /** Set once a collapse, or tasks that sit at one core, have lasted long enough to be trouble. */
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

export function reportApp(
  app: { id: string; instances: number; readings?: readonly Reading[] },
  outcome: Outcome,
  reasons: readonly Reason[],
  to = app.instances,
): AppReport {
  return {
    id: app.id,
    from: app.instances,
    to,
    outcome,
    signals: (app.readings ?? []).map(reportSignal),
    reasons: reasons.map(reportReason),
  };
}

export const hasFailure = ({ apps, error }: Report): boolean =>
  error !== undefined || apps.some(({ outcome }) => outcome === 'failed');

/** The rules that put another count in place of the one before them. */
const SETS_COUNT: readonly ReasonCode[] = [
  'stuck',
  'no-effect',
  'down-window',
  'up-window',
  'outage',
  'collapsed',
  'step-limit',
  'restored',
  'at-min',
  'at-max',
  'schedule',
  'fallback',
  'cluster-full',
  'constraint',
  'giving-way',
  'paused',
  'busy',
];

/** These settle the matter if the count stayed. Beside a change, they are only remarks. */
const KEEPS_COUNT: readonly ReasonCode[] = [
  'starting',
  'first-sample',
  'no-data',
  'collection-disabled',
  'thin-data',
  'unhealthy',
  'deploying',
  'deployment-limit',
  'changed-meanwhile',
  'out-of-time',
  'marathon-error',
  'store-error',
  'scale-error',
];

/** A release shares its code with the holds for a deployment, but has no say in the count. */
const RELEASED = wordsFor({ code: 'deploying', cause: 'released' });

/**
 * The reasons in words, starting with the one that settled the count. The rules overrule each
 * other in their order, so that is the last one that had a say.
 */
export function whyText({ reasons, outcome, to }: AppReport): string {
  const stayed = outcome === 'held' || outcome === 'failed';
  const settling = reasons.findLast(({ code, text }) => {
    if (code === 'saturated') return text.endsWith(`doubling to ${to}`);
    return SETS_COUNT.includes(code) || (stayed && KEEPS_COUNT.includes(code) && text !== RELEASED);
  });
  const ordered = settling ? [settling, ...reasons.filter((one) => one !== settling)] : reasons;
  return ordered.map(({ text }) => text).join('; ');
}

export const SHADOW_NOTICE =
  'Shadow: the deployed Pacer has PACER_SHADOW, so no pass on its table scales anything.';
