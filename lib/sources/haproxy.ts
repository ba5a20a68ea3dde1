import { parse } from 'csv-parse/sync';
import { describeRefusal, type Service } from '../cluster/service.js';

export type Backend = {
  name: string;
  requests: number;
  /** Seconds since this HAProxy process started, where the row shows it. */
  uptime?: number;
};

export function parseBackends(csv: string): Backend[] | undefined {
  const [head = '', ...lines] = csv.trimStart().split(/\r?\n/);
  if (!/^# ?pxname,svname,/.test(head)) return undefined;
  // Nearly all rows are servers', and are not worth parsing.
  const wanted = [head.replace(/^# ?/, ''), ...lines.filter((line) => line.includes(',BACKEND,'))].join('\n');
  const rows = parse<Record<string, string>>(wanted, { columns: true, relax_column_count: true, quote: false });

  const whole = (text = ''): number | undefined => (/^\d{1,15}$/.test(text) ? Number(text) : undefined);
  const backends: Backend[] = [];
  for (const { pxname: name = '', svname, stot, status, chkdown, lastchg } of rows) {
    if (svname !== 'BACKEND') continue;
    const requests = whole(stot);
    // A row that ends before its status was cut off, perhaps within the counter.
    if (requests === undefined || (head.includes(',status,') && status === undefined)) return undefined;
    // A backend that has never gone down last changed when the process started.
    backends.push({ name, requests, uptime: whole(chkdown) === 0 ? whole(lastchg) : undefined });
  }
  return backends;
}

export async function readBackends(balancer: Service, path: string, deadline: number): Promise<Backend[]> {
  const answer = await balancer({ path, deadline });
  if (answer.status !== 200) throw new Error(describeRefusal(answer));
  const backends = parseBackends(answer.text);
  if (!backends)
    throw new Error(`${answer.from} sent a reply that is not its statistics in CSV: check PACER_HAPROXY_URL`);
  return backends;
}

/** marathon-lb names a backend after the app, or its blue/green group, and the service port. */
export const backendStem = (id: string, labels: Record<string, string>): string =>
  (labels.HAPROXY_DEPLOYMENT_GROUP || id).replace(/^\//, '').replaceAll('/', '_');

export const stemOf = ({ name }: Backend): string | undefined => /^(.+)_\d+$/.exec(name)?.[1];
