import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { resolve } from 'node:path';
import { Writable } from 'node:stream';
import { onTestFinished, vi } from 'vitest';
import { runPacer } from '../../lib/cli/program.js';
import { clock, timeSkipped } from './clock.js';

export const PACER = process.env.INSTALLED_PACER ?? resolve('dist/cli/pacer.js');

export function launch(command, args, { env = {}, ...options } = {}) {
  const child = spawn(command, args, {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    ...options,
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (chunk) => {
      output[name] += chunk;
    });
  }
  onTestFinished(() => void child.kill('SIGKILL'));
  const done = once(child, 'close').then(([code]) => resultOf(code, output));
  return { child, output, done };
}

const resultOf = (code, output) => ({ code, ...output, json: () => JSON.parse(output.stdout) });

/** `args` is a list, or words separated by spaces. */
const wordsOf = (args) => (Array.isArray(args) ? args : args.split(' '));

/** Starts the built command as a process. */
export function spawnPacer(args, { CLOCK_AHEAD = 0, ...env } = {}) {
  const ahead = CLOCK_AHEAD + timeSkipped();
  const script = `const { now } = Date; Date.now = () => now() + ${ahead};`;
  const flags = ahead ? [`--import=data:text/javascript,${encodeURIComponent(script)}`] : [];
  return launch(process.execPath, [...flags, PACER, ...wordsOf(args)], { env });
}

/** Node, the AWS SDK and the way out of the network go by the variables of the process. */
const FOR_A_PROCESS = /^(NODE_|AWS_|HOME$|TZ$|HTTPS_CA)|proxy$/i;
/** Libraries read these anew for each store, so this process can have them until the test ends. */
const FOR_A_STORE = ['AWS_ENDPOINT_URL_DYNAMODB', 'XDG_STATE_HOME'];

/**
 * Starts the command in this process, on the test's clock, unless `env` has a variable that needs a
 * process of its own. Either way, `child.kill` sends it a signal.
 */
export function startPacer(args, env = {}) {
  const needsProcess = (name) => FOR_A_PROCESS.test(name) && !FOR_A_STORE.includes(name);
  if (Object.keys(env).some(needsProcess)) return spawnPacer(args, env);
  for (const name of FOR_A_STORE) if (env[name]) vi.stubEnv(name, env[name]);
  const output = { stdout: '', stderr: '' };
  const streamOf = (name) =>
    new Writable({
      write(chunk, _encoding, written) {
        output[name] += chunk;
        written();
      },
    });
  const signals = new EventEmitter();
  const done = runPacer(wordsOf(args), {
    env: { ...process.env, ...env },
    stdout: streamOf('stdout'),
    stderr: streamOf('stderr'),
    clock: { ...clock, now: () => clock.now() + (env.CLOCK_AHEAD ?? 0) },
    signals,
  }).then((code) => resultOf(code, output));
  const kill = (signal = 'SIGTERM') => signals.emit(signal);
  onTestFinished(async () => void (kill() && (await done)));
  return { child: { kill }, output, done };
}

export const pacer = (args, env = {}) => startPacer(args, env).done;

export const codes = (app) => app.reasons.map(({ code }) => code);

/** Goes among the variables, and sets the command's clock ahead to match passes that skipped time. */
export const clockAhead = (duration) => ({ CLOCK_AHEAD: duration });
