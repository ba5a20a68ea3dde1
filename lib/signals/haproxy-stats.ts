import { LIMITS } from '../base/limits.js';
import { Refusal, type Service } from '../http/service.js';

export type Backend = {
  name: string;
  requests: number;
  /** Seconds since this HAProxy process started, where the row shows it. */
  uptime?: number;
  /** Set in TCP mode, where `requests` counts connections, however many requests each carries. */
  tcp?: true;
};

/** HAProxy has about 200. */
const MAX_COLUMNS = 1000;

const COLUMNS = ['stot', 'status', 'chkdown', 'lastchg', 'mode', 'hrsp_2xx'];

/** Nearly all rows are servers', and are not worth splitting off. */
function* backendLines(csv: string): Generator<string> {
  for (let at = csv.indexOf(',BACKEND,'); at !== -1; ) {
    const next = csv.indexOf('\n', at);
    const end = next === -1 ? csv.length : next;
    yield csv.slice(csv.lastIndexOf('\n', at) + 1, csv[end - 1] === '\r' ? end - 1 : end);
    at = csv.indexOf(',BACKEND,', end);
  }
}

/** Nothing for text that is not HAProxy's statistics. Throws past the limit of backends. */
export function parseBackends(csv: string): Backend[] | undefined {
  const [, head] = /^# ?(pxname,svname,[^\r\n]*)/.exec(csv.trimStart()) ?? [];
  if (!head) return undefined;
  const names = head.split(',', MAX_COLUMNS);
  const columns = COLUMNS.map((name) => names.indexOf(name));
  const width = Math.max(1, ...columns) + 1;

  const whole = (text = ''): number | undefined =>
    /^\d{1,15}$/.test(text) ? Number(text) : undefined;
  const backends: Backend[] = [];
  for (const line of backendLines(csv)) {
    const cells = line.split(',', width);
    const [name = '', svname] = cells;
    const [stot, , chkdown, lastchg, mode, responses] = columns.map((column) => cells[column]);
    if (svname !== 'BACKEND') continue;
    const requests = whole(stot);
    // A row that ends before one of these columns was cut off, perhaps within the counter.
    if (requests === undefined || cells.length < width) return undefined;
    if (backends.length === LIMITS.backends) {
      throw new Error(`HAProxy lists over the limit of ${LIMITS.backends} backends`);
    }
    // A backend that has never gone down last changed when the process started.
    const uptime = whole(chkdown) === 0 ? whole(lastchg) : undefined;
    // Older HAProxies have no `mode` column, but all count responses only in HTTP mode.
    const isTcp = mode === undefined ? responses === '' : mode === 'tcp';
    backends.push({ name, requests, uptime, tcp: isTcp || undefined });
  }
  return backends;
}

export async function readBackends(
  balancer: Service,
  path: string,
  deadline: number,
): Promise<Backend[]> {
  const answer = await balancer({ path, deadline });
  if (answer.status !== 200) throw new Refusal(answer);
  const backends = parseBackends(answer.text);
  if (!backends) {
    throw new Error(
      `${answer.from} sent a reply that is not its statistics in CSV: check PACER_HAPROXY_URL`,
    );
  }
  return backends;
}

/** marathon-lb names a backend after the app, or its blue/green group, and the service port. */
export const backendStem = (id: string, labels: Record<string, string>): string =>
  (labels.HAPROXY_DEPLOYMENT_GROUP || id).replace(/^\//, '').replaceAll('/', '_');

export const stemOf = ({ name }: Pick<Backend, 'name'>): string | undefined =>
  /^(.+)_\d+$/.exec(name)?.[1];
