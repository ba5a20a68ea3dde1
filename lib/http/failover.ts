import type { Clock } from '../base/clock.js';
import { messageOf } from '../base/errors.js';
import { neverSent } from './request.js';
import { type Answer, type Call, Refusal, type Service } from './service.js';

/** Uses whichever address answers, starting with the one that answered last. */
export function withFailover(services: readonly Service[], clock: Clock): Service {
  const [only] = services;
  if (only && services.length === 1) return only;

  let order = [...services];
  const prefer = (service: Service, answer: Answer): Answer => {
    if (answer.status < 500) order = [service, ...order.filter((other) => other !== service)];
    return answer;
  };

  /**
   * If an address is slow, we ask the next one too but keep waiting for the first. They may all be
   * proxies for the same slow leader, and then the first will still answer soonest.
   */
  function read(call: Call): Promise<Answer> {
    const waiting = [...order];
    const askNextAfter = (call.deadline - clock.now()) / (2 * waiting.length);
    const faults: unknown[] = [];
    return new Promise((resolve, reject) => {
      function askNext(): void {
        const service = waiting.shift();
        if (!service) return;
        const left = waiting.length;
        if (left > 0) {
          clock.after(askNextAfter, () => {
            const isStillWaiting = waiting.length === left;
            if (isStillWaiting) askNext();
          });
        }
        service(call)
          .then((answer) => {
            if (answer.status >= 500) throw new Refusal(answer);
            waiting.length = 0;
            resolve(prefer(service, answer));
          })
          .catch((error) => {
            faults.push(error);
            if (faults.length < services.length) return askNext();
            reject(new AggregateError(faults, [...new Set(faults.map(messageOf))].join('; ')));
          });
      }
      askNext();
    });
  }

  /**
   * A write goes to the next address only if it was never sent. After any other failure it may have
   * been applied.
   */
  async function write(call: Call, [service, ...others]: Service[] = order): Promise<Answer> {
    try {
      return prefer(service as Service, await (service as Service)(call));
    } catch (error) {
      if (others.length > 0 && neverSent(error)) return write(call, others);
      throw error;
    }
  }

  return (call) => ((call.method ?? 'GET') === 'GET' ? read(call) : write(call));
}
