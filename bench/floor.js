// The least that any collector must do: fetch and parse the same replies, with no state and no decision.
// With --one-at-a-time it goes app by app as PaaSTA does, which keeps each agent's reply for the next app.
import { get } from 'node:http';

const [marathon, signal, mode] = process.argv.slice(2);

const fetchJson = (url) =>
  new Promise((resolve, reject) => {
    get(url, { agent: false }, (response) => {
      const chunks = [];
      response
        .on('data', (chunk) => chunks.push(chunk))
        .on('end', () => resolve(JSON.parse(Buffer.concat(chunks))));
    }).on('error', reject);
  });

const { apps } = await fetchJson(`${marathon}/v2/apps?embed=apps.tasks`);
const queue = fetchJson(`${marathon}/v2/queue`);

const agents = new Map();
if (signal === 'cpu') {
  const info = await fetchJson(`${marathon}/v2/info`);
  const { slaves } = await fetchJson(`${info.marathon_config.mesos_leader_ui_url}master/slaves`);
  for (const { id, pid } of slaves) {
    agents.set(id, { url: `http://${pid.split('@')[1]}/monitor/statistics` });
  }
}

function read({ slaveId, host, ports }) {
  if (signal !== 'cpu') return fetchJson(`http://${host}:${ports[0]}/status`);
  const agent = agents.get(slaveId);
  agent.reply ??= fetchJson(agent.url);
  return agent.reply;
}

if (mode === '--one-at-a-time') for (const { tasks } of apps) await Promise.all(tasks.map(read));
else await Promise.all(apps.flatMap(({ tasks }) => tasks.map(read)));
await queue;
