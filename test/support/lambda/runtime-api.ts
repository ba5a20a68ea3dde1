import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { ignoringAbandoned } from '../abandoned.js';
import { findProgram } from '../needs.js';

/**
 * Runs an unzipped function under AWS's own runtime client, with a process for each concurrent call.
 * It is a pool like the one in pool.ts, for `aws.startPool`.
 */
export function runtimeClientPool({ root, handler, timeout }, env, onLine) {
  const idle = [];
  const all = [];
  return {
    async call({ payload }) {
      let environment = idle.pop();
      if (!environment) {
        environment = await coldStart(
          { ...env, LAMBDA_TASK_ROOT: root, _HANDLER: handler },
          onLine,
        );
        all.push(environment);
      }
      const result = await environment.invoke(payload, timeout);
      if (!result.ended) idle.push(environment);
      return result;
    },
    stop() {
      for (const environment of all) environment.stop();
    },
  };
}

/** One execution environment: the client's process, and the Runtime API that it polls. */
async function coldStart(env, onLine) {
  const events = new EventEmitter();
  const server = createServer(
    ignoringAbandoned(async (request, response) => {
      if (request.url.endsWith('/invocation/next')) return events.emit('next', response);
      const payload = await text(request);
      response.writeHead(202).end('{}');
      events.emit('result', { payload, failed: request.url.endsWith('/error') });
    }),
  );
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');

  // The client's native part was built for the Node that lies beside it.
  const client = findProgram('aws-lambda-ric');
  const child = spawn(join(dirname(client), 'node'), [client], {
    cwd: env.LAMBDA_TASK_ROOT,
    env: {
      ...env,
      AWS_LAMBDA_RUNTIME_API: `127.0.0.1:${server.address().port}`,
      AWS_LAMBDA_FUNCTION_VERSION: '$LATEST',
      AWS_LAMBDA_FUNCTION_MEMORY_SIZE: '1024',
      AWS_LAMBDA_INITIALIZATION_TYPE: 'on-demand',
      AWS_LAMBDA_LOG_GROUP_NAME: `/aws/lambda/${env.AWS_LAMBDA_FUNCTION_NAME}`,
      AWS_LAMBDA_LOG_STREAM_NAME: crypto.randomUUID(),
    },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  for (const input of [child.stdout, child.stderr]) createInterface({ input }).on('line', onLine);
  const ended = once(child, 'close').then(([code, signal]) => ({
    ended: true,
    failed: true,
    payload: JSON.stringify({ errorMessage: `the runtime exited with ${signal ?? code}` }),
  }));
  let polled = once(events, 'next');

  async function run(payload, timeout) {
    const [poll] = await polled;
    const answered = once(events, 'result');
    polled = once(events, 'next');
    // The event is already there when the process thaws, so no timer gets a head start on it.
    poll
      .writeHead(200, {
        'Content-Type': 'application/json',
        'Lambda-Runtime-Aws-Request-Id': crypto.randomUUID(),
        'Lambda-Runtime-Deadline-Ms': Date.now() + timeout,
        'Lambda-Runtime-Invoked-Function-Arn': `arn:aws:lambda:us-east-1:123456789012:function:${env.AWS_LAMBDA_FUNCTION_NAME}`,
      })
      .end(payload);
    child.kill('SIGCONT');
    const [[result]] = await Promise.all([answered, polled]);
    // Lambda freezes a function as soon as it asks for the next event.
    child.kill('SIGSTOP');
    return result;
  }

  return {
    invoke: (payload, timeout) => Promise.race([run(payload, timeout), ended]),
    stop() {
      child.kill('SIGKILL');
      server.close().closeAllConnections();
    },
  };
}
