import type { Command } from '@commander-js/extra-typings';
import { UsageError } from '../../base/errors.js';
import { oneOf } from '../../base/values.js';
import type { Agent } from '../../cluster/master.js';
import type { AgentMetrics } from '../../monitor/agents.js';
import { withQuestions } from '../connect.js';
import { configOf } from '../connection-flags.js';
import { define, JSON_FLAG, parsedBy, repeated } from '../define.js';
import { jsonText, type Shell } from '../shell.js';
import { onceOrWatching } from '../watch.js';
import { withNamingFlags } from './kpis.js';

const FORMATS = ['table', 'json', 'prometheus', 'collectd'] as const;

export function addAgents(program: Command, shell: Shell): void {
  withNamingFlags(
    define(program, 'agents', "every agent's metrics", [
      'pacer agents',
      'pacer agents --agent localhost:5051 --format collectd --watch',
    ]),
  )
    .option('--agent <host:port>', 'only this agent; may be repeated', repeated)
    .option('--format <format>', FORMATS.join(', '), parsedBy(oneOf(...FORMATS)), 'table')
    .option('--derive', 'for collectd: write counters as derive, so that a restart is no spike')
    .option('--watch', 'print again each interval until stopped')
    .option(...JSON_FLAG)
    .action(async ({ agent, format, derive, json, watch, cluster, instance }, command) => {
      if (derive && (json || format !== 'collectd')) {
        throw new UsageError('--derive needs --format collectd');
      }
      const config = configOf(shell, command, { PACER_INTERVAL: collectdInterval(shell) });
      const named = agent?.map(parseAgent);
      const naming = { cluster, instance };

      const { agentsCollectd, agentsPrometheus, agentsTable } = await import('./agents-text.js');

      function render(agents: AgentMetrics[]): string {
        if (json || format === 'json') {
          return jsonText({ ...naming, agents }, watch ? 0 : 2);
        }
        if (format === 'prometheus') return agentsPrometheus(agents, naming);
        if (format === 'collectd') {
          return agentsCollectd(agents, naming, config.interval, derive ? 'derive' : 'counter');
        }
        return agentsTable(agents, naming, shell.screen());
      }

      await withQuestions(shell, config, (ask) =>
        onceOrWatching(shell, watch, config.interval, async () => {
          const agents = await ask('agents', { named });
          const text = render(agents);
          if (text) shell.print(text);
          if (agents.length === 0) shell.complain('the Mesos master lists no agents');
          for (const { hostname, error } of agents) {
            if (error) shell.complain(`${hostname} did not answer: ${error}`);
          }
          return agents.every(({ error }) => !error);
        }),
      );
    });
}

/** collectd tells the programs that it runs how often it wants values. */
const collectdInterval = ({ env }: Shell): string | undefined =>
  env.COLLECTD_INTERVAL && `${Number(env.COLLECTD_INTERVAL)}s`;

function parseAgent(text: string): Agent {
  const match = /^(?:https?:\/\/)?([\w.-]+|\[[\da-f:]+\])(?::(\d+))?\/?$/i.exec(text.trim());
  const hostname = match?.[1];
  if (!hostname) {
    throw new UsageError('--agent takes HOST:PORT; a login belongs in PACER_CREDENTIALS');
  }
  return { id: '', hostname, address: `${hostname}:${match[2] ?? 5051}` };
}
