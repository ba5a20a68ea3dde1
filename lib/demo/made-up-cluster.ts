import { type Clock, MINUTE, SECOND } from '../base/clock.js';
import { MIB } from '../base/limits.js';
import { sum } from '../base/lists.js';
import type { Send } from '../http/request.js';
import { AGENTS, MADE_UP_APPS, type MadeUpApp, type Size } from './made-up-apps.js';

/** Requests never leave the process, so this name is never looked up. */
export const MADE_UP_URL = 'http://made-up.invalid:8080';

const START_UP = 20 * SECOND;
const MEMORY_USED = 0.55;

type Task = { id: string; agent: number; startedAt: number; cpuSeconds: number };
type AgentCall = { type: string } & Partial<
  Record<'deactivate_agent' | 'reactivate_agent', { agent_id: { value: string } }>
>;
type RunningApp = MadeUpApp & { tasks: Task[]; scaledAt: number };

export const idOf = (agent: number): string => `agent-${agent}`;
const sizeOf = (agent: number): Size => AGENTS[agent - 1] as Size;

const iso = (at: number): string => new Date(at).toISOString();

const deploymentAt = (at: number): object => ({
  version: iso(at),
  deploymentId: `deployment-${at}`,
});

/** Plays Marathon, the master and the agents for the made-up apps. No task is a real process. */
export class MadeUpCluster {
  private readonly apps: RunningApp[];
  private readonly deactivated = new Set<number>();
  private readonly createdAt: number;
  private countedUntil: number;
  private launches = 0;

  /** The apps' loads count their minutes from `startedAt`. */
  constructor(
    private readonly clock: Clock,
    private readonly startedAt: number,
  ) {
    this.countedUntil = clock.now();
    this.createdAt = clock.now() - 10 * MINUTE;
    this.apps = MADE_UP_APPS.map((app) => ({ ...app, tasks: [], scaledAt: this.createdAt }));
    for (const app of this.apps) this.resize(app, app.instances, this.createdAt);
  }

  readonly send: Send = async ({ origin, path, body }) => {
    this.burnCpu();
    if (path === '/api/v1') return this.operate(JSON.parse(body ?? '{}'));
    const reply = this.answer(new URL(path, origin), body);
    return { status: reply ? 200 : 404, text: JSON.stringify(reply ?? {}) };
  };

  private operate({ type, ...call }: AgentCall): { status: number; text: string } {
    const id = (call.deactivate_agent ?? call.reactivate_agent)?.agent_id.value;
    const agent = this.agents().find((one) => idOf(one) === id);
    if (agent === undefined) return { status: 400, text: 'Unknown agent' };
    if (type === 'DEACTIVATE_AGENT') this.deactivated.add(agent);
    else this.deactivated.delete(agent);
    return { status: 200, text: '' };
  }

  private answer({ hostname, pathname }: URL, body: string | undefined): object | undefined {
    const app = this.apps.find(({ id }) => pathname === `/v2/apps${id}`);
    if (app && body) {
      this.resize(app, JSON.parse(body).instances, this.clock.now());
      return deploymentAt(app.scaledAt);
    }
    if (app) return { app: this.appJson(app) };
    const routes: Record<string, () => object> = {
      '/v2/apps': () => ({ apps: this.apps.map((one) => this.appJson(one)) }),
      '/v2/tasks/delete': () => this.stopTasks(JSON.parse(body ?? '{}').ids),
      '/v2/queue': () => ({ queue: [] }),
      '/v2/info': () => ({ marathon_config: { mesos_leader_ui_url: MADE_UP_URL } }),
      '/version': () => ({ version: '1.11.0' }),
      '/master/state-summary': () => ({ slaves: this.agents().map((one) => this.summary(one)) }),
      '/master/slaves': () => ({ slaves: this.agents().map((agent) => this.agentJson(agent)) }),
      '/monitor/statistics': () => this.statistics(Number(hostname.split('.').at(-1))),
    };
    return routes[pathname]?.();
  }

  private agents(): number[] {
    return AGENTS.map((_, index) => index + 1);
  }

  private usedOn(agent: number, resource: 'cpus' | 'mem'): number {
    return sum(
      this.apps.map((app) => app[resource] * app.tasks.filter((on) => on.agent === agent).length),
    );
  }

  private resize(app: RunningApp, count: number, now: number): void {
    app.tasks.splice(count);
    app.scaledAt = now;
    while (app.tasks.length < count) {
      const agent = this.agents().find(
        (one) =>
          !this.deactivated.has(one) && this.usedOn(one, 'cpus') + app.cpus <= sizeOf(one).cpus,
      );
      if (agent === undefined) return;
      const id = `${app.id.slice(1).replaceAll('/', '_')}.${this.launches++}`;
      app.tasks.push({ id, agent, startedAt: now + START_UP, cpuSeconds: 0 });
    }
  }

  private stopTasks(ids: string[]): object {
    const now = this.clock.now();
    for (const app of this.apps.filter(({ tasks }) => tasks.some(({ id }) => ids.includes(id)))) {
      app.tasks = app.tasks.filter(({ id }) => !ids.includes(id));
      app.scaledAt = now;
    }
    return deploymentAt(now);
  }

  /** Shares each app's load among its tasks, for the time since the last request. */
  private burnCpu(): void {
    const now = this.clock.now();
    for (const { tasks, cpus, load } of this.apps) {
      const serving = tasks.filter(({ startedAt }) => startedAt <= this.countedUntil);
      const share = Math.min(1, load((now - this.startedAt) / MINUTE) / serving.length);
      const used = (share * cpus * (now - this.countedUntil)) / SECOND;
      for (const task of serving) task.cpuSeconds += used;
    }
    this.countedUntil = now;
  }

  private appJson({ id, cpus, mem, labels, tasks, scaledAt }: RunningApp): object {
    return {
      id,
      cpus,
      mem,
      labels,
      instances: tasks.length,
      version: iso(scaledAt),
      versionInfo: { lastScalingAt: iso(scaledAt), lastConfigChangeAt: iso(this.createdAt) },
      portDefinitions: [],
      tasks: tasks.map((task) => ({
        id: task.id,
        slaveId: idOf(task.agent),
        host: idOf(task.agent),
        state: 'TASK_RUNNING',
        startedAt: iso(task.startedAt),
      })),
    };
  }

  private agentJson(agent: number): object {
    const { cpus, mem } = sizeOf(agent);
    return {
      id: idOf(agent),
      pid: `slave(1)@127.0.0.${agent}:5051`,
      hostname: idOf(agent),
      active: !this.deactivated.has(agent),
      deactivated: this.deactivated.has(agent),
      resources: { cpus, mem },
      unreserved_resources: { cpus, mem },
      used_resources: { cpus: this.usedOn(agent, 'cpus'), mem: this.usedOn(agent, 'mem') },
    };
  }

  private summary(agent: number): object {
    const running = this.apps.flatMap(({ tasks }) => tasks).filter((task) => task.agent === agent);
    return { id: idOf(agent), TASK_STAGING: 0, TASK_STARTING: 0, TASK_RUNNING: running.length };
  }

  private statistics(agent: number): object[] {
    return this.apps.flatMap(({ tasks, mem }) =>
      tasks
        .filter((task) => task.agent === agent)
        .map(({ id, cpuSeconds }) => ({
          executor_id: id,
          statistics: {
            timestamp: this.countedUntil / SECOND,
            cpus_user_time_secs: cpuSeconds,
            cpus_system_time_secs: 0,
            mem_rss_bytes: MEMORY_USED * mem * MIB,
          },
        })),
    );
  }
}
