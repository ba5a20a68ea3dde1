import { writeFileSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { eventually, freePort, startProgram, tempDir } from './servers.js';

/** A RabbitMQ with its own files and its own epmd. Every port is on loopback. */
export async function startRabbitMq({ cleanUp = onTestFinished } = {}) {
  const dir = tempDir(cleanUp);
  const [epmd, distribution, amqp, management, metrics] = await Promise.all(
    Array.from({ length: 5 }, freePort),
  );
  const login = { username: 'pacer', password: 'secret' };
  writeFileSync(`${dir}/plugins`, '[rabbitmq_management,rabbitmq_prometheus].');
  writeFileSync(
    `${dir}/rabbitmq.conf`,
    [
      `listeners.tcp.1 = 127.0.0.1:${amqp}`,
      'management.tcp.ip = 127.0.0.1',
      `management.tcp.port = ${management}`,
      'prometheus.tcp.ip = 127.0.0.1',
      `prometheus.tcp.port = ${metrics}`,
      `default_user = ${login.username}`,
      `default_pass = ${login.password}`,
      '',
    ].join('\n'),
  );

  // Left to itself, Erlang starts an epmd that listens everywhere and outlives the broker.
  await startProgram('epmd', ['-address', '127.0.0.1', '-port', String(epmd)], epmd, { cleanUp });
  const broker = await startProgram('rabbitmq-server', [], undefined, {
    cleanUp,
    env: {
      HOME: dir,
      ERL_EPMD_PORT: String(epmd),
      // One scheduler that does not spin leaves the cores to the rest of the test.
      ERL_FLAGS:
        '-start_epmd false -kernel inet_dist_use_interface {127,0,0,1} +S 1 +sbwt none +sbwtdcpu none +sbwtdio none',
      RABBITMQ_NODENAME: 'rabbit@localhost',
      RABBITMQ_DIST_PORT: String(distribution),
      RABBITMQ_CONF_ENV_FILE: `${dir}/absent`,
      RABBITMQ_CONFIG_FILE: `${dir}/rabbitmq.conf`,
      RABBITMQ_ENABLED_PLUGINS_FILE: `${dir}/plugins`,
      RABBITMQ_MNESIA_BASE: `${dir}/data`,
      RABBITMQ_LOG_BASE: dir,
      RABBITMQ_LOGS: '-',
    },
  });
  await eventually(() => {
    if (!broker.output().includes('Server startup complete')) {
      throw new Error(`RabbitMQ has not started: ${broker.output()}`);
    }
  }, 240_000);

  const url = `http://127.0.0.1:${management}`;
  const authorization = `Basic ${btoa(`${login.username}:${login.password}`)}`;
  return {
    url,
    login,
    amqpUrl: `amqp://${login.username}:${login.password}@127.0.0.1:${amqp}`,
    metricsAddress: `127.0.0.1:${metrics}`,
    api: (path, method = 'GET', body = undefined) =>
      fetch(`${url}/api/${path}`, {
        method,
        headers: { authorization, 'content-type': 'application/json' },
        body: JSON.stringify(body),
      }),
  };
}
