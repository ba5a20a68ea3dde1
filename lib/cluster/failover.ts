import type { Clock } from '../clock.js';
import { messageOf } from '../errors.js';
import { neverSent } from '../network/request.js';
import { type Answer, describeRefusal, type Service } from './service.js';

/**
 * Tries each address in turn, starting with the one that answered last. A write moves on only
 * if it was never sent: any other failure may have landed, and must not be repeated.
 */
export function withFailover(services: readonly Service[], clock: Clock): Service {
  let preferred = 0;
  return async (call) => {
    const isRead = (call.method ?? 'GET') === 'GET';
    const first = preferred;
    const faults: string[] = [];
    for (let left = services.length; ; left--) {
      const index = (first + services.length - left) % services.length;
      // A hung address may use its share of the time and no more.
      const deadline = isRead && left > 1 ? clock.now() + (call.deadline - clock.now()) / left : call.deadline;
      try {
        const answer: Answer = await (services[index] as Service)({ ...call, deadline });
        if (answer.status < 500) preferred = index;
        if (answer.status < 500 || !isRead || left === 1) return answer;
        faults.push(describeRefusal(answer));
      } catch (error) {
        if (!isRead && !neverSent(error)) throw error;
        faults.push(messageOf(error));
        if (left === 1)
          throw faults.length === 1 ? error : new Error([...new Set(faults)].join('; '), { cause: error });
      }
    }
  };
}
