import type { Settings } from '../base/values.js';
import type { App } from '../cluster/app.js';
import { type Config, readConfig, readVariable, type Variables } from '../config/config.js';
import { cpu } from './cpu.js';
import { haproxy } from './haproxy.js';
import { http } from './http.js';
import { memory } from './memory.js';
import { prometheus } from './prometheus.js';
import { rabbitmq } from './rabbitmq.js';
import type { Unit } from './reading.js';
import type { ShareTarget, Signal } from './signal.js';
import { sqs } from './sqs.js';
import { uwsgi } from './uwsgi.js';

/** Every signal, in the order in which reports list them. */
const MODULES = [cpu, memory, http, uwsgi, sqs, rabbitmq, haproxy, prometheus] as const;

type ValuesOfAll<Modules> = Modules extends readonly [
  { settings: Settings<infer Values> },
  ...infer Others,
]
  ? Values & ValuesOfAll<Others>
  : unknown;

/** The settings of all signals together. */
export type SignalSettings = ValuesOfAll<typeof MODULES>;

export const SIGNALS: readonly Signal[] = MODULES;
export const AGENT_SIGNALS = SIGNALS.filter((signal) => signal.source === 'agent');
export const PROBED_SIGNALS = SIGNALS.filter((signal) => signal.source === 'probe');
export const EXTERNAL_SIGNALS = SIGNALS.filter((signal) => signal.source === 'external');
export const TASK_SIGNALS = [...AGENT_SIGNALS, ...PROBED_SIGNALS];

export const SIGNAL_VARIABLES = SIGNALS.flatMap(({ variables = [] }) => variables);

const typedTarget = (
  { name }: Signal,
  settings: SignalSettings,
): number | ShareTarget | undefined =>
  (settings as Record<string, unknown>)[name] as number | ShareTarget | undefined;

/** The app's target for this signal, or nothing if the app does not use it. */
export function targetOf(signal: Signal, settings: SignalSettings): number | undefined {
  const target = typedTarget(signal, settings);
  return typeof target === 'object'
    ? target.share
    : (target ?? signal.otherTarget?.targetOf(settings));
}

export const unitOf = (signal: Signal, settings: SignalSettings): Unit =>
  typeof typedTarget(signal, settings) === 'object' ? 'share' : signal.unit;

/** Says why none of the app's external signals could wake it from zero. Undefined if one could. */
export function whyNothingWakes(settings: SignalSettings, app: App): string | undefined {
  const obstacles = EXTERNAL_SIGNALS.filter((signal) => uses(settings, signal)).map((signal) =>
    unitOf(signal, settings) === 'share'
      ? `${signal.name} is a percentage, which needs an instance to measure`
      : signal.whyCannotWake?.(settings, app),
  );
  return obstacles.every(Boolean) ? obstacles[0] : undefined;
}

export const uses = (settings: SignalSettings, signal: Signal): boolean =>
  targetOf(signal, settings) !== undefined;

/** False for a signal that more instances may not lower, such as memory. */
export const measuresLoad = (signal: Signal): boolean =>
  signal.source === 'external' || signal.followsLoad;

export const scalesOnQueue = (settings: SignalSettings): boolean =>
  EXTERNAL_SIGNALS.some((signal) => signal.isQueue?.(settings) && uses(settings, signal));

/**
 * The signals that tell whether a task is idle: those that it serves itself, or else its CPU use.
 */
export function signalsOfIdleness(settings: SignalSettings): Signal[] {
  const probed = PROBED_SIGNALS.filter((signal) => uses(settings, signal));
  return probed.length > 0 ? probed : [cpu];
}

/** An app may need a signal measured that it does not scale on. */
export const measures = (
  settings: SignalSettings & { scale_in: string },
  signal: Signal,
): boolean =>
  uses(settings, signal) ||
  (settings.scale_in === 'idle' && signalsOfIdleness(settings).includes(signal));

/** The unit of a signal in a report, which names it only where it is not the signal's usual one. */
export const unitOfSignal = ({ name, unit }: { name: string; unit?: Unit }): Unit =>
  unit ?? SIGNALS.find((signal) => signal.name === name)?.unit ?? 'amount';

/** Reads the configuration, and fails at once if a signal's own variable is wrong. */
export function readCheckedConfig(variables: Variables): Config {
  const config = readConfig(variables);
  for (const variable of SIGNAL_VARIABLES) readVariable(config.variables, variable);
  return config;
}
