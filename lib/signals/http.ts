import { LIMITS } from '../base/limits.js';
import { quote } from '../base/text.js';
import { shareSetting } from '../base/values.js';
import { findPortMisfit, type PortChoice, parsePath, portSetting, probeAddress } from './probed.js';
import type { Sample } from './reading.js';
import type { ProbedSignal } from './signal.js';

type Values = { http?: number; http_path: string; http_port: PortChoice; http_field: string };

/** The utilization that each task reports in a JSON document. */
export const http: ProbedSignal<Values> = {
  name: 'http',
  source: 'probe',
  unit: 'share',
  followsLoad: true,
  maxReplyBytes: LIMITS.httpReplyBytes,
  settings: {
    http: shareSetting(1, 500),
    http_path: { parse: parsePath, default: '/status' },
    http_port: portSetting,
    http_field: { parse: String, default: 'utilization' },
  },
  findMisfit: (settings, app) => findPortMisfit('http_port', settings.http_port, app),

  probeFor({ app, settings }, task) {
    const address = probeAddress(app, task, settings.http_port);
    if (!address) return undefined;
    const { http_path: path, http_field: field } = settings;
    return { signal: 'http', origin: `http://${address}`, path, field };
  },

  readReply: (body, { field = '' }) => httpValue(body, field),
};

const LARGEST_VALUE = 5;

const child = (parent: unknown, name: string): unknown =>
  typeof parent === 'object' && parent !== null && Object.hasOwn(parent, name)
    ? (parent as Record<string, unknown>)[name]
    : undefined;

/** The utilization in a task's status document. `field` is a key, or a dotted path of keys. */
function httpValue(body: unknown, field: string): Sample {
  const found = child(body, field) ?? field.split('.').reduce(child, body);
  if (found === undefined) return { missing: `reply has no field ${quote(field)}` };

  const value = typeof found === 'string' && /^\d+(\.\d+)?$/.test(found) ? Number(found) : found;
  if (typeof value !== 'number' || !Number.isFinite(value)) {
    return { missing: `${quote(field)} is not a number` };
  }
  if (value < 0) return { missing: `${quote(field)} is negative` };
  if (value > LARGEST_VALUE) {
    return {
      missing: `${quote(field)} is above ${LARGEST_VALUE} and looks like a percentage: serve 0.8 for 80%`,
    };
  }
  return { value };
}
