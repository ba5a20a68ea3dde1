// Marathon's pods. Pacer never scales one, but they hold room and agents.

import * as z from 'zod';
import { roundResource } from '../base/format.js';
import { sum } from '../base/lists.js';
import { listOfReadable } from '../http/service.js';

/** What it reserves includes its executor's share. Memory is in MiB. */
export type PodInstance = { agentId?: string; host?: string; cpus: number; mem: number };

export type Pod = {
  id: string;
  labels: Record<string, unknown>;
  /** Those that have an agent, and have not ended. */
  instances: PodInstance[];
};

/** What all of a pod's instances reserve. */
export type PodReservation = { id: string; instances: number; cpus: number; mem: number };

const instanceSchema = z.object({
  status: z.string().nullish(),
  agentId: z.string().nullish(),
  agentHostname: z.string().nullish(),
  resources: z.object({ cpus: z.number(), mem: z.number() }).catch({ cpus: 0, mem: 0 }),
});

/** The reply to `/v2/pods/::status`. A pod's environment may hold secrets, and is dropped here. */
export const podsSchema = listOfReadable(
  z
    .object({
      id: z.string(),
      spec: z.object({ labels: z.record(z.string(), z.unknown()) }).catch({ labels: {} }),
      instances: listOfReadable(instanceSchema).catch([]),
    })
    .transform(
      ({ id, spec, instances }): Pod => ({
        id,
        labels: spec.labels,
        instances: instances
          .filter(({ status }) => status !== 'TERMINAL')
          .map(({ agentId, agentHostname, resources }) => ({
            agentId: agentId ?? undefined,
            host: agentHostname ?? undefined,
            ...resources,
          })),
      }),
    ),
);

export const reservationOf = ({ id, instances }: Pod): PodReservation => ({
  id,
  instances: instances.length,
  cpus: roundResource(sum(instances.map(({ cpus }) => cpus))),
  mem: roundResource(sum(instances.map(({ mem }) => mem))),
});

export const isAPod = (id: string): string => `${id} is a pod, and Pacer does not scale pods`;
