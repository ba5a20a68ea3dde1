// The apps of the pool's benchmark, and the fewest agents that could hold them.
import { MINUTE, MINUTES_A_DAY } from '../lib/base/clock.js';
import { total } from './tables.js';

export const AGENT = { cpus: 16, mem: 65_536 };
export const ZONES = ['zone-a', 'zone-b', 'zone-c'];
export const FLOOR = { id: '/batch', from: 6 * 60, until: 9 * 60, min: 100 };

const APPS = 60;
const TARGET = 0.7;
const MIN = 2;
const STARTUP = 2 * MINUTE;
const SIZES = [0.5, 1, 0.5, 1, 2, 0.5, 1];
const MEAN_NEEDS = [2, 3, 2, 4, 3, 6, 2, 3, 9, 4, 14];
const BY_ZONE = ['@zone', 'GROUP_BY', String(ZONES.length)];
const ONE_A_HOST = ['hostname', 'UNIQUE'];
const PER_AGENT_CPUS = [0.25, 0.25];

const definitionOf = (id, cpus, instances, fields) => ({
  id,
  cpus,
  mem: cpus * 2048,
  instances,
  healthChecks: [{ protocol: 'MESOS_HTTP', gracePeriodSeconds: 300, intervalSeconds: 10 }],
  ...fields,
});

const needAt = (load) => Math.max(MIN, Math.ceil(load / TARGET));

/** The traces take turns, and each app starts on another midnight. A load is in instances' worth. */
function scaledApp(traces, index, minutes) {
  const { start, loads } = traces[index % traces.length].trace;
  const midnight = (MINUTES_A_DAY - ((start / MINUTE) % MINUTES_A_DAY)) % MINUTES_A_DAY;
  const days = Math.floor((loads.length - midnight - minutes) / MINUTES_A_DAY) + 1;
  if (days < 1) throw new Error('a trace is shorter than the run');
  const first = midnight + (Math.floor(index / traces.length) % days) * MINUTES_A_DAY;
  const part = loads.slice(first, first + minutes);
  const scale = (MEAN_NEEDS[index % MEAN_NEEDS.length] * TARGET * minutes) / total(part);
  const scaled = Array.from(part, (load) => load * scale);
  const peak = needAt(scaled.toSorted((a, b) => a - b)[Math.floor(0.99 * minutes)]);
  const definition = definitionOf(`/app-${index}`, SIZES[index % SIZES.length], peak, {
    labels: { PACER_MIN: String(MIN), PACER_MAX: String(2 * peak), PACER_CPU: String(TARGET) },
    constraints: index % 4 === 0 ? [BY_ZONE] : [],
  });
  return { definition, loads: scaled };
}

/** Each app starts at the count that would do without Pacer: its need in 99% of the minutes. */
export function fleetOf(traces, minutes) {
  const hour = (minute) => `${String(minute / 60).padStart(2, '0')}:00`;
  const batch = definitionOf(FLOOR.id, 1, FLOOR.min, {
    labels: {
      PACER_MIN: String(MIN),
      PACER_MAX: String(FLOOR.min),
      PACER_SCHEDULE: `daily ${hour(FLOOR.from)}-${hour(FLOOR.until)} UTC min=${FLOOR.min}`,
    },
  });
  const stateful = ['/database', '/search'].map((id) =>
    definitionOf(id, 2, ZONES.length, {
      constraints: [ONE_A_HOST, BY_ZONE],
      unreachableStrategy: 'disabled',
      container: { volumes: [{ containerPath: 'data', mode: 'RW', persistent: { size: 1024 } }] },
    }),
  );
  return [
    ...PER_AGENT_CPUS.map((cpus, index) => ({
      isPerAgent: true,
      definition: definitionOf(`/shipper-${index}`, cpus, 0, {
        labels: { PACER_PER_AGENT: 'true' },
        constraints: [ONE_A_HOST],
      }),
    })),
    ...stateful.map((definition) => ({ definition })),
    { definition: batch, loads: Array(minutes).fill(1) },
    ...Array.from({ length: APPS }, (_, index) => scaledApp(traces, index, minutes)),
  ].map((app) => ({ ...app, timing: { startup: STARTUP } }));
}

/** No packing needs fewer: it wastes no CPU and obeys no constraint. Memory is never short. */
export function fewestAgents(cpus, survive) {
  const working = Math.ceil(cpus / (AGENT.cpus - total(PER_AGENT_CPUS)));
  return survive === 'agent' ? working + 1 : working + Math.ceil(working / (ZONES.length - 1));
}
