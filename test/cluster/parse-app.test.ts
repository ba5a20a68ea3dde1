import { expect, it } from 'vitest';
import { parseApp } from '../../lib/cluster/parse-app.js';

const APP = { id: '/web', version: 'v', instances: 2, cpus: 1, mem: 128 };

it.each([
  [{ id: 7 }, 'tasks.1.id'],
  [{ id: 'b', ports: ['80'] }, 'tasks.1.ports.0'],
  [{ id: 'b', healthCheckResults: [{ alive: 'yes' }] }, 'tasks.1.healthCheckResults.0.alive'],
  [null, 'tasks.1'],
])('names the wrong field of the task %j', (task, path) => {
  expect(parseApp({ ...APP, tasks: [{ id: 'a' }, task] })).toMatchObject({
    id: '/web',
    fault: expect.stringContaining(path),
  });
});
