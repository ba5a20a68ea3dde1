import { appendFileSync, existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'amqplib';

// A worker that takes one job at a time, and prefetches more. A job's body is a path, and the job
// lasts until a file appears there.
const [port, url, queue, prefetch, log] = process.argv.slice(2);
const held = [];

const channel = await (await connect(url)).createChannel();
await channel.prefetch(Number(prefetch));
await channel.consume(queue, (message) => held.push(message));

createServer((_request, response) => {
  const jobs = held.map(({ content }) => String(content));
  response.end(JSON.stringify({ utilization: jobs.length > 0 ? 1 : 0, jobs }));
}).listen(Number(port), '127.0.0.1');

for (;;) {
  const [message] = held;
  if (!message || !existsSync(String(message.content))) {
    await sleep(200);
    continue;
  }
  channel.ack(held.shift());
  const done = { job: String(message.content), redelivered: message.fields.redelivered };
  appendFileSync(log, `${JSON.stringify(done)}\n`);
}
