import { SECOND } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import { LIMITS } from '../base/limits.js';
import { groupBy, sum } from '../base/lists.js';
import { shorten } from '../base/text.js';
import type { App } from '../cluster/app.js';
import { readVariable, type Variable } from '../config/config.js';
import type { Endpoint } from '../http/address.js';
import { describeAddress, endpointOf, parseUrl, splitList } from '../http/address.js';
import { type Backend, backendStem, readBackends, stemOf } from './haproxy-stats.js';
import { hasValue, type Missing, type Sample } from './reading.js';
import type { AppToMeasure, ExternalContext, ExternalSignal } from './signal.js';
import { amountPerInstance } from './signal.js';
import { type CounterSnapshot, hashOf, type SnapshotAges } from './snapshots.js';

type Values = { haproxy?: number; haproxy_backend?: string };

const HAPROXY_URL: Variable<Endpoint[]> = {
  name: 'PACER_HAPROXY_URL',
  flag: '--haproxy-url <urls>',
  help: 'every marathon-lb, for the haproxy signal',
  parse: (text) => [...new Set(splitList(text))].map(parseBalancerUrl),
};

/** The requests a second that all marathon-lb balancers together send to the app. */
export const haproxy: ExternalSignal<Values> = {
  name: 'haproxy',
  source: 'external',
  isTraffic: true,
  unit: 'amount',
  usesSnapshots: true,
  settings: { haproxy: amountPerInstance, haproxy_backend: { parse: String } },
  variables: [HAPROXY_URL],
  checkAdvice: "Check the backend's name and mode, and PACER_HAPROXY_URL.",

  whyCannotWake({ haproxy_backend: name }, { id, labels }) {
    const isOwn = name === undefined || stemOf({ name }) === backendStem(id, labels);
    return isOwn ? 'marathon-lb drops the backend of an app that has no tasks' : undefined;
  },

  async measure(apps, context) {
    const endpoints = readVariable(context.config.variables, HAPROXY_URL);
    if (!endpoints) return apps.map(() => [{ missing: 'PACER_HAPROXY_URL is not set' }]);
    const balancers = await Promise.all(endpoints.map((one) => readBalancer(one, context)));
    return apps.map((app) => {
      const samples = balancers.flatMap((samplesOf) => samplesOf(app));
      if (samples.length > 0) return samples;
      const wanted =
        app.settings.haproxy_backend ?? `${backendStem(app.app.id, app.app.labels)}_PORT`;
      return [{ missing: `no balancer has a backend ${wanted}` }];
    });
  },
};

/** Accepts the address of HAProxy's statistics page as well as that of its CSV. */
function parseBalancerUrl(text: string): Endpoint {
  const endpoint = endpointOf(parseUrl(text), '/haproxy?stats');
  if (/\bcsv\b/.test(endpoint.path)) return endpoint;
  // HAProxy finds the option anywhere, and it must not become part of a parameter's value.
  const option = /\?.*=/.test(endpoint.path) ? '&;csv' : ';csv';
  return { ...endpoint, path: endpoint.path + option };
}

/**
 * An app's request rate at one balancer, and a gap for each backend that counts no requests.
 * It is empty if that balancer does not serve the app.
 */
type SamplesOf = (app: AppToMeasure<Values>) => Sample[];

async function readBalancer(
  { path, ...address }: Endpoint,
  { cluster, clock, deadline, snapshots, ages }: ExternalContext,
): Promise<SamplesOf> {
  const service = cluster.external({ name: 'HAProxy', maxBytes: LIMITS.haproxyReplyBytes }, [
    address,
  ]);
  const backends = await readBackends(service, path, deadline).catch(messageOf);
  if (typeof backends === 'string') return () => [{ missing: backends }];
  const takenAt = clock.now();
  const byStem = groupBy(backends, stemOf);

  // Blue and green share a backend, and its snapshot must be replaced only once.
  const rates = new Map<Backend, Sample>();
  const backendRate = (backend: Backend): Sample => {
    const known = rates.get(backend);
    if (known) return known;
    const key = hashOf(`${describeAddress(address)}${path} ${backend.name}`);
    const current = { total: backend.requests, uptime: backend.uptime, takenAt };
    const { sample, keep } = requestRate(snapshots.get(key), current, ages);
    snapshots.set(key, keep);
    rates.set(backend, sample);
    return sample;
  };

  return ({ app, settings: { haproxy_backend } }) => {
    const own = haproxy_backend
      ? backends.filter(({ name }) => name === haproxy_backend)
      : (byStem.get(backendStem(app.id, app.labels)) ?? []);
    const gaps = own.filter(({ tcp }) => tcp).map((backend) => inTcpMode(backend, app));
    // Connections don't show how much work there is, but they do show that an app must wake.
    const samples = own.filter(({ tcp }) => !tcp || app.instances === 0).map(backendRate);
    if (samples.length === 0) return gaps;
    const total = { value: sum(samples.filter(hasValue).map(({ value }) => value)) };
    return [...gaps, samples.find((sample) => !hasValue(sample)) ?? total];
  };
}

function inTcpMode(backend: Backend, app: App): Missing {
  const isOwn = stemOf(backend) === backendStem(app.id, app.labels);
  const index = isOwn ? portIndexOf(backend, app) : undefined;
  const advice = [
    `label ${isOwn ? 'the' : 'its'} app HAPROXY_${index ?? 0}_MODE=http`,
    index === undefined && "with that port's index for the 0",
    isOwn && app.ports.length > 1 && 'or name another backend in haproxy_backend',
  ];
  return {
    missing: `backend ${shorten(backend.name, 200)} is in TCP mode, which counts connections and not requests: ${advice.filter(Boolean).join(', ')}`,
  };
}

/** Which of the app's ports its backend serves. A label can replace a port's service port. */
function portIndexOf({ name }: Backend, { ports, labels }: App): number | undefined {
  if (ports.length === 1) return 0;
  const index = ports.findIndex((_port, at) => name.endsWith(`_${labels[`HAPROXY_${at}_PORT`]}`));
  return index === -1 ? undefined : index;
}

/** A process that has run for fewer seconds has seen too little to give a rate. */
const MIN_UPTIME = 5;

const FIRST: Missing = {
  missing: 'a request rate needs two readings, and this is the first',
  kind: 'first-sample',
};
const TOO_SOON: Missing = { missing: 'the last reading is only moments old', kind: 'too-soon' };
const JUST_RELOADED: Missing = { missing: 'HAProxy has just reloaded', kind: 'first-sample' };

/** Returns one backend's requests a second, and the snapshot to keep for the next pass. */
export function requestRate(
  previous: CounterSnapshot | undefined,
  current: CounterSnapshot & { uptime?: number },
  ages: SnapshotAges,
): { sample: Sample; keep: CounterSnapshot } {
  const age = previous ? current.takenAt - previous.takenAt : Infinity;
  if (!previous || age > ages.max || age <= 0) return { sample: FIRST, keep: current };
  if (age < ages.min) return { sample: TOO_SOON, keep: previous };

  // Every scaling reloads HAProxy, which starts its counters again. They may have passed
  // the old ones by now, so the uptime is checked too.
  const seconds = age / SECOND;
  const { total, uptime = Infinity } = current;
  const reloaded = total < previous.total || uptime < seconds - 1;
  if (!reloaded) return { sample: { value: (total - previous.total) / seconds }, keep: current };
  const measurable = uptime >= MIN_UPTIME && uptime <= seconds + 1;
  return { sample: measurable ? { value: total / uptime } : JUST_RELOADED, keep: current };
}
